#pragma once

#include "analysis/report.hpp"

namespace countwise {

// Runs that belong together: those before a change, those after it, or those of one size.
struct Study {
  std::string path;
  std::vector<Report> runs;  // each of one process or one whole job, and never none

  // Of the runs that are timed: those that have counts, if any have.
  ResultKind kind() const;
  const Job& first_job() const;
  std::vector<const Report*> timed_runs() const;
  std::size_t ranks() const;
  bool is_whole() const;
};

std::size_t ranks_of(const Report& run);
// For each rank: those that were seen in OpenMP's regions, or else that were asked for. 0 if nothing tells.
int threads_of(const Report& run);
// Of all its processes, in both modes.
std::optional<double> cpu_seconds_of(const Report& run);
// Why its time and its counts are not those of the whole work, as a clause; or else "".
std::string flaw_of(const Report& run);

}  // namespace countwise
