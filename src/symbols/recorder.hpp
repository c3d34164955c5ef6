#pragma once

#include "symbols/loaded_code.hpp"
#include "symbols/module_finder.hpp"
#include "symbols/unwinder.hpp"

namespace countwise {

// Follows processes and their mappings, and turns each sample into a place in a module as it arrives.
class Recorder final : public SampleSink {
 public:
  Recorder(const SamplingJob& job, CodeFinder find_code, const SymbolOptions& options = {});

  // Takes note of one that is already running, in case it ends before its samples are read.
  void load(int process) { process_called(process); }
  // For samples of whole cores that come only after the command has ended. To be called often while it runs.
  void note_command_code();

  void sampled(const Sample& sample) override;
  void mapped(int process, const CodeMapping& mapping) override;
  void executed(int process) override;
  void started(int process, int thread, int parent, int parent_thread) override;
  void named(int thread, const std::string& name) override;
  void ended(int process, int thread) override;

  Recording& recording() { return recording_; }
  Recording finish(const SamplingSummary& summary);
  std::size_t living_processes() const { return processes_.size(); }

 private:
  struct Process {
    AddressSpace space{};
    int threads = 1;
    std::filesystem::file_time_type started = std::filesystem::file_time_type::min();  // or earlier
    const Module* made_code = nullptr;  // once it has a sample there
  };
  struct Thread {
    std::string name{};
    std::size_t number = 0;
    std::optional<ThreadLabel> label{};  // once it has a sample
  };

  Process& process_called(int process);
  Thread& thread_called(int thread);
  const ThreadLabel& label_of(int thread);
  void map(int number, Process& process, const CodeMapping& mapping);
  void add_flaws_of_late_samples(EventRecording& event);
  Address place_on_core(const Sample& sample);
  void claim_made_code(Address& address, int number, Process& process);
  Address place(const Sample& sample, const Process& process) const;
  Stacks::Stack stack_of(const Sample& sample, Process& process, const Address& place);

  CodeFinder find_code_;
  CallGraph call_graph_;
  Recording recording_;
  ModuleFinder finder_{recording_};
  // File times are coarse, and may be a little behind the clock.
  const std::filesystem::file_time_type began_ =
      std::filesystem::file_time_type::clock::now() - std::chrono::milliseconds(20);
  Unwinder unwinder_;
  const Module* kernel_;
  const Module* anonymous_;
  const Module* unknown_;
  std::unordered_map<int, Process> processes_;
  std::unordered_map<int, Thread> threads_;
  std::size_t threads_begun_ = 0;
  std::size_t labels_ = 0;
  std::set<std::uint64_t> pages_tried_;
  std::size_t misses_ = 0;
  bool are_samples_late_ = false;
  const Module* replaced_ = nullptr;  // stands for addresses that two modules had in turn
};

}  // namespace countwise
