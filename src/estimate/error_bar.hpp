#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimate/value.hpp"

namespace countwise {

// The error bar of one estimate, from how its operands' rates differ between neighbouring laps: the time
// that an event was off the counters is taken to differ as much from the time that it was on.
class ErrorBar {
 public:
  explicit ErrorBar(std::size_t operands);

  void add_lap(std::span<const Reading> operands, double busy_time);
  // Of another target, whose errors have nothing to do with this one's.
  void add(const ErrorBar& other);

  // Half the width of the 95% interval around a value of the whole run. Nothing if there were too few laps.
  std::optional<double> error_of(const ValueDefinition& definition, const Value& value) const;

 private:
  double scale() const { return compared_time_ > 0 ? time_ / compared_time_ : 1; }
  double degrees_of_freedom() const;

  std::size_t operands_;
  std::vector<double> last_rates_;
  double last_time_ = 0;
  std::vector<double> products_;  // of the differences of each pair of operands
  std::vector<double> fourth_powers_;
  std::size_t differences_ = 0;
  double time_ = 0;
  double compared_time_ = 0;
};

}  // namespace countwise
