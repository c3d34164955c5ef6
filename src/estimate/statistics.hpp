#pragma once

#include <cstddef>
#include <span>

// What repeated runs tell.
namespace countwise {

struct Series {
  std::size_t size = 0;
  double mean = 0;
  double squares = 0;  // the sum of the squared distances from the mean

  // Half the width of the mean's 95% interval. Only with a size of 2 or more.
  double error() const;
};

// Of those that are not NaN.
Series series_of(std::span<const double> numbers);

// How uncertain the difference of two means is.
struct Scatter {
  double variance = 0;
  std::size_t freedom = 0;  // 0 if the runs are too few to tell
};
// With both sides taken to vary alike, as they do if nothing changed. One run's variance is `least` or more.
Scatter pooled_scatter(std::span<const double> one, std::span<const double> other, double least = 0);
// Welch's, in which each side has a variance of its own.
Scatter unpooled_scatter(std::span<const double> one, std::span<const double> other, double least = 0);
// Of runs that were made in pairs, so that what both had in common cancels.
Scatter paired_scatter(std::span<const double> one, std::span<const double> other, double least = 0);

// The distance from 0 that Student's t passes, one way or the other, with this chance.
double t_limit(double chance, std::size_t freedom);

}  // namespace countwise
