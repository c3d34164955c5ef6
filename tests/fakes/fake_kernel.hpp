#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "backend/perf/kernel.hpp"
#include "core/event.hpp"
#include "fakes/scheduler.hpp"

namespace countwise::test {

// A virtual machine: software events and breakpoints, but no core PMU.
Machine machine_without_pmu();
// An x86 CPU that no table knows. Any event can use any of its counters.
Machine unknown_machine(int counters);

// Linux's perf_event interface over a simulated machine, in which time passes only when a test says so.
// It takes the watchdog, SMT, and each PMU's `held`, `general_counters` and rotation interval from the
// Machine. At first one privileged thread is on CPU 0. For one real thread at a time. Reads, ioctls and the
// passing of time do not allocate.
class FakeKernel : public perf::Kernel {
 public:
  enum class Call { open, read, ioctl, map, close, unmap };
  static constexpr int first_thread = 1000;

  explicit FakeKernel(Machine machine);
  FakeKernel(const FakeKernel&) = delete;
  FakeKernel& operator=(const FakeKernel&) = delete;

  const Machine& machine() const { return machine_; }

  int open(const perf_event_attr& attributes, int thread, int cpu, int leader) noexcept override;
  long read(int descriptor, void* buffer, std::size_t bytes) noexcept override;
  int ioctl(int descriptor, unsigned long request, unsigned long argument) noexcept override;
  void close(int descriptor) noexcept override;
  std::optional<std::uint64_t> event_id(int descriptor) noexcept override;
  const perf_event_mmap_page* map_page(int descriptor) noexcept override;
  void unmap_page(const perf_event_mmap_page* page) noexcept override;
  std::uint64_t read_counter(std::uint32_t number) noexcept override;
  // The clock that a page's time_mult and time_shift convert.
  std::uint64_t read_timestamp() const { return scheduler_.timestamp(); }
  int thread_id() noexcept override { return thread_; }
  std::uint64_t nanoseconds() noexcept override { return scheduler_.now(); }
  // Of all threads together.
  std::uint64_t thread_nanoseconds() noexcept override {
    return scheduler_.clock()[in_user] + scheduler_.clock()[in_kernel];
  }
  std::optional<std::string> read_setting(const std::string& path) override;
  std::uint64_t descriptor_limit() noexcept override { return descriptor_limit_; }
  // An iteration takes a nanosecond, two instructions and one branch.
  void run_loop(std::uint64_t iterations) noexcept override;

  // The work of the calling thread.
  void run(std::uint64_t nanoseconds) { scheduler_.pass(nanoseconds, in_user); }
  void run_in_kernel(std::uint64_t nanoseconds) { scheduler_.pass(nanoseconds, in_kernel); }
  // One context switch.
  void sleep(std::uint64_t nanoseconds);

  // Occurrences a nanosecond. At first: 3 cycles, 2 instructions, and for each other event its own rate
  // below 1. An Encoding's `pmu` is not needed if its type or config tells the PMU.
  void set_rate(const Encoding& encoding, double rate) { source_of(encoding).change_rate(rate); }
  void set_rate(const Event& event, double rate);
  // From now on `other` counts what `encoding` does. Those of cycles and instructions are known already.
  void alias(const Encoding& encoding, const Encoding& other);
  // The same for the encodings that an event has on each PMU.
  void alias(const Event& event);
  // How often it has happened so far, in all threads, on its kind of core, in its modes (by default, user).
  std::uint64_t truth(const Encoding& encoding);
  // Summed over the kinds of core.
  std::uint64_t truth(const Event& event);
  // As under some hypervisors: the event opens and runs, but reads 0.
  void hide(const Encoding& encoding) { source_of(encoding).hidden = true; }

  // Threads. Only the calling one runs.
  void move_to_cpu(int cpu);
  // Returns the id of a child of the calling thread, which inherits what may be inherited.
  int spawn_thread();
  void switch_to_thread(int thread);
  void end_thread(int thread) { cpu_of_thread_.erase(thread); }
  void exec();
  // As prctl(PR_TASK_PERF_EVENTS_ENABLE) and its opposite do.
  void switch_every_event(bool on);

