#pragma once

#include "analysis/report.hpp"

namespace countwise {

// One value of each rank or run of a job, or of each subtotal of --per by its position.
struct MemberSeries {
  enum class Kind { elapsed, computing, waiting, io, cpu_time, region_time, value };

  Kind kind = Kind::value;
  ValueDefinition definition{};
  const Region* region = nullptr;  // null for the whole run's
  std::shared_ptr<const Range> range{};
  const MemberRows* rows = nullptr;  // that have its cells; null for a time
  Status status = Status::exact;     // of a time

  // From the lowest to the highest, as a share of the larger in size. 0 if chance explains that in a count.
  double spread() const;
  bool differs() const { return spread() >= 0.1; }
};

// The whole run's times, and then the others by how much they differ. They point into the report.
std::vector<MemberSeries> member_series_of(const Report& report);

// For each of range->by_member.
std::vector<Status> statuses_in(const Report& report, const MemberSeries& series);

}  // namespace countwise
