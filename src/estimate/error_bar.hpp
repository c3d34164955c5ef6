#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimate/value.hpp"
#include "estimate/work.hpp"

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

// The error bar of a total for which only some of the workers counted each operand, from how those workers
// differ: the others are taken to differ as much. Its size does not grow with their number.
class SpreadErrorBar {
 public:
  void add(const Value& value, const Work& work);

  // Half the width of the 95% interval around `total`, which was scaled up to `workers` by their instructions
  // or else by their number. Nothing if an operand was counted by only one.
  std::optional<double> error_of(const ValueDefinition& definition, const Value& total, double workers,
                                 bool by_instructions) const;

 private:
  // Sums over the workers that counted both of two operands.
  struct Moments {
    double workers = 0, first = 0, products = 0;
    double work = 0, work_squares = 0, first_by_work = 0;
  };

  std::size_t operands_ = 0;
  std::vector<Moments> pairs_;
};

}  // namespace countwise
