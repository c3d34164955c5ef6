#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace countwise {

// Notices that a program's regions repeat in step with the round of multiplexing, so that each would always
// meet the same groups, and says when to hold the round back by a turn. See docs/estimation.md.
//
// It looks only at when the resets come, and never at a count or at which group is running. So each group
// keeps the same chance of seeing any moment, and sums stay unbiased.
//
// It neither allocates nor locks. Calls that overlap can at worst cause a needless delay, or miss one.
class AliasWatch {
 public:
  AliasWatch(std::size_t groups, std::uint64_t turn_ns) noexcept : groups_(groups), turn_ns_(turn_ns) {}

  // At a reset, given the time for which the set has been enabled. Returns whether Counters::delay_round is
  // to be on until the next.
  bool note_reset(std::uint64_t enabled) noexcept;
  // Likewise at a start. Returns whether the runs are too short for delays. A tick that finds a set stopped
  // moves the first event of the queue, even the disabled delay, so one group would then get double turns.
  bool note_start(std::uint64_t enabled) noexcept {
    constexpr std::uint64_t few = 4;
    const std::uint64_t runs = starts_++;
    return runs >= few && enabled < runs * groups_ * turn_ns_;
  }

 private:
  static constexpr std::size_t harmonics = 4;

  // Each reset adds a vector that points to its place in the round. Those cancel unless the places repeat.
  struct Sum {
    std::atomic<float> x = 0;
    std::atomic<float> y = 0;
  };

  bool adds_up_too_far(std::uint64_t place_ns, float weight) noexcept;

  const std::size_t groups_;
  const std::uint64_t turn_ns_;
  // For every second reset, since the two of a pair may cancel each other.
  std::array<std::array<Sum, harmonics>, 2> sums_{};
  std::atomic<std::size_t> resets_ = 0;
  std::atomic<std::uint64_t> starts_ = 0;
  std::atomic<float> squared_weights_ = 0;
  std::atomic<std::uint64_t> last_reset_ = 0;
  std::atomic<std::uint64_t> last_switch_ = 0;
  std::atomic<std::uint64_t> delays_ = 0;
  std::atomic<bool> is_delaying_ = false;
};

}  // namespace countwise
