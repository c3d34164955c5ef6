#include "estimate/line_fit.hpp"

#include <cmath>

#include "estimate/statistics.hpp"

namespace countwise {

LineFit::LineFit(std::span<const Point> points) : size_(points.size()) {
  for (const auto& [x, y] : points) {
    weights_ += 1 / (y * y);
    mean_ = {mean_.x + x / (y * y), mean_.y + 1 / y};
  }
  mean_ = {mean_.x / weights_, mean_.y / weights_};
  for (const auto& [x, y] : points) {
    squares_ += std::pow((x - mean_.x) / y, 2);
    slope_ += (x - mean_.x) * (y - mean_.y) / (y * y);
  }
  slope_ /= squares_;
  for (const auto& [x, y] : points) misfit_ += std::pow((y - at(x)) / y, 2);
}

std::optional<double> LineFit::error_at(double x) const {
  if (size_ < 3) return std::nullopt;
  const double variance = misfit_ / static_cast<double>(size_ - 2);
  return t_limit(0.05, size_ - 2) *
         std::sqrt(variance * (std::pow(at(x), 2) + 1 / weights_ + std::pow(x - mean_.x, 2) / squares_));
}

}  // namespace countwise
