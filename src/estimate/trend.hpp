#pragma once

#include <algorithm>

#include "estimate/work.hpp"

namespace countwise {

// How one event's rate goes with the rate of instructions, learnt by least squares from successive reads.
// Loads rise with it and stalls fall, so no one way of scaling by instructions suits both.
class Trend {
 public:
  // Both are totals since the start. Rates are for one `unit`: a cycle, or a nanosecond.
  void observe(double count, const Work& work, WorkUnit unit) noexcept {
    const double length = work.*unit - length_;
    if (length <= 0) return;
    const double instructions = work.instructions - instructions_;
    squares_ += instructions * instructions / length;
    products_ += instructions * (count - count_) / length;
    count_squares_ += (count - count_) * (count - count_) / length;
    ++steps_;
    count_ = count;
    length_ = work.*unit;
    instructions_ = work.instructions;
  }

  // The event's rate over `all` the work, divided by its rate over the part that was observed.
  double correction(const Work& all, WorkUnit unit) const noexcept {
    if (steps_ < 2 || count_ <= 0 || instructions_ <= 0 || all.*unit <= 0) return 1;
    // Keeps the slope near zero until the rate of instructions has been seen to vary.
    constexpr double doubt = 0.1;
    // A line says little about rates far from those that it was fitted to.
    constexpr double furthest = 2;
    const double speed = instructions_ / length_;
    const double variance = squares_ / (instructions_ * speed) - 1;
    const double covariance = products_ / (count_ * speed) - 1;
    const double slope = covariance / (variance + doubt / steps_);
    return std::clamp(1 + slope * (all.instructions / all.*unit / speed - 1), 1 / furthest, furthest);
  }

  // How much of what scaling adds is to be believed, from 0 to 1. A count that came in one burst says little
  // about the turns that were missed, and an estimate that is too high can never come down.
  double credence() const noexcept {
    if (steps_ < 2 || count_ <= 0) return 1;
    const double variance = std::max(0.0, count_squares_ * length_ / (count_ * count_) - 1) / steps_;
    return 1 / (1 + 2 * variance * variance);
  }

 private:
  double count_ = 0;
  double length_ = 0;
  double instructions_ = 0;
  double squares_ = 0;
  double products_ = 0;
  double count_squares_ = 0;
  double steps_ = 0;
};

}  // namespace countwise
