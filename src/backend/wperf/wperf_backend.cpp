#include "backend/wperf/wperf_backend.hpp"

#include <algorithm>
#include <utility>

#include "backend/wperf/core_counters.hpp"
#include "core/error.hpp"

namespace countwise::wperf {

void WperfBackend::check_target(const Target& target) {
  const bool is_a_core = target.thread == Target::every_thread && target.cpu != Target::any_cpu;
  if (target.thread != Target::calling_thread && !is_a_core) {
    throw Error(Cause::unsupported,
                "Windows counts by core, so it cannot attach to another thread or process.",
                "Bind that process to a CPU, and count the CPU.");
  }
  if (target.inherit || target.start_on_exec) {
    throw Error(Cause::unsupported, "Windows counts by core, so new threads cannot inherit the counters.",
                "Start an event set in each thread, or count the CPUs that they run on.");
  }
  if (target.cpu != Target::any_cpu) driver_.core_of(target.cpu);
}

// The driver has reserved its counters, so whatever fits on them runs.
bool WperfBackend::runs(const std::vector<Event>& events, const Group& group, const Target& target) {
  check_target(target);
  std::size_t general = 0;
  bool has_cycle_counter = true;
  // An anchor that says nothing of privilege levels ends up with those of the events that do.
  const bool user_mode_only =
      std::all_of(group.members.begin(), group.members.end(),
                  [&](const Member& member) { return filter_of(member.encoding, target) == user_only; });
  for (const Member& member : group.members) {
    const bool is_cycles = event_number(member.encoding, events[member.event].name) == cycles_event;
    if (!is_cycles || !user_mode_only || !std::exchange(has_cycle_counter, false)) ++general;
  }
  return general <= driver_.hardware().free_counters;
}

std::unique_ptr<Counters> WperfBackend::open(const Plan& plan, const Target& target,
                                             Scheduling /*scheduling*/, const OpenOptions& options) {
  check_target(target);
  if (!options.periods.empty()) {
    throw Error(Cause::unsupported,
                "The WindowsPerf driver cannot interrupt a program when a counter overflows.",
                "Sample it with \"countwise record\".");
  }
  return std::make_unique<CoreCounters>(driver_, plan, target);
}

std::vector<std::string> WperfBackend::notes() {
  std::vector<std::string> notes = driver_.notes();
  notes.emplace_back(
      "Windows counts by core, so each value covers the whole core, with whatever else ran there.");
  return notes;
}

}  // namespace countwise::wperf
