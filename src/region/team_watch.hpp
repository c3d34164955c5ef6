#pragma once

#include <optional>

#include "estimate/value.hpp"

namespace countwise {

// A region counts only the thread that marks it. Around an OpenMP block that is not the whole, and this finds
// out: it compares the process's CPU time with the thread's, in the calls that are long enough to pay for
// that.
class TeamWatch {
 public:
  // `calls` and `nanoseconds` are the region's so far.
  void begin(std::uint64_t calls, double nanoseconds) noexcept;
  void end() noexcept;
  void add(const TeamWatch& other) noexcept;

  // Makes the values partial if other threads worked in the region.
  void mark(Values& values) const;

 private:
  struct CpuTimes {
    double own = 0, all = 0;
  };
  static CpuTimes cpu_times() noexcept;

  std::optional<CpuTimes> began_;
  CpuTimes used_;
};

}  // namespace countwise
