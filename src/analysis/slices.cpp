#include "analysis/slices.hpp"

#include <algorithm>

#include "analysis/member_rates.hpp"
#include "analysis/time_fold.hpp"

namespace countwise {
namespace {

class SlicedJob {
 public:
  SlicedJob(const Dataset& dataset, const Job& job, std::size_t count, const SliceOfMember& slice_of)
      : dataset_(&dataset), job_(&job), parts_(count) {
    for (Job& part : parts_) part.facts = job.facts;
    for (const JobMember& member : job.members) {
      const std::optional<std::size_t> slice = slice_of(member);
      if (!slice) continue;
      slice_by_number_[member.number] = *slice;
      Job& part = parts_[*slice];
      part.members.push_back(member);
      part.is_merged = part.members.size() > 1;
      if (!member.has_values) ++part.silent;
    }
  }

  std::vector<NamedValues> values_by_slice(const MemberRows& rows) const {
    std::vector<MemberRows> grouped(parts_.size());
    for (const auto& row : rows) {
      if (const auto found = slice_by_number_.find(row.first); found != slice_by_number_.end())
        grouped[found->second].push_back(row);
    }
    std::vector<NamedValues> values(parts_.size());
    for (std::size_t slice = 0; slice < parts_.size(); ++slice) {
      if (!grouped[slice].empty()) values[slice] = values_over(*dataset_, parts_[slice], grouped[slice]);
    }
    return values;
  }

  std::optional<std::size_t> slice_with(const Row& row) const {
    return slice_with(job_->member_with(*dataset_, row)->number);
  }

  std::optional<std::size_t> slice_with(int member) const {
    const auto found = slice_by_number_.find(member);
    return found == slice_by_number_.end() ? std::nullopt : std::optional(found->second);
  }

  bool is_one_process(std::size_t slice) const {
    return !parts_[slice].is_merged && parts_[slice].members.front().processes == 1;
  }

 private:
  const Dataset* dataset_;
  const Job* job_;
  std::vector<Job> parts_;
  std::map<int, std::size_t> slice_by_number_;
};

void add_thread_to(Region& region, const Row& row) {
  const double seconds = row.number(Role::seconds);
  region.quickest = region.threads == 0 ? seconds : std::min(region.quickest, seconds);
  region.slowest = std::max(region.slowest, seconds);
  region.mean += (seconds - region.mean) / ++region.threads;
  region.calls += static_cast<std::uint64_t>(std::clamp(row.number(Role::calls), 0.0, 0x1p63));
  region.own_thread_seconds += row.number(Role::own_seconds);
}

void add_functions_to(std::vector<Slice>& slices, const Report& report, const SliceOfMember& slice_of) {
  const Job& job = report.profile_job;
  const SlicedJob sliced(*report.dataset, job, slices.size(), slice_of);
  for (Slice& slice : slices) slice.functions.resize(report.profile.size());
  for (std::size_t event = 0; event < report.profile.size(); ++event) {
    for (const NamedFunction& function : report.profile[event].functions) {
      for (const auto& [process, share] : function.second.large_shares) {
        const std::optional<std::size_t> slice =
            sliced.slice_with(job.members[job.member_of.at(process)].number);
        if (slice && sliced.is_one_process(*slice))
          slices[*slice].functions[event].emplace_back(&function, share);
      }
    }
  }
}

void rate_slice(Slice& slice) {
  if (slice.threads == 0) return;
  rate_by_computing_time(slice.values, slice.split.computing / slice.threads);
  // A host's ranges would be over its ranks' elapsed time.
  for (NamedValue& named : slice.values) {
    if (is_rate_of_computing(named)) named.range.reset();
  }
  for (Region& region : slice.regions) withhold_rates(region.values);
}

// Each region's time goes into those around it.
void add_up_slice(std::vector<Region>& regions, bool has_shares) {
  std::vector<Region*> path;
  double whole = 0;
  for (Region& region : regions) {
    path.resize(region.depth);
    path.push_back(&region);
    for (Region* const outer : path) outer->thread_seconds += region.own_thread_seconds;
    whole += region.own_thread_seconds;
  }
  if (!has_shares || whole <= 0) return;
  for (Region& region : regions) region.share = region.thread_seconds / whole;
}

}  // namespace

std::vector<Slice> slices_of(const Report& report, std::size_t count, const SliceOfMember& slice_of) {
  std::vector<Slice> slices(count);
  const SlicedJob whole(*report.dataset, report.job, count, slice_of);
  std::vector<NamedValues> values = whole.values_by_slice(report.by_member);
  for (std::size_t slice = 0; slice < count; ++slice) slices[slice].values = std::move(values[slice]);

  for (const RankTime& rank : report.time.ranks) {
    const std::optional<std::size_t> position = whole.slice_with(rank.rank);
    if (!position) continue;
    Slice& slice = slices[*position];
    slice.split.add(rank.split);
    slice.by_thread = slice.threads == 0 ? rank.threads : std::vector<TimeSplit>();
    slice.threads += static_cast<int>(rank.threads.size());
  }

  add_functions_to(slices, report, slice_of);

  const RegionTree& tree = report.regions;
  const SlicedJob job(*report.dataset, tree.job, count, slice_of);
  for (const Region& region : tree.regions) {
    values = job.values_by_slice(region.by_member);
    for (std::size_t slice = 0; slice < count; ++slice)
      slices[slice].regions.push_back({.depth = region.depth, .values = std::move(values[slice])});
    for (const Row* const row : region.by_thread) {
      if (const std::optional<std::size_t> slice = job.slice_with(*row))
        add_thread_to(slices[*slice].regions.back(), *row);
    }
  }
  // A cut to some regions lacks the others' time, of which the shares are.
  const bool has_shares = tree.job.facts.has_thread_seconds && report.view.selection.regions.empty();
  for (Slice& slice : slices) add_up_slice(slice.regions, has_shares);
  if (report.time.number("compute_seconds")) std::ranges::for_each(slices, rate_slice);
  return slices;
}

}  // namespace countwise
