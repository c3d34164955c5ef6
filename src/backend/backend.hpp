#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/sampling.hpp"
#include "core/reading.hpp"
#include "plan/rotation.hpp"

namespace countwise {

// What to count. The caller sets every field.
struct Target {
  static constexpr int calling_thread = 0;
  static constexpr int every_thread = -1;
  static constexpr int any_cpu = -1;

  int thread = calling_thread;  // or a thread's id; every_thread needs a CPU
  int cpu = any_cpu;
  bool inherit = false;        // the threads and processes that it starts count too
  bool start_on_exec = false;  // `thread` is about to call exec, which starts the counters
  Modes modes = user_mode;     // for events whose names do not say
  int cgroup = -1;             // with every_thread: only the threads of the cgroup whose folder is open here

  bool operator==(const Target&) const = default;
};

// What a backend can do. The backend sets every field.
struct Capabilities {
  bool follows_threads = false;  // otherwise a count covers all that ran on a core
  bool software_events = false;  // the system's clocks, page faults and so on
  // Others come and go, so only a trial tells what is free. Otherwise it reserves some.
  bool shares_counters = false;
  // Tallies stand still while disabled, and can be read then. Otherwise each enable begins them anew.
  bool keeps_totals = false;
  bool attach = false;
  bool inherit = false;
  bool overflow = false;
  bool call_stacks = false;
  // Otherwise each read takes a good part of a second, in which nothing is counted.
  bool quick_reads = true;
};

enum class GroupState : std::uint8_t { counting, lost, unreadable };

// What one group has counted since it was opened. The backend sets every field, and owns the counts.
struct Tally {
  GroupState state = GroupState::counting;
  std::uint64_t enabled = 0;              // nanoseconds that it asked for the counters
  std::uint64_t running = 0;              // nanoseconds that it had them
  const std::uint64_t* counts = nullptr;  // one for each member, unscaled
  // Null, or for each member why its count cannot be exact, whatever the times say.
  const Reason* flaws = nullptr;
};

class PlainCounts;

// For a plan's only group, each all in one function. Unless they return true, what they wrote means nothing.
struct Shortcut {
  using Read = bool (*)(void* group, const PlainCounts& plain, long long* counts) noexcept;
  // A PlainCounts::Reply. `may_be_off` is for a baseline, which need not show that the group was lost.
  using ReadTotals = bool (*)(void* group, std::uint64_t* reply, bool may_be_off) noexcept;
  using Switch = bool (*)(void* group, bool on) noexcept;
  Read read = nullptr;  // if the backend has none
  ReadTotals read_totals = nullptr;
  Switch switch_to = nullptr;  // in place of Counters::enable and disable, unless that has more to do
  void* group = nullptr;
};

// Counters::pause sets every field.
struct Overflow {
  std::size_t event;      // position in Plan::events
  std::uint64_t address;  // of the instruction; 0 if it is where the signal finds the thread
};

// A plan's groups, opened on a target and at first disabled.
class Counters {
 public:
  // The words of memory that read_into() needs for each group, besides one for each member.
  static constexpr std::size_t words_per_group = 3;

  virtual ~Counters() = default;

  virtual void enable() = 0;
  virtual void disable() noexcept = 0;
  // One tally for each group of the plan, valid until the next read. Neither allocates nor locks.
  virtual std::span<const Tally> read() noexcept = 0;
  // The read that begins an interval. Later tallies need to be comparable only with this one.
  virtual std::span<const Tally> read_baseline() noexcept { return read(); }
  // Either read, into the caller's memory. With Capabilities::keeps_totals, any number of threads and signal
  // handlers may do this at once.
  virtual void read_into(std::span<Tally> tallies, std::uint64_t* /*words*/, bool is_baseline) noexcept {
    std::ranges::copy(is_baseline ? read_baseline() : read(), tallies.begin());
  }
  // Whether they are on the hardware now, if that can be told without a system call.
  virtual bool is_known_to_count() noexcept { return false; }
  virtual Shortcut shortcut() noexcept { return {}; }
  // Where a read is slow, fixes the moment that the next one reports, so that many targets can end together.
  virtual void freeze() noexcept {}

  // Leaves the target's counters and debug registers to others. The tallies of those groups then stand still.
  virtual void hand_over() {}
  // Gives back all that the system has lent it. A read that is under way fails, but does no harm.
  virtual void close() noexcept {}
  // These open them again, disabled, without allocating. If false, they are of no more use. The first is for
  // OpenOptions::is_deferred.
  virtual bool open_now() noexcept { return false; }
  virtual bool move_to_calling_thread() noexcept { return false; }
  // For disabled ones. Switches each multiplexed group on for a moment, which no tally shows in its times.
  // False if one did not get on the counters.
  virtual bool try_each_group() noexcept { return true; }
  // With OpenOptions::delays_rounds. While it is on, each round of multiplexing has a turn more, which goes
  // to the group that was running when it was switched on. A disable ends it.
  virtual void delay_round(bool /*is_on*/) noexcept {}
  // Closes the event that does that.
  virtual void give_up_delays() noexcept {}
  // False if the program has closed what they rest on.
  virtual bool is_intact() noexcept { return true; }

