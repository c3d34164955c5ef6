#include "count/alias_watch.hpp"

#include <algorithm>
#include <cmath>

namespace countwise {
namespace {

// Of an angle in whole circles, from 0 to 2, within 0.001. libpapi.a links without the maths library.
float sine_of_circles(float circles) noexcept {
  const float half_circles = 1 - 2 * (circles < 1 ? circles : circles - 1);
  const float parabola = 4 * half_circles * (1 - std::abs(half_circles));
  return parabola + 0.225F * parabola * (std::abs(parabola) - 1);
}

}  // namespace

bool AliasWatch::adds_up_too_far(std::uint64_t place_ns, float weight) noexcept {
  const std::uint64_t round_ns = groups_ * turn_ns_;
  squared_weights_ = squared_weights_ + weight * weight;
  // Five resets at one place, and more in a long run, whose sums also wander by chance.
  const float squared_limit = 25 + squared_weights_ * 3 / 8;
  std::array<Sum, harmonics>& sums = sums_[resets_++ % sums_.size()];
  bool is_too_far = false;
  for (std::size_t harmonic = 1; harmonic <= harmonics; ++harmonic) {
    if (harmonic % groups_ == 0) continue;  // that is to keep in step with the turns, and meets every group
    const float circles = static_cast<float>(place_ns * harmonic % round_ns) / static_cast<float>(round_ns);
    Sum& sum = sums[harmonic - 1];
    const float x = sum.x = sum.x + weight * sine_of_circles(circles + 0.25F);
    const float y = sum.y = sum.y + weight * sine_of_circles(circles);
    is_too_far = is_too_far || x * x + y * y > squared_limit * static_cast<float>(harmonic);
  }
  return is_too_far;
}

bool AliasWatch::note_reset(std::uint64_t enabled) noexcept {
  const std::uint64_t length = enabled - last_reset_.load(std::memory_order_relaxed);
  // Such as the gaps between regions. They belong with their neighbours.
  if (length < turn_ns_ / 8) return is_delaying_.load(std::memory_order_relaxed);
  last_reset_ = enabled;
  const std::uint64_t since_switch = enabled - last_switch_;
  const bool ends_delay = is_delaying_ && since_switch >= turn_ns_;
  // A delay that was left on for long has come round again.
  if (ends_delay) delays_ += 1 + (since_switch - turn_ns_) / ((groups_ + 1) * turn_ns_);
  const float weight = std::min(1.0F, static_cast<float>(length) / static_cast<float>(turn_ns_));
  const bool is_in_step = adds_up_too_far((enabled - delays_ * turn_ns_) % (groups_ * turn_ns_), weight);
  // The last delay takes a round to come to the front of Linux's queue again.
  const bool begins_delay = is_in_step && !is_delaying_ && since_switch >= groups_ * turn_ns_;
  if (!begins_delay && !ends_delay) return is_delaying_;
  last_switch_ = enabled;
  is_delaying_ = begins_delay;
  if (ends_delay) return false;
  // Or they would stay over the limit, and the delays go on, long after the regions are out of step.
  for (std::array<Sum, harmonics>& sums : sums_) {
    for (Sum& sum : sums) {
      sum.x = 0.9F * sum.x;
      sum.y = 0.9F * sum.y;
    }
  }
  return true;
}

}  // namespace countwise