  // Other users, who come first on every CPU. `pmu` is a core PMU's name, or "" for all of them.
  // Counters are numbered general first, then fixed; on Power, 0 to 5 are PMC1 to PMC6.
  void hold_counters(CounterMask counters, std::string_view pmu = "");
  void hold_every_counter() { hold_counters(~CounterMask{0}); }
  void release_counters(CounterMask counters, std::string_view pmu = "");
  // Takes a counter, and any shared register or selector that the event needs.
  void hold_event(const Encoding& encoding);
  // Everything but the watchdog. Waiting groups get the counters at the next tick.
  void release_all();
  void set_watchdog(bool on);

  // The system's settings.
  void set_paranoid(int level, bool privileged);
  // A filter that answers perf_event_open with EPERM.
  void set_seccomp(bool on) { seccomp_ = on; }
  // Arm's kernel.perf_user_access, at first off.
  void set_user_access(bool on);
  void set_setting(const std::string& path, const std::string& text) { settings_[path] = text; }
  // Descriptors are numbered from 3.
  void set_descriptor_limit(std::uint64_t limit) { descriptor_limit_ = limit; }
  // Spent in the kernel, before each call takes effect.
  void set_call_time(std::uint64_t nanoseconds) { call_time_ = nanoseconds; }

  // Faults. The next call is number 1.
  void fail_nth(Call call, std::uint64_t number, int error);
  void fail_every(Call call, int error);
  void stop_failing() { faults_ = {}; }
  // Runs once, between the reading of a page and that of its counter.
  void interrupt_next_counter_read(std::function<void()> action) { interruption_ = std::move(action); }

  int open_descriptors() const;
  int mappings() const;
  std::uint64_t calls(Call call) const { return calls_[static_cast<int>(call)]; }
  std::uint64_t system_calls() const;
  std::uint64_t counter_reads() const { return counter_reads_; }
  std::uint64_t injected_failures() const { return injected_failures_; }
  // Uses of a closed descriptor or an unmapped page, and counter reads that would raise a signal.
  int misuses() const { return misuses_; }

 private:
  static constexpr int kinds_of_call = 6;
  struct Fault {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    int error = 0;
  };

  int enter(Call call);
  PerfEvent* event_of(int descriptor);
  void release_if_unused(PerfEvent& event);
  int check_permission(const perf_event_attr& attributes, int thread, int cpu) const;
  int identify(PerfEvent& event);
  int identify_hardware(PerfEvent& event);
  int identify_other(PerfEvent& event);
  bool has_breakpoint_slot(const PerfEvent& event) const;
  PerfEvent event_for(const Encoding& encoding);
  Source& source_of(const Encoding& encoding) { return event_for(encoding).source->original(); }
  Source& source_at(CorePmu* pmu, std::uint32_t type, Identity identity, double first_rate);
  void prepare_sources(CorePmu& pmu);

  Machine machine_;
  Scheduler scheduler_;
  std::vector<std::unique_ptr<PerfEvent>> events_;
  std::vector<PerfEvent*> descriptors_;
  std::map<std::tuple<std::uint32_t, std::uint64_t, std::uint64_t>, Source> sources_;
  std::map<const CorePmu*, std::array<Source*, 2>> loop_sources_;  // instructions and branches
  Source* context_switches_ = nullptr;
  Source* migrations_ = nullptr;
  std::uint64_t next_id_ = 1;

  std::map<int, int> cpu_of_thread_;
  int thread_ = first_thread;
  int last_thread_ = first_thread;

  std::map<std::string, std::string> settings_;
  int paranoid_ = 2;
  bool privileged_ = true;
  bool seccomp_ = false;
  std::uint64_t descriptor_limit_ = 1024;
  std::uint64_t call_time_ = 0;

  std::array<Fault, kinds_of_call> faults_{};
  std::array<std::uint64_t, kinds_of_call> calls_{};
  std::function<void()> interruption_;
  std::uint64_t id_queries_ = 0;
  std::uint64_t counter_reads_ = 0;
  std::uint64_t injected_failures_ = 0;
  int misuses_ = 0;
};

// Encodings for tests that have no catalog. `pmu` is an index into the machine's core PMUs.
Encoding raw_encoding(const Machine& machine, std::uint64_t config, std::uint64_t config1 = 0, int pmu = 0);
Encoding generic_encoding(const Machine& machine, perf_hw_id id, int pmu = 0);
Encoding software_encoding(perf_sw_ids id);

}  // namespace countwise::test
