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

// The distance from 0 that Student's t passes, one way or the other, with this chance.
double t_limit(double chance, std::size_t freedom);

}  // namespace countwise
