#pragma once

#include <optional>
#include <span>

namespace countwise {

// A straight line through points whose errors are in proportion to their heights, as those of times are.
class LineFit {
 public:
  struct Point {
    double x = 0, y = 0;
  };

  // The heights must be above 0, and not all the points at one place.
  explicit LineFit(std::span<const Point> points);

  double intercept() const { return mean_.y - slope_ * mean_.x; }
  double slope() const { return slope_; }
  double at(double x) const { return intercept() + slope_ * x; }
  // Half the width of the 95% interval for one more point there, if the line is the truth. It takes three
  // points.
  std::optional<double> error_at(double x) const;

 private:
  Point mean_;
  double slope_ = 0;
  double weights_ = 0, squares_ = 0;  // the latter of the distances from the mean place
  double misfit_ = 0;
  std::size_t size_;
};

}  // namespace countwise
