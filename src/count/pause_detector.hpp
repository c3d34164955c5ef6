#pragma once

#include "backend/backend.hpp"

namespace countwise {

// Linux stops an event's times with its count when prctl switches it off or its CPU goes offline, so a tally
// looks whole. This finds the time that is missing, by another clock. Nothing here allocates or locks.
class PauseDetector {
 public:
  // Only the calling thread and whole CPUs have such a clock.
  static bool can_watch(const Target& target) {
    return !target.inherit && target.cgroup < 0 && target.thread <= Target::calling_thread;
  }

  PauseDetector(Backend& backend, const Target& target)
      : backend_(backend), is_whole_cpu_(target.thread == Target::every_thread) {}

  // Just after the read of a baseline.
  void begin(std::span<const Tally> tallies) noexcept;
  // Nanoseconds since then, given the wall-clock time just before the read. 0 unless that is beyond doubt.
  std::uint64_t time_switched_off(std::span<const Tally> tallies, std::uint64_t now) const noexcept;

 private:
  Backend& backend_;
  bool is_whole_cpu_;
  int thread_ = 0;
  std::uint64_t first_enabled_ = 0;
  std::uint64_t first_wall_time_ = 0;
  std::uint64_t first_cpu_time_ = 0;
};

}  // namespace countwise
