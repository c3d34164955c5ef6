#pragma once

#include "backend/perf/kernel.hpp"
#include "machine/sensors.hpp"

namespace countwise::perf {

// Counts microjoules from a sensor's file. It has to be read often, and unlike a counter it allocates.
class SensorReader {
 public:
  SensorReader(Kernel& kernel, Sensor sensor) : kernel_(kernel), sensor_(std::move(sensor)) {}

  void enable() noexcept;
  void disable() noexcept;
  void read(Tally& tally) noexcept;

 private:
  void take_sample(bool adds) noexcept;

  Kernel& kernel_;
  Sensor sensor_;
  bool is_enabled_ = false;
  bool has_failed_ = false;
  std::uint64_t last_value_ = 0;
  std::uint64_t last_time_ = 0;
  std::uint64_t enabled_ = 0;
  std::uint64_t microjoules_ = 0;
};

}  // namespace countwise::perf
