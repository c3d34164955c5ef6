#pragma once

#include <atomic>
#include <memory>

#include "backend/backend.hpp"

namespace countwise {

// Linux stops an event's times with its count when prctl switches it off or its CPU goes offline, so a tally
// looks whole. There are three signs of that:
// - Another clock has gone on. That gives the length of the pause, but shows only a long one.
// - The counters' times still stand, although the thread that they count is running. Another thread may be
//   asleep, so for that a sentinel event of the opener's is kept on in their place.
// - prctl has switched them on again, and with them a sentinel that is otherwise kept off.
//
// begin() and time_switched_off() neither allocate nor lock, and may be called by many at once.
class PauseDetector {
 public:
  static bool can_watch(const Target& target) { return target.cgroup < 0; }

  // What it notes at the start of an interval.
  struct Start {
    std::uint64_t enabled = 0;
    std::uint64_t wall_time = 0;
    std::optional<std::uint64_t> cpu_time{};  // if the counted thread itself began the interval
    std::optional<std::uint64_t> sentinel_time{};
  };

  // In the thread that opens the counters, since prctl switches the events that its caller opened.
  // The times of a set that `is_sampled` stand still in its handlers. One that `is_coarse` is read while it
  // is off, so only a long pause shows.
  PauseDetector(Backend& backend, const Target& target, bool is_sampled, bool is_coarse);
  ~PauseDetector();

  // Once, before any interval. The counters must outlive the intervals.
  void watch(Counters& counters, std::size_t members);
  // After that, if it is to have them. Without, the other signs remain.
  void open_sentinels();
  // As in Counters.
  void close() noexcept;

  // Just after the set has enabled its counters, and just before it disables them.
  void expect_counting(bool is_expected) noexcept;
  // Just before the read of a baseline, so that its system calls are not counted, and just after it.
  Start prepare() const noexcept;
  Start begin(Start start, std::span<const Tally> tallies) const noexcept;
  // Nanoseconds since then, given the wall-clock time just before the read. 0 unless a pause is beyond doubt,
  // and 1 for one whose length is not known.
  std::uint64_t time_switched_off(const Start& start, std::span<const Tally> tallies,
                                  std::uint64_t now) const noexcept;

 private:
  class Sentinel;

  bool is_in_counted_thread() const noexcept;
  bool can_time_counters() const noexcept;
  bool stand_still(std::span<const Tally> tallies) const noexcept;

  Backend& backend_;
  Target target_;
  int opening_thread_;
  bool is_sampled_;
  bool is_coarse_;
  Counters* counters_ = nullptr;
  std::size_t members_ = 0;
  std::atomic<bool> expects_counting_ = false;
  // Null if descriptors are scarce.
  std::unique_ptr<Sentinel> kept_off_;
  std::unique_ptr<Sentinel> kept_on_;
};

// prctl enables a group's leader and then each member. Since Linux 6.12 a member reschedules only its own
// PMU, and the two clocks, the other software events and tracepoints are four. A member of another one than
// its leader then stays off until the next context switch, and no time shows it. So each gets a group of its
// own.
void separate_software_pmus(Plan& plan);

}  // namespace countwise
