#include "backend/perf/sensor_reader.hpp"

#include <cmath>
#include <utility>

#include "core/text.hpp"

namespace countwise::perf {

void SensorReader::enable() noexcept {
  if (!std::exchange(is_enabled_, true)) take_sample(false);
}

void SensorReader::disable() noexcept {
  if (std::exchange(is_enabled_, false)) take_sample(true);
}

void SensorReader::take_sample(bool adds) noexcept {
  constexpr double most_watts = 2000;
  std::optional<std::uint64_t> value;
  try {
    value = parse_unsigned(kernel_.read_setting(sensor_.path).value_or(""));
  } catch (const std::exception&) {
    value.reset();
  }
  has_failed_ = has_failed_ || !value;
  if (!value) return;
  const std::uint64_t now = kernel_.nanoseconds();
  const std::uint64_t elapsed = now - std::exchange(last_time_, now);
  const std::uint64_t earlier = std::exchange(last_value_, *value);
  if (!adds) return;
  enabled_ += elapsed;
  const double seconds = static_cast<double>(elapsed) / 1e9;
  if (sensor_.is_power) {
    microjoules_ += std::llround(static_cast<double>(earlier + *value) / 2 * seconds);
    return;
  }
  // It was reset, or the reader was stopped for so long that it may have wrapped twice.
  has_failed_ =
      has_failed_ || (sensor_.range == 0 ? *value < earlier
                                         : seconds * most_watts * 1e6 > static_cast<double>(sensor_.range));
  const std::uint64_t used = *value >= earlier ? *value - earlier : *value + sensor_.range - earlier;
  // A step back that no wrap explains. The sensor itself may be a second behind.
  has_failed_ = has_failed_ || (*value<earlier&& static_cast<double>(used)>(seconds + 1) * most_watts * 1e6);
  microjoules_ += used;
}

void SensorReader::read(Tally& tally) noexcept {
  static constexpr Reason polled = Reason::polled;
  if (is_enabled_) take_sample(true);
  tally = {.state = has_failed_ ? GroupState::unreadable : GroupState::counting,
           .enabled = enabled_,
           .running = enabled_,
           .counts = &microjoules_,
           .flaws = sensor_.is_power ? &polled : nullptr};
}

}  // namespace countwise::perf
