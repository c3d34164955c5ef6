#pragma once

#include "analysis/report.hpp"

namespace countwise {

// A report's values and regions for some of its members: one rank, or the ranks of one host.
struct Slice {
  NamedValues values{};
  // In the order of the report's, with only their times, calls and values. `threads` is 0 where it never ran.
  std::vector<Region> regions{};
  TimeSplit split{};
  int threads = 0;                     // that have a part in that
  std::vector<TimeSplit> by_thread{};  // only of a single member, as is the next
  // For each sampled event, the functions with a large share of the member's own samples.
  std::vector<std::vector<std::pair<const NamedFunction*, double>>> functions{};
};

// The position of a member's slice, or nothing if it is in none.
using SliceOfMember = std::function<std::optional<std::size_t>(const JobMember&)>;

// All in one pass over the report's rows. They point into its dataset.
std::vector<Slice> slices_of(const Report& report, std::size_t count, const SliceOfMember& slice_of);

}  // namespace countwise
