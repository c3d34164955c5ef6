#pragma once

#include "analysis/efficiency.hpp"
#include "analysis/mpi_fold.hpp"

namespace countwise {

// Bins of equal width from 0, which grow wider so that they stay few.
class SplitTimeline {
 public:
  // Spreads it evenly over that time.
  void add(double from, double to, const TimeSplit& split);
  std::vector<TimeBin> bins(double seconds, double factor) const;

 private:
  double width_ = 0.02;
  std::vector<TimeSplit> bins_;
};

// Takes the time rows of a job's processes one process at a time, and keeps only what the answer needs.
class TimeFold {
 public:
  // The dataset must outlive it.
  explicit TimeFold(const Dataset& dataset) : dataset_(&dataset), mpi_(dataset) {}

  void add(Id process, const std::vector<const Row*>& rows);
  JobTime finish(const Job& job) &&;

 private:
  struct Member {
    Id process = 0;
    RankTime time{};
    std::optional<int> mpi_ranks{};
    double sleep = 0, imbalance = 0, mpi_inside = 0, beside_mpi = 0, collective_io = 0;
    std::size_t team = 0;
  };
  struct Parallel {
    ParallelRegion sums;
    double worst_imbalance = -1;
  };

  TimeSplit split_in(const Row& row);
  void add_thread(Member& member, const Row& row);
  void add_parallel(Member& member, const Row& row);
  MpiSite move_collective_io();
  void add_member(Member& member, JobTime& time, Losses& losses);
  void add_sites(JobTime& time, const std::vector<MpiSite>& without_lines);
  Losses reasons_for(const JobTime& time) const;
  void add_readings(JobTime& time, const Losses& losses) const;

  const Dataset* dataset_;
  std::vector<Member> members_;
  MpiFold mpi_;
  std::map<Id, Parallel> parallel_;
  std::map<Id, TimeSplit> regions_;
  SplitTimeline timeline_;
  std::string launcher_, launcher_as_typed_;
  double between_polls_ = 0, inferred_sleep_ = 0;
  std::array<std::string, TimeSplit::names.size()> unseen_;  // why a part was not measured
};

// Rates are of the mean thread's computing time, where adding up took the longest.
void rate_by_computing_time(NamedValues& values, double seconds);

}  // namespace countwise
