#pragma once

#include "count/session.hpp"
#include "profile/choice.hpp"
#include "profile/profile_file.hpp"
#include "profile/recorder.hpp"
#include "run/counting.hpp"

// All that `countwise record` does between its options and its output.
namespace countwise {

struct RecordOptions {
  RunOptions run;  // its command, processes, CPUs, modes and timeout
  std::vector<std::string> events;
  SampleRate rate;  // for events with no period; unset for the default
  std::optional<std::size_t> buffer_kb;
  CallGraph call_graph = CallGraph::none;
  std::size_t stack_bytes = 0;  // 0 for the default
  SymbolOptions symbols;
};

// What -g chooses on this CPU.
CallGraph usual_call_graph();

class RecordJob {
 public:
  // Begins `report`, and opens the events on a command that is still held. Both must outlive the job.
  RecordJob(const Session& session, RecordOptions options, ProfileReport& report);

  // Completes the report.
  Outcome run();

 private:
  void check_options() const;
  void open_or_fall_back();
  void open(const std::string& why_no_counters);
  void aim(SamplingJob& job);
  Ending sample_to_the_end();

  const Session& session_;
  RecordOptions options_;
  ProfileReport& report_;
  Choice choice_;
  SamplingJob job_;
  std::unique_ptr<Run> run_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<Sampler> sampler_;
};

}  // namespace countwise
