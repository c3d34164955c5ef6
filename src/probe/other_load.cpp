#include "probe/other_load.hpp"

#include <ctime>
#include <sstream>

#include "core/files.hpp"

namespace countwise {
namespace {

std::optional<double> seconds_of_others() {
  constexpr double ticks_per_second = 100;
  std::istringstream fields(read_system_file("/proc/stat").value_or(""));
  std::string label;
  double user = 0, nice = 0, system = 0, idle = 0, waiting = 0, interrupts = 0, soft_interrupts = 0,
         stolen = 0;
  if (!(fields >> label >> user >> nice >> system >> idle >> waiting >> interrupts >> soft_interrupts >>
        stolen))
    return std::nullopt;
  return (user + nice + system + interrupts + soft_interrupts + stolen) / ticks_per_second -
         static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

}  // namespace

OtherLoad::OtherLoad() : seconds_at_start_(seconds_of_others()) {}

std::optional<double> OtherLoad::cpus() const {
  const std::optional<double> seconds = seconds_of_others();
  if (!seconds || !seconds_at_start_) return std::nullopt;
  return (*seconds - *seconds_at_start_) /
         std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

std::optional<double> thread_cpu_seconds() {
#ifdef __linux__
  timespec time{};
  if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0)
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
#endif
  return std::nullopt;
}

}  // namespace countwise
