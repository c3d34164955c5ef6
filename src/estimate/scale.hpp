#pragma once

#include "estimate/work.hpp"

// The only place where a count is scaled.
namespace countwise {

inline double share_of(const Work& seen, const Work& all, WorkUnit unit) noexcept {
  return seen.*unit / all.*unit;
}

// From a count during the work that was `seen` to one for `all` of it, at the same rate.
inline double scale_up(double count, double seen, double all) noexcept {
  return count * all / seen;
}

inline double scale_up(double count, const Work& seen, const Work& all, WorkUnit unit) noexcept {
  return scale_up(count, seen.*unit, all.*unit);
}

// `work`, in which the time that lacks anchors is taken to have run at the mean speed of `whole`.
inline Work anchored_throughout(Work work, const Work& whole) noexcept {
  if (whole.anchored <= 0) return work;
  work.instructions += scale_up(whole.instructions, whole.anchored, work.nanoseconds - work.anchored);
  work.cycles += scale_up(whole.cycles, whole.anchored, work.nanoseconds - work.anchored);
  work.anchored = work.nanoseconds;
  return work;
}

// One event, added up over those pieces of a run that counted it.
struct PartialSum {
  double count = 0;
  Work counted;
  Work covered;  // `counted`, less the time off the counters

  void add(double more, double coverage, const Work& work) noexcept {
    count += more;
    counted.add(work);
    covered.add(work, coverage);
  }
};

}  // namespace countwise
