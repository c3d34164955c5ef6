#include "analysis/slices.hpp"

#include <algorithm>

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
    const auto found = slice_by_number_.find(job_->member_with(*dataset_, row)->number);
    return found == slice_by_number_.end() ? std::nullopt : std::optional(found->second);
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
  std::vector<NamedValues> values =
      SlicedJob(*report.dataset, report.job, count, slice_of).values_by_slice(report.by_member);
  for (std::size_t slice = 0; slice < count; ++slice) slices[slice].values = std::move(values[slice]);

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
  return slices;
}

}  // namespace countwise
