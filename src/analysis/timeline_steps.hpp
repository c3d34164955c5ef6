#pragma once

#include <cmath>

#include "analysis/timeline.hpp"

namespace countwise {

// One value over one or more neighbouring intervals.
struct TimelineStep {
  double begin = 0;
  double end = 0;
  double sum = 0;
  double seconds = 0;             // in which it was measured
  Status status = Status::exact;  // the worst of the intervals'

  // A count's is its rate, since steps differ in length. NaN if it was not measured.
  double mean() const { return seconds > 0 ? sum / seconds : NAN; }
};

struct SteppedValue {
  const ValueDefinition* definition = nullptr;
  std::vector<TimelineStep> steps{};
};

// Each value of the whole, averaged into steps that last at least so many seconds.
std::vector<SteppedValue> in_steps_of(const Timeline& timeline, double least_seconds);

}  // namespace countwise
