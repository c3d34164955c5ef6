#include "analysis/mpi_fold.hpp"

#include <algorithm>

#include "dataset/time_cells.hpp"

namespace countwise {
namespace {

// No cluster's network is slower than this, so what a call takes beyond it is waiting.
constexpr double worst_latency = 50e-6, worst_bytes_per_second = 100e6;

// No rank can leave one of these before all have come.
bool synchronises(std::string_view function) {
  return function == "MPI_Barrier" || function.starts_with("MPI_All") ||
         function.starts_with("MPI_Reduce_scatter");
}

void keep_least(std::map<int, double>& least, int key, double number) {
  double& kept = least.try_emplace(key, number).first->second;
  kept = std::min(kept, number);
}

}  // namespace

MpiFold::Site& MpiFold::site_at(Id context) {
  const auto [entry, is_new] = sites_.try_emplace(context);
  if (!is_new) return entry->second;
  const Frame& line = dataset_->frame_of(context);
  const Frame& function = dataset_->frame_of(dataset_->contexts[context].parent);
  const auto* const pattern = std::ranges::find(call_patterns, function.file);
  entry->second.pattern = pattern == call_patterns.end() ? "" : *pattern;
  entry->second.sums = {
      .function = function.name, .site = {line.name, line.file, line.line}, .polls = function.file == "poll"};
  return entry->second;
}

void MpiFold::add(std::uint32_t rank, const Row& row) {
  const Frame& frame = dataset_->frame_of(row.context);
  Site& site =
      site_at(frame.kind == Frame::Kind::site ? row.context : dataset_->contexts[row.context].parent);
  const double calls = row.number(Role::calls), seconds = row.number(Role::seconds);
  if (frame.kind == Frame::Kind::size) {
    const double shortest = number_in(*dataset_, row, TimeMeasure::shortest);
    site.sums.sizes[std::uint64_t{1} << std::clamp(frame.line, 0, 63)] += calls;
    keep_least(site.shortest, frame.line, shortest);
    if (site.pattern == "send") keep_least(shortest_send_, frame.line, shortest);
  } else if (frame.kind == Frame::Kind::collective) {
    const Id name = dataset_->contexts[row.context].frame;
    Collective& call = collectives_[name];
    call.shortest = call.ranks++ == 0 ? seconds : std::min(call.shortest, seconds);
    site.collectives[name].seconds += seconds;
    ++site.collectives[name].count;
  } else {
    MpiSite& sums = site.sums;
    sums.calls += calls;
    sums.seconds += seconds;
    const double bytes = number_in(*dataset_, row, TimeMeasure::bytes);
    if (find_cell(*dataset_, row, TimeMeasure::bytes) != nullptr) sums.bytes = sums.bytes.value_or(0) + bytes;
    if (sums.ranks++ == 0 || seconds > sums.slowest_seconds)
      std::tie(sums.slowest_rank, sums.slowest_seconds) = std::pair(rank, seconds);
    const double most_bytes = std::max(number_in(*dataset_, row, TimeMeasure::most_bytes), bytes);
    site.shares.push_back(
        {rank, static_cast<float>(calls), static_cast<float>(seconds), static_cast<float>(most_bytes)});
  }
}

// Of one call. The rank that came last did not wait, so the least time that any rank took in the same call is
// its transfer, and no common clock is needed.
std::optional<double> MpiFold::collective_transfer(const Site& site) const {
  double transfer = 0, seconds = 0, calls = 0;
  for (const auto& [name, own] : site.collectives) {
    const Collective& call = collectives_.at(name);
    if (call.ranks != dataset_->frames[name].line) continue;
    transfer += call.shortest * own.count;
    seconds += own.seconds;
    calls += own.count;
  }
  if (calls == 0 || seconds <= 0) return {};
  // Where the kept calls are like the rest, their share of transfer is steadier than their mean. Otherwise
  // the rest had rare long waits.
  const double ratio = (site.sums.seconds / site.sums.calls) / (seconds / calls);
  return transfer / calls * (ratio < 2 ? ratio : 1);
}

// Of one call, at least. Every call of a site may wait, so the floor comes from the job's sends of that size.
double MpiFold::message_transfer(const Site& site) const {
  double seconds = 0;
  for (const auto& [power, shortest] : site.shortest) {
    const auto floor = shortest_send_.find(power);
    if (floor != shortest_send_.end())
      seconds += site.sums.sizes.at(std::uint64_t{1} << std::clamp(power, 0, 63)) *
                 std::min(floor->second, shortest);
  }
  return seconds / std::max(site.sums.calls, 1.0);
}

std::vector<MpiFold::Transfer> MpiFold::finish(std::size_t ranks, bool is_whole,
                                               std::vector<MpiSite>& sites) const {
  std::vector<Transfer> transfers(ranks);
  for (const auto& [context, site] : sites_) {
    MpiSite& sums = sites.emplace_back(site.sums);
    const bool is_collective = site.pattern == "collective";
    const std::optional<double> matched = is_collective ? collective_transfer(site) : std::nullopt;
    const double least_each = matched ? *matched
                              : is_whole && (site.pattern == "send" || site.pattern == "receive")
                                  ? message_transfer(site)
                                  : 0;
    const bool is_bounded = !site.pattern.empty() && !sums.polls &&
                            (!is_collective || sums.bytes || sums.function == "MPI_Barrier");
    for (const Share& share : site.shares) {
      const double seconds = share.seconds, least = std::min(share.calls * least_each, seconds);
      double most =
          is_bounded ? share.calls * worst_latency + share.most_bytes / worst_bytes_per_second : seconds;
      if (is_collective && !matched) most = seconds;
      most = matched && synchronises(sums.function) ? least : std::clamp(most, least, seconds);
      sums.transfer += least;
      sums.waiting += seconds - most;
      transfers[share.rank].least += least;
      transfers[share.rank].most += most;
    }
    if (site.pattern == "receive" || site.pattern == "start-receive") sums.sizes.clear();
  }
  return transfers;
}

std::vector<MpiSite> by_function(const std::vector<MpiSite>& sites) {
  std::map<std::string, MpiSite> totals;
  for (const MpiSite& site : sites) {
    MpiSite& total =
        totals.try_emplace(site.function, MpiSite{.function = site.function, .polls = site.polls})
            .first->second;
    total.calls += site.calls;
    total.seconds += site.seconds;
    total.waiting += site.waiting;
    total.transfer += site.transfer;
    if (site.bytes) total.bytes = total.bytes.value_or(0) + *site.bytes;
    for (const auto& [size, calls] : site.sizes) total.sizes[size] += calls;
    total.ranks = std::max(total.ranks, site.ranks);
    if (site.slowest_seconds > total.slowest_seconds)
      std::tie(total.slowest_rank, total.slowest_seconds) = std::tie(site.slowest_rank, site.slowest_seconds);
  }
  std::vector<MpiSite> functions;
  functions.reserve(totals.size());
  for (auto& [name, total] : totals) functions.push_back(std::move(total));
  std::ranges::stable_sort(functions, std::greater(), &MpiSite::seconds);
  return functions;
}

}  // namespace countwise
