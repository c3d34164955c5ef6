#include "analysis/serial_rank.hpp"

#include <algorithm>
#include <cmath>

namespace countwise {
namespace {

constexpr double least_serial_share = 0.03;

// As profile names the samples inside one.
bool is_mpi_call(const std::string& part) {
  return part.starts_with("[MPI_");
}

// The lower one, over all the ranks.
double median_share_of(const std::map<int, double>& by_rank, std::size_t ranks) {
  std::vector<double> shares(ranks - std::min(by_rank.size(), ranks));
  for (const auto& [rank, share] : by_rank) shares.push_back(share);
  const auto middle = shares.begin() + (std::ssize(shares) - 1) / 2;
  std::ranges::nth_element(shares, middle);
  return *middle;
}

// profile knows which ranks wait. Without it, a part that one rank has alone could be either work or waiting.
std::set<int> ranks_that_compute_most(const JobTime& time) {
  double mean = 0;
  for (const RankTime& rank : time.ranks) mean += rank.outside_mpi / static_cast<double>(time.ranks.size());
  std::set<int> ranks;
  for (const RankTime& rank : time.ranks) {
    if (rank.outside_mpi >= mean) ranks.insert(rank.rank);
  }
  return ranks;
}

}  // namespace

std::optional<SerialWork> serial_work_in(const Job& job, const JobTime& time, const SharesByPart& shares) {
  if (!job.has_ranks() || job.members.size() < 2) return std::nullopt;
  std::map<int, double> alone, whole;
  std::map<int, std::set<std::string>> own_parts;
  for (const auto& [name, by_rank] : shares) {
    const double usual = median_share_of(by_rank, job.members.size());
    for (const auto& [rank, share] : by_rank) {
      whole[rank] += share;
      if (usual >= share / 10 || is_mpi_call(name)) continue;
      alone[rank] += share;
      own_parts[rank].insert(name);
    }
  }
  const std::set<int> computing = ranks_that_compute_most(time);
  const double usual_whole = median_share_of(whole, job.members.size());
  const JobMember* found = nullptr;
  for (const JobMember& member : job.members) {
    const double share = alone[member.number];
    // By custom it is the first rank that reads the input and writes the output.
    const bool is_work = time.number("mpi_seconds")
                             ? computing.contains(member.number)
                             : member.number == 0 || whole[member.number] > usual_whole + share / 2;
    if (is_work && share > (found == nullptr ? least_serial_share : alone[found->number])) found = &member;
  }
  if (found == nullptr) return std::nullopt;
  return SerialWork{found->number, own_parts[found->number]};
}

void give_serial_parts_their_time(SecondsByName& mean, const SecondsByName& own,
                                  const std::set<std::string>& serial) {
  SecondsByName beyond_mean = own;
  for (const auto& [name, seconds] : mean) beyond_mean[name] -= seconds;
  // What is in no part makes up the difference.
  double alone = 0, own_waiting = 0, elsewhere = 0, in_no_part = 0;
  for (const auto& [name, seconds] : beyond_mean) {
    in_no_part -= seconds;
    if (seconds < 0) elsewhere -= seconds;
    if (seconds > 0 && serial.contains(name)) alone += seconds;
    if (seconds > 0 && is_mpi_call(name)) own_waiting += seconds;
  }
  (in_no_part > 0 ? own_waiting : elsewhere) += std::abs(in_no_part);
  // A rank that itself waits for longer than the others was not holding them up.
  const double moved = alone - own_waiting;
  if (moved <= 0) return;
  for (const auto& [name, seconds] : beyond_mean) {
    if (seconds < 0) mean[name] += moved * seconds / elsewhere;
    if (seconds > 0 && serial.contains(name)) mean[name] += moved * seconds / alone;
  }
}

}  // namespace countwise
