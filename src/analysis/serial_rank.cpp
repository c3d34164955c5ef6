#include "analysis/serial_rank.hpp"

#include <algorithm>

namespace countwise {
namespace {

constexpr double least_serial_share = 0.03;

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

const JobMember* serial_rank_of(const Job& job, const JobTime& time, const SharesByPart& shares) {
  if (!job.has_ranks() || job.members.size() < 2) return nullptr;
  std::map<int, double> alone, whole;
  for (const auto& [name, by_rank] : shares) {
    const double usual = median_share_of(by_rank, job.members.size());
    for (const auto& [rank, share] : by_rank) {
      whole[rank] += share;
      if (usual < share / 10) alone[rank] += share;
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
  return found;
}

}  // namespace countwise