  // For the handler of OpenOptions::signal, which is told the `source`. The first stops the event that raised
  // it, so that the handler does not sample itself. It returns false if there is nothing to handle.
  virtual bool pause(int /*source*/, Overflow& /*overflow*/) noexcept { return false; }
  virtual void resume(int /*source*/, bool /*is_enabled*/) noexcept {}
  // The overflows whose signals have not come, of one source after another. False once there are none.
  virtual bool take_unhandled(Overflow& /*overflow*/) noexcept { return false; }
  // For a sampled event. With 0 it goes on counting, and sends no more signals. This does not allocate
  // either.
  virtual void set_period(std::size_t /*event*/, std::uint64_t /*period*/) noexcept {}
  // Whether a sampled event has stood still in this interval, other than for the program's handler.
  virtual bool has_stopped_event() noexcept { return false; }
};

// Who yields when someone else wants the counters.
enum class Scheduling {
  pinned,      // groups are never rotated out; one that is displaced all the same is lost
  multiplexed  // groups take turns with each other, and with other users
};

// Whether a group of a core PMU keeps its counters until it is lost.
inline bool is_pinned(const Group& group, Scheduling scheduling) {
  return scheduling == Scheduling::pinned || group.resident;
}

// The caller sets the fields that it needs.
struct OpenOptions {
  // Only with Capabilities::overflow. Position in Plan::events -> counts between signals to the counted
  // thread.
  std::map<std::size_t, std::uint64_t> periods{};
  int signal = 0;
  bool spares_descriptors = true;  // it fails rather than take the last few that the process may have
  bool is_frugal = false;          // it opens no event but the plan's, where it can do without
  bool needs_times = false;        // each Tally's times must be current, and not only their difference
  bool ends_on_exec = false;       // even if a child of a fork still has the descriptors
  // It only takes its memory, and waits for Counters::open_now(). For multiplexed groups that are not
  // sampled.
  bool is_deferred = false;
  bool delays_rounds = false;  // it takes one more event, for Counters::delay_round
};

// The only way to the counters. Safe to share between threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Capabilities capabilities() const = 0;
  // Throws if the target does not exist, or may not be counted.
  virtual void check_target(const Target& target) = 0;

  // Whether these encodings of one PMU open together and really get on the counters, where the target runs.
  // Throws if no choice of group would help: no PMU, no permission, an event that the kernel refuses alone.
  virtual bool runs(const std::vector<Event>& events, const Group& group, const Target& target) = 0;
  // The same for each of some groups of core PMUs, if it is not pinned, and so has to do with what other
  // users leave. Only with Capabilities::shares_counters.
  virtual bool run_beside_others(const std::vector<Event>& /*events*/, std::span<const Group> /*groups*/,
                                 const Target& /*target*/) {
    return true;
  }

  virtual std::unique_ptr<Counters> open(const Plan& plan, const Target& target, Scheduling scheduling,
                                         const OpenOptions& options = {}) = 0;

  // The job and the sink must outlive the sampler.
  virtual std::unique_ptr<Sampler> sample(const SamplingJob& job, SampleSink& sink) = 0;
  // The most samples that the system allows in a second. 0 if it samples only by period.
  virtual std::uint64_t highest_sample_frequency() { return 0; }
  // For one event that is given no period, if the usual one would be too short. Otherwise 0.
  virtual std::uint64_t default_sample_period() { return 0; }

  // Between these two, counters that are enabled need not count yet. For a backend that is slow to start.
  virtual void begin_batch() {}
  virtual void end_batch() {}

  // What the user should know about the counters that were tried or opened, in whole sentences.
  virtual std::vector<std::string> notes() { return {}; }

  // Whether a thread of this process has not ended.
  virtual bool is_alive(int /*thread*/) noexcept { return true; }
  // The threads of a thread's process, that thread's children, and a negative number that changes whenever
  // one has been waited for, in ascending order. None if they cannot be found.
  virtual std::vector<int> relatives_of(int /*thread*/) { return {}; }

  // The caller's. Cheap, and right in the child of a fork too.
  virtual int thread_id() noexcept = 0;
  // Monotonic wall-clock time.
  virtual std::uint64_t nanoseconds() noexcept = 0;
  // The CPU time of the calling thread. Only with Capabilities::follows_threads.
  virtual std::uint64_t thread_nanoseconds() noexcept { return 0; }
  // How many events the process can have open.
  virtual std::uint64_t event_limit() noexcept { return UINT64_MAX; }
  // How many it has.
  virtual std::uint64_t open_events() noexcept { return 0; }
  // Whether a thread can read its own pinned counters without a system call.
  virtual bool reads_in_user_space() const { return false; }
};

}  // namespace countwise
