#pragma once

#include <atomic>
#include <span>

#include "backend/backend.hpp"

namespace countwise {

// Notices that multiplexed groups are missing their turns. Linux leaves the counters idle in the turn of a
// group that does not fit beside a monitor, so the times for which the groups ran no longer add up.
//
// It neither allocates nor locks. Calls that overlap can at worst put the verdict off, or bring it forward.
class TurnWatch {
 public:
  // The groups must outlive it.
  TurnWatch(const Rotation& groups, std::uint64_t turn_ns) noexcept;

  // The tallies of a read, one for each group of the plan.
  void observe(std::span<const Tally> tallies) noexcept;
  bool has_seen_missed_turns() const noexcept { return has_seen_.load(std::memory_order_relaxed); }
  void forget() noexcept { has_seen_ = false; }

 private:
  const Rotation& groups_;
  const std::int64_t turn_ns_;
  // When the window of about four rounds began, over which it judges.
  std::atomic<std::uint64_t> enabled_ = 0;
  std::atomic<std::uint64_t> running_ = 0;
  std::atomic<bool> has_seen_ = false;
};

}  // namespace countwise
