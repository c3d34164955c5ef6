#include "estimate/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace countwise {
namespace {

// The chance that t lies within sqrt(freedom) * tan(angle) of 0. For whole degrees of freedom the series
// ends.
double chance_within(double angle, std::size_t freedom) {
  const bool is_odd = freedom % 2 == 1;
  double term = is_odd ? std::cos(angle) : 1;
  double sum = 0;
  for (std::size_t step = is_odd ? 3 : 2; step <= freedom; step += 2) {
    sum += term;
    term *= std::pow(std::cos(angle), 2) * static_cast<double>(step - 1) / static_cast<double>(step);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double t_limit(double chance, std::size_t freedom) {
  // Beyond this it is as good as the normal distribution.
  freedom = std::clamp<std::size_t>(freedom, 1, 200);
  double low = 0, high = std::numbers::pi / 2;
  for (int halvings = 0; halvings < 50; ++halvings) {
    const double middle = (low + high) / 2;
    (1 - chance_within(middle, freedom) > chance ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(high);
}

Series series_of(std::span<const double> numbers) {
  Series series;
  for (const double number : numbers) {
    if (std::isnan(number)) continue;
    const double distance = number - series.mean;
    series.mean += distance / static_cast<double>(++series.size);
    series.squares += distance * (number - series.mean);
  }
  return series;
}

double Series::error() const {
  return t_limit(0.05, size - 1) * std::sqrt(squares / static_cast<double>(size * (size - 1)));
}

}  // namespace countwise
