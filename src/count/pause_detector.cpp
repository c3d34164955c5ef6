#include "count/pause_detector.hpp"

#include <algorithm>

namespace countwise {
namespace {

std::uint64_t longest_enabled(std::span<const Tally> tallies) noexcept {
  std::uint64_t longest = 0;
  for (const Tally& tally : tallies) longest = std::max(longest, tally.enabled);
  return longest;
}

}  // namespace

void PauseDetector::begin(std::span<const Tally> tallies) noexcept {
  first_enabled_ = longest_enabled(tallies);
  first_wall_time_ = backend_.nanoseconds();
  if (is_whole_cpu_) return;
  thread_ = backend_.thread_id();
  first_cpu_time_ = backend_.thread_nanoseconds();
}

std::uint64_t PauseDetector::time_switched_off(std::span<const Tally> tallies,
                                               std::uint64_t now) const noexcept {
  constexpr std::uint64_t least_ns = 200'000;
  const std::uint64_t enabled = longest_enabled(tallies) - first_enabled_;
  const std::uint64_t wall_time = std::max(now, first_wall_time_) - first_wall_time_;
  // The kernel's clock for events is not slewed with the wall clock.
  const std::uint64_t drift = least_ns + wall_time / 500;
  if (wall_time <= enabled + drift) return 0;
  // With no time at all, the CPU is of another kind than the events'.
  if (is_whole_cpu_) return longest_enabled(tallies) > 0 ? wall_time - enabled : 0;
  if (backend_.thread_id() != thread_) return 0;
  const std::uint64_t cpu_time = std::min(backend_.thread_nanoseconds() - first_cpu_time_, wall_time);
  // A thread is charged for more of each context switch than its events see.
  const std::uint64_t switching = std::min(2 * (wall_time - cpu_time), cpu_time / 2);
  return cpu_time > enabled + least_ns + cpu_time / 100 + switching ? cpu_time - enabled : 0;
}

}  // namespace countwise
