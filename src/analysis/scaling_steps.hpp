#pragma once

#include "analysis/scaling.hpp"

// The steps of scaling_of(), each of which needs the sizes with their speed-ups.
namespace countwise {

// The mean over a size's runs. Nothing if one of them lacks it.
std::optional<double> mean_over(const ScalingSize& size,
                                const std::function<std::optional<double>(const Report&)>& number_in);
// Without those that waiting threads spin through, or else nothing.
std::optional<double> useful_instructions_in(const Report& run);

void add_readings(Scaling& scaling);
void add_extrapolation(Scaling& scaling, std::vector<double> workers);
void add_findings(Scaling& scaling);

}  // namespace countwise
