#pragma once

#include <array>
#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.hpp"

// What a backend is asked to sample, and how it hands the samples over.
namespace countwise {

// How often to sample. One of the two is set; neither in a sum of ranks that differ.
struct SampleRate {
  std::uint64_t period = 0;     // events between samples
  std::uint64_t frequency = 0;  // samples in a second of running

  bool operator==(const SampleRate&) const = default;
};

// What kept samples from being taken or stored.
struct SampleLosses {
  std::uint64_t lost = 0;       // to a full buffer
  std::uint64_t throttles = 0;  // times that the system paused the event for interrupting too often
  double coverage = 1;          // the share of the run that it had a counter
  // Clauses that say why else the samples cannot be vouched for. With any, `coverage` is a lower bound.
  std::vector<std::string> flaws{};
};

struct SampledEvent {
  std::size_t event;  // position in Plan::events
  SampleRate rate;
  bool is_most_precise = false;  // perf's ":P": with as little skid as the system allows
};

// What each sample brings of the call stack.
enum class CallGraph {
  none,
  chain,  // the system follows frame pointers, or Power's back chain
  dwarf   // a copy of the stack, to be unwound
};

// The caller sets the fields that it needs.
struct SamplingJob {
  Plan plan{};                         // with no rotation
  std::vector<SampledEvent> events{};  // Sample::event is a position in this
  std::vector<int> threads{};   // each with the threads and processes that it starts; none for whole CPUs
  bool starts_on_exec = false;  // the one thread is a command that has not been released yet
  std::vector<int> cpus{};      // those that are sampled whole
  Modes modes = user_mode;
  std::size_t buffer_bytes = 0;  // for each event on each CPU, where the system offers a choice
  CallGraph call_graph = CallGraph::none;
  std::size_t stack_bytes = 0;    // of the user's stack, to copy with the registers
  bool starts_paused = false;     // until Sampler::set_sampling
  std::vector<int> bound_cpus{};  // where the threads may run, if that is known
  std::size_t sharers = 1;        // the processes on this node that sample at once, such as a job's ranks
};

// A thread's user-mode registers, by their DWARF numbers. Power's link register is the last.
struct Registers {
  static constexpr std::size_t count = 33;

  std::uint64_t instruction = 0;  // 0 if they are not known
  std::array<std::uint64_t, count> values{};
};

// The backend sets the fields that it knows.
struct Sample {
  enum class Mode : std::uint8_t { user, kernel, other };
  static constexpr int no_process = -2;  // the backend samples whole cores, and cannot tell

  std::size_t event = 0;
  int process = no_process;
  int thread = no_process;
  Mode mode = Mode::user;
  std::uint64_t address = 0;
  std::uint64_t period = 0;
  std::uint64_t count = 1;  // of samples that are all alike
  // Innermost first. A 0 comes before each address that a signal interrupted.
  std::vector<std::uint64_t> kernel_chain{};
  std::vector<std::uint64_t> user_chain{};
  std::vector<Registers> registers{};  // one at most, since most samples have none
  std::vector<std::byte> stack{};      // from the stack pointer up
};

// Code that a process has loaded.
struct CodeMapping {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;  // in the file on Linux, and in the image on Windows
  std::string path{};
  std::uint64_t age = 0;  // nanoseconds since it was loaded, if that is known
  // What tells its file from another of that path, where the system says: its bytes, or else a number.
  std::string build_id{};
  std::uint64_t inode = 0;
};

// Told what happened, in order of time.
class SampleSink {
 public:
  virtual ~SampleSink() = default;

  virtual void sampled(const Sample& sample) = 0;
  virtual void mapped(int process, const CodeMapping& mapping) = 0;
  virtual void executed(int process) = 0;
  // A new thread, which is in a new process unless `process` is `parent`.
  virtual void started(int process, int thread, int parent, int parent_thread) = 0;
  virtual void named(int thread, const std::string& name) = 0;
  virtual void ended(int process, int thread) = 0;
};

struct SamplingSummary {
  std::vector<SampleLosses> losses;     // for each event
  std::vector<std::string> notes;       // whole sentences
  std::vector<std::uint64_t> counts{};  // of each event while it was sampled, where the system says
};

class Sampler {
 public:
  virtual ~Sampler() = default;

  // Just before a command is released.
  virtual void start() = 0;
  // Pauses or resumes it. Only where counters follow threads.
  virtual void set_sampling(bool /*is_on*/) {}
  // Hands samples over for about that long at most. False if no more can come.
  virtual bool collect(std::chrono::milliseconds longest) = 0;
  virtual SamplingSummary finish() = 0;
  // Whether all the samples come from finish(), when the command is gone. collect() then does not wait.
  virtual bool delivers_at_end() const { return false; }
};

}  // namespace countwise
