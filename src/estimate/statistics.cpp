#include "estimate/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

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

Scatter pooled_scatter(std::span<const double> one, std::span<const double> other, double least) {
  const Series first = series_of(one), second = series_of(other);
  if (first.size == 0 || second.size == 0 || first.size + second.size == 2) return {};
  const std::size_t freedom = first.size + second.size - 2;
  const double variance = std::max((first.squares + second.squares) / static_cast<double>(freedom), least);
  return {variance / static_cast<double>(first.size) + variance / static_cast<double>(second.size), freedom};
}

Scatter unpooled_scatter(std::span<const double> one, std::span<const double> other, double least) {
  double variance = 0, weights = 0;
  for (const Series& side : {series_of(one), series_of(other)}) {
    if (side.size < 2) return pooled_scatter(one, other, least);
    const auto size = static_cast<double>(side.size);
    const double of_mean = std::max(side.squares / (size - 1), least) / size;
    variance += of_mean;
    weights += of_mean * of_mean / (size - 1);
  }
  if (!(weights > 0) || !std::isfinite(weights)) return pooled_scatter(one, other, least);
  return {variance, static_cast<std::size_t>(std::lround(variance * variance / weights))};
}

Scatter paired_scatter(std::span<const double> one, std::span<const double> other, double least) {
  if (one.size() != other.size() || one.size() < 2) return unpooled_scatter(one, other, least);
  std::vector<double> differences(one.size());
  std::ranges::transform(other, one, differences.begin(), std::minus());
  const auto size = static_cast<double>(one.size());
  return {std::max(series_of(differences).squares / (size - 1), 2 * least) / size, one.size() - 1};
}

double Series::error() const {
  return t_limit(0.05, size - 1) * std::sqrt(squares / static_cast<double>(size * (size - 1)));
}

}  // namespace countwise
