#include "analysis/timeline_steps.hpp"

#include <algorithm>

namespace countwise {

std::vector<SteppedValue> in_steps_of(const Timeline& timeline, double least_seconds) {
  std::vector<SteppedValue> all;
  double begin = 0;
  timeline([&](const Interval& interval) {
    const NamedValues& values = interval.parts.front().values;
    for (std::size_t index = 0; index < values.size(); ++index) {
      const auto& [definition, value, range, own] = values[index];
      if (index == all.size()) all.push_back({.definition = definition});
      if (all[index].definition->name != definition->name) continue;
      std::vector<TimelineStep>& steps = all[index].steps;
      if (steps.empty() || steps.back().end - steps.back().begin >= least_seconds)
        steps.push_back({.begin = begin});
      TimelineStep& step = steps.back();
      step.end = interval.end;
      step.status = std::max(step.status, value.status);
      if (value.status == Status::not_measured) continue;
      step.sum += value.value * (definition->is_count ? 1 : interval.end - begin);
      step.seconds += interval.end - begin;
    }
    begin = interval.end;
  });
  return all;
}

}  // namespace countwise
