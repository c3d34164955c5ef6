#pragma once

#include "collect/aggregate.hpp"
#include "collect/cpu_times.hpp"
#include "collect/passes.hpp"
#include "count/session.hpp"
#include "run/run_loop.hpp"

// Counting a request for the length of a run.
namespace countwise {

// Told how a run goes, while it does. Either may be unset.
struct Progress {
  // Takes each interval as it ends: its own row, then its subtotals'. If unset, they are kept in the dataset.
  std::function<void(const std::vector<Row>&)> interval_ended;
  // Before each pass, and after the last.
  std::function<void(std::size_t done, std::size_t all)> passes_done;
};

struct StatJob {
  const Session& session;
  RunOptions options;
  Request request{};
  std::vector<Id> measures{};      // in the dataset, of the request's quantities and unavailable metrics
  std::optional<Worker> worker{};  // for spreading
  bool gathers_regions = false;
  // The arguments of -e and -M, for the command's regions. None if those are to count their usual events.
  std::vector<std::string> events{};
  std::vector<std::string> metrics{};
};

class CountingSwitch;

// Adds the rows of the whole run, its subtotals and its timeline to the dataset's last process.
class CountCollector final : public Collector {
 public:
  // The arguments must outlive it.
  CountCollector(const StatJob& job, const Progress& progress, Dataset& dataset);
  ~CountCollector() override;

  // Whether the counters lack the room to count the request twice at once.
  bool competes_with_itself() const;
  // Gives up the hardware counters. Returns the nanoseconds for which the command has run so far.
  double hand_over();

  void open(Run& run) override;
  std::vector<Chore> start() override;
  void finish() override;

 private:
  std::vector<Row> rows_of(TargetCount::Span span);
  std::optional<CpuTimes> times_of_lap();
  void lap();

  const StatJob& job_;
  const Progress& progress_;
  Dataset& dataset_;
  const Request counted_;
  const Subrequest subrequest_;
  std::vector<ValueDefinition> definitions_;
  Aggregate aggregate_;
  std::unique_ptr<CountingSwitch> counting_;
  Run::Time began_;
  int command_ = 0;
  CpuTimes lapped_times_;
};

// Runs the command once for each group, and adds the row of the whole run to the dataset's last process.
Outcome count_in_passes(const StatJob& job, const Progress& progress, Dataset& dataset);

}  // namespace countwise
