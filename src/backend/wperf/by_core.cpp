#include "backend/wperf/by_core.hpp"

#include <algorithm>
#include <utility>

#include "backend/wperf/layout.hpp"
#include "core/format.hpp"

namespace countwise::wperf {

void check_core_target(System& system, const Target& target) {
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
  if (target.cpu != Target::any_cpu) core_of(system, target.cpu);
}

// The driver numbers the cores without gaps, across processor groups.
int core_of(System& system, int cpu) {
  const std::vector<int> cpus = system.cpus();
  const auto found = std::find(cpus.begin(), cpus.end(), cpu);
  if (found == cpus.end()) {
    throw Error(Cause::bad_request, formatted("This machine has no CPU {}.", cpu),
                "\"countwise topology\" shows its CPUs.");
  }
  if (found - cpus.begin() >= max_cores) {
    throw Error(Cause::unsupported, formatted("The WindowsPerf driver cannot reach CPU {}.", cpu),
                formatted("Use one of the first {} CPUs.", max_cores));
  }
  return static_cast<int>(found - cpus.begin());
}

void refuse_overflow(const OpenOptions& options) {
  if (options.periods.empty()) return;
  throw Error(Cause::unsupported,
              "The WindowsPerf driver cannot interrupt a program when a counter overflows.",
              "Sample it with \"countwise record\".");
}

std::size_t counters_needed(const std::vector<Event>& events, const Group& group, const Target& target) {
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
  return general;
}

std::vector<std::string> free_counters_notes(unsigned free, unsigned all) {
  if (free >= all) return {};
  return {formatted("Only {} of the {} counters {} free; other profilers hold the rest.", free, all,
                    free == 1 ? "is" : "are")};
}

std::vector<int> candidate_cpus(System& system, const Target& target) {
  if (target.cpu != Target::any_cpu) return {target.cpu};
  std::vector<int> cpus = system.thread_binding();
  const std::vector<int> all = system.cpus();
  if (all.size() > max_cores && cpus.front() < all[max_cores])
    std::erase_if(cpus, [&](int cpu) { return cpu >= all[max_cores]; });
  // Where it already is, if possible, so that its caches stay warm.
  std::rotate(cpus.begin(), std::find(cpus.begin(), cpus.end(), system.current_cpu()), cpus.end());
  return cpus;
}

Error no_free_core() {
  return {Cause::counters_taken,
          "Windows counts one event set on a core, and this process already counts on every core that "
          "this set may use.",
          "Put the events in one set, or count no more threads at a time than there are cores."};
}

Error no_free_counter_error() {
  return {Cause::counters_taken, "No hardware counter is free: other profilers hold them all.",
          "Stop them. \"xperf -pmcsessions\" lists the tracing sessions that hold counters."};
}

CoreBinding::CoreBinding(System& system, const Target& target, int cpu) : system_(system) {
  if (target.thread != Target::calling_thread) return;
  earlier_ = system.thread_binding();
  thread_ = system.thread_id();
  if (system.bind_thread({cpu})) return;
  throw Error(Cause::system,
              formatted("The thread cannot be bound to CPU {}, and Windows counts only by core.", cpu),
              "Choose a CPU within the process's affinity.");
}

CoreBinding::~CoreBinding() {
  if (!earlier_.empty() && system_.thread_id() == thread_) system_.bind_thread(earlier_);
}

}  // namespace countwise::wperf
