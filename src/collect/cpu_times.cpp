#include "collect/cpu_times.hpp"

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

std::optional<CpuTimes> cpu_times_so_far(int process) {
  // After the name, which may have spaces, come the state and ten more, then utime, stime, cutime and cstime.
  constexpr std::size_t first_time = 12;
  constexpr double ticks_per_second = 100;
  const std::string text = read_system_file(formatted("/proc/{}/stat", process)).value_or("");
  const std::vector<std::string_view> fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() < first_time + 4) return std::nullopt;
  const auto seconds = [&](std::size_t field) {
    return static_cast<double>(parse_unsigned(fields[first_time + field]).value_or(0)) / ticks_per_second;
  };
  CpuTimes times{.user_seconds = seconds(0) + seconds(2), .system_seconds = seconds(1) + seconds(3)};
  for (const std::string& thread : list_folder(formatted("/proc/{}/task", process))) {
    const std::string children =
        read_system_file(formatted("/proc/{}/task/{}/children", process, thread)).value_or("");
    for (const std::string_view child : split(children, ' ')) {
      const std::optional<std::uint64_t> number = parse_unsigned(child);
      const CpuTimes own =
          number ? cpu_times_so_far(static_cast<int>(*number)).value_or(CpuTimes()) : CpuTimes();
      times.user_seconds += own.user_seconds;
      times.system_seconds += own.system_seconds;
    }
  }
  return times;
}

}  // namespace countwise
