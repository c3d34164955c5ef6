#pragma once

#include "analysis/report.hpp"

namespace countwise {

// Launches of one job, each of which is a run.
class RepeatedJobs {
 public:
  // Throws if it has another number of ranks than the earlier ones.
  void add(const Report& job);

  // Only counts and regions have a mean. A profile's shares are those of one job.
  bool has_mean() const { return has_mean_; }
  Report mean(ReportView view) &&;

  // The position of the run with the median time, among those that did not fail.
  std::size_t median() const;
  // To the report on that run.
  void add_notes_to(Report& typical) const;

 private:
  std::vector<std::size_t> sound_runs() const;

  Dataset runs_;
  std::size_t ranks_ = 0;
  bool has_mean_ = true;
};

}  // namespace countwise
