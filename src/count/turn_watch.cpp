#include "count/turn_watch.hpp"

#include <algorithm>

namespace countwise {

TurnWatch::TurnWatch(const Rotation& groups, std::uint64_t turn_ns) noexcept
    : groups_(groups), turn_ns_(static_cast<std::int64_t>(turn_ns)) {}

void TurnWatch::observe(std::span<const Tally> tallies) noexcept {
  // The groups are enabled one after another, so only the shortest time is one in which all were.
  std::uint64_t enabled = UINT64_MAX;
  std::uint64_t running = 0;
  for (const std::size_t group : groups_) {
    if (tallies[group].state != GroupState::counting) return;
    enabled = std::min(enabled, tallies[group].enabled);
    running += tallies[group].running;
  }
  const auto window = static_cast<std::int64_t>(enabled - enabled_.load(std::memory_order_relaxed));
  const auto idle = window - static_cast<std::int64_t>(running - running_.load(std::memory_order_relaxed));
  // A quarter of one group's share. A loss of a turn or two is estimated through.
  if (idle > std::max(2 * turn_ns_, window / (4 * std::ssize(groups_)))) has_seen_ = true;
  if (window >= 0 && window < 4 * std::ssize(groups_) * turn_ns_ && !has_seen_missed_turns()) return;
  enabled_.store(enabled, std::memory_order_relaxed);
  running_.store(running, std::memory_order_relaxed);
}

}  // namespace countwise
