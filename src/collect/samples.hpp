#pragma once

#include "collect/choice.hpp"
#include "collect/control.hpp"
#include "count/session.hpp"
#include "run/run_loop.hpp"
#include "symbols/recorder.hpp"

// Sampling for the length of a run.
namespace countwise {

struct RecordOptions {
  RunOptions run;  // its command, processes, CPUs, modes, timeout, delay and control
  std::vector<std::string> events;
  SampleRate rate;  // for events with no period; unset for the default
  std::optional<std::size_t> buffer_kb;
  CallGraph call_graph = CallGraph::none;
  std::size_t stack_bytes = 0;  // 0 for the default
  SymbolOptions symbols;
  std::function<void(Recording&)> before_naming{};  // may be unset
};

// What -g chooses on this CPU.
CallGraph usual_call_graph();

class SampleCollector final : public Collector {
 public:
  // Checks the options, and gives the dataset its process. The session and the dataset must outlive it.
  SampleCollector(const Session& session, RecordOptions options, Dataset& dataset);

  // With the CPUs that it has chosen.
  const RunOptions& run_options() const { return options_.run; }

  void open(Run& run) override;
  std::vector<Chore> start() override;
  Run::Time work_until(Run::Time due) override;
  void finish() override;

 private:
  void check_options() const;
  void open_or_fall_back(Run& run);
  void open_events(Run& run, const std::string& why_no_counters);
  void aim(Run& run);
  void obey_switches();
  void add_unsampled_time(const Recording& recording, const SamplingSummary& summary, Id process);

  const Session& session_;
  RecordOptions options_;
  Dataset& dataset_;
  Process& process_;
  Choice choice_;
  SamplingJob job_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<Sampler> sampler_;
  std::optional<ControlChannel> control_;
  std::string failure_;      // why nothing is sampled, as a clause
  bool has_sampled_ = true;  // false while -D has kept it paused
  Run::Time began_;
  std::optional<Run::Time> stopped_;  // when the sampler had no more to give
};

}  // namespace countwise
