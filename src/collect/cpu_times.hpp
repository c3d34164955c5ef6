#pragma once

#include <optional>

namespace countwise {

struct CpuTimes {
  double user_seconds = 0;
  double system_seconds = 0;
};

// Of a running process, its descendants and those that they have waited for, to the nearest 10 ms. Nothing
// where the system does not say.
std::optional<CpuTimes> cpu_times_so_far(int process);

}  // namespace countwise
