#pragma once

#include <span>

#include "analysis/study.hpp"

// Where a difference in elapsed time came from.
namespace countwise {

// Seconds of a mean run.
struct TimePart {
  std::string name;
  double before = 0, after = 0;
  std::optional<double> error{};  // of their difference: half its 95% interval, if there are repeats
  bool is_rest = false;           // it is no one thing, but what the named parts leave of the time
  std::optional<int> rank{};      // that does it alone

  double difference() const { return after - before; }
};

// One way to divide the time. On each side the parts add up to the elapsed time, so their differences add up
// to the whole change. Regions and functions are those of each rank's leading thread, in a mean over the
// ranks, but for work that one rank does alone.
struct Breakdown {
  enum class Kind { activity, region, mpi_site, openmp_region, function };

  Kind kind = Kind::activity;
  std::vector<TimePart> parts;  // the largest difference first, and the rest last
};

// "region", "MPI site".
std::string_view noun_of(Breakdown::Kind kind);

// Those that both sides have the measurements for. Runs with a flaw are left out. The times of `before` are
// multiplied by `factor`.
std::vector<Breakdown> breakdowns_of(const Study& before, const Study& after, double factor = 1);

// Of the timed runs that have no flaw.
std::vector<double> elapsed_times_of(const Study& study);

}  // namespace countwise
