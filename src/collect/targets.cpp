#include "collect/targets.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/shell.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"
#include "machine/cpu_list.hpp"
#include "machine/topology.hpp"
#include "pmu/rules.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

Target cpu_target(const RunOptions& options, int cpu) {
  return {.thread = Target::every_thread, .cpu = cpu, .modes = options.modes()};
}

Location subtotal_of(const Cpu& cpu, Per per) {
  const auto at = [&](Location::Kind kind, int number) {
    return Location{.kind = kind, .number = number, .package = cpu.package, .cpus = 1};
  };
  switch (per) {
    case Per::cpu:
      return at(Location::Kind::cpu, cpu.number);
    case Per::core:
      return at(Location::Kind::core, cpu.core);
    case Per::package:
      return at(Location::Kind::package, cpu.package);
    case Per::node:
      return at(Location::Kind::node, cpu.numa_node);
    case Per::kind:
      return {.kind = Location::Kind::core_kind, .name = cpu.pmu.empty() ? "unknown" : cpu.pmu, .cpus = 1};
    default:
      return {};
  }
}

// Which core, package or node a CPU is in.
int place_of(const Cpu& cpu, Scope scope) {
  return scope == Scope::core ? cpu.core : scope == Scope::node ? cpu.numa_node : cpu.package;
}

// Which of the `chosen` CPUs counts something that is not each CPU's own, such as an instance of a memory
// controller's PMU. Nothing if that serves none of them.
std::optional<int> reader_of(const Encoding& encoding, const std::vector<Cpu>& all,
                             const std::vector<Cpu>& chosen) {
  const auto usual = std::ranges::find(all, encoding.cpu, &Cpu::number);
  const bool is_for_chip = encoding.is_shared() && (usual == all.end() || usual->package != encoding.package);
  if (!is_for_chip && std::ranges::count(chosen, encoding.cpu, &Cpu::number) > 0) return encoding.cpu;
  if (!encoding.is_shared()) return chosen.front().number;
  const auto neighbour = std::ranges::find_if(chosen, [&](const Cpu& cpu) {
    return is_for_chip ? cpu.package == encoding.package
                       : place_of(cpu, encoding.scope) == place_of(*usual, encoding.scope);
  });
  if (neighbour != chosen.end()) return neighbour->number;
  // A partition's packages need not be the machine's.
  return encoding.scope == Scope::node ? std::optional(chosen.front().number) : std::nullopt;
}

// A trial may need the caller to stand in for the CPU.
void on_cpu_if_possible(const Session& session, int cpu, const std::function<void()>& work) {
  const bool is_worth_it = session.machine().is_host && session.backend().capabilities().shares_counters &&
                           !session.machine().core_pmus.empty();
  if (!is_worth_it || !run_on_cpu(cpu, work)) work();
}

// Such an event must be counted once, and not once for every CPU.
void add_cpus(Aggregate& aggregate, const Session& session, const Request& request,
              const RunOptions& options) {
  const std::vector<Cpu> cpus = chosen_cpus(session.machine(), options);
  const std::vector<Cpu> all = cpus_of(session.machine());
  const int cgroup = options.cgroup.empty() ? -1 : open_cgroup(options.cgroup);
  for (const Cpu& cpu : cpus) {
    Target target = cpu_target(options, cpu.number);
    target.cgroup = cgroup;
    session.backend().check_target(target);
    const auto is_counted_here = [&](const Encoding& encoding) {
      return (encoding.cpu < 0 && !encoding.is_shared()) || reader_of(encoding, all, cpus) == cpu.number;
    };
    on_cpu_if_possible(session, cpu.number, [&] {
      aggregate.add({session, narrowed(whole_of(request), is_counted_here), target},
                    subtotal_of(cpu, options.per));
    });
  }
  session.backend().begin_batch();
  for (TargetCount& target_count : aggregate.target_counts()) target_count.start();
  session.backend().end_batch();
}

// Each package's shared PMUs, with the clock that their rates need.
std::vector<std::pair<int, TargetCount>> plan_packages(const Session& session, const Request& request) {
  std::set<int> packages;
  for (const Quantity& quantity : request.quantities) {
    for (const Event& event : quantity.operands) {
      for (const EventPart& part : event.parts) packages.insert(part.alternatives.front().package);
    }
  }
  packages.erase(-1);
  std::vector<std::pair<int, TargetCount>> counts;
  for (const int package : packages) {
    const Subrequest own = narrowed(whole_of(request), [&](const Encoding& encoding) {
      return encoding.package == package || (encoding.type == duration_type && encoding.config == wall_time);
    });
    counts.emplace_back(
        package,
        TargetCount(session, own, {.thread = Target::every_thread, .cpu = thread_binding().front()}));
  }
  return counts;
}

// The threads that a thread starts from now on count toward it.
void add_threads(Aggregate& aggregate, const Session& session, const Subrequest& subrequest,
                 const RunOptions& options) {
  std::map<int, std::string> threads;
  for (const int wanted : options.threads) {
    for (const auto& [thread, name] : threads_of(wanted)) {
      if (thread == wanted) threads.emplace(thread, name);
    }
  }
  for (const int process : options.processes) {
    for (const auto& [thread, name] : threads_of(process)) threads.emplace(thread, name);
  }
  // All are planned before any is started, so that they cover the same time.
  std::vector<std::pair<int, TargetCount>> planned;
  planned.reserve(threads.size());
  const auto target_of = [&](int thread) {
    return Target{
        .thread = thread, .inherit = session.backend().capabilities().inherit, .modes = options.modes()};
  };
  for (const auto& [thread, name] : threads)
    planned.emplace_back(thread, TargetCount(session, subrequest, target_of(thread)));
  for (auto& [thread, target_count] : planned) {
    try {
      session.backend().check_target(target_of(thread));
      target_count.start();
    } catch (const Error& error) {
      const bool has_ended = error.cause() == Cause::bad_request;
      if (has_ended && (!aggregate.target_counts().empty() || thread != planned.back().first)) continue;
      throw;
    }
    const Location own{.kind = Location::Kind::thread, .number = thread, .name = threads[thread]};
    aggregate.add(std::move(target_count), options.per == Per::thread ? own : Location());
  }
}

// "2 of 6", or "" if there is nothing to tell. A CPU that no table knows has no known number of counters.
std::string free_share(const Session& session, const Pmu& pmu, const Target& target, bool are_short) {
  if (pmu.model.empty()) return {};
  const std::unique_ptr<Rules> rules = rules_for(session.machine(), pmu);
  int held = 0;
  try {
    held = std::popcount(find_held_counters(session.backend(), session.machine(), pmu, target));
  } catch (const Error&) {
    // The readings give the cause, if any of them needs a counter.
    return {};
  }
  const int all = static_cast<int>(rules->counters().size());
  return held <= (are_short ? 0 : std::popcount(rules->held())) ? "" : formatted("{} of {}", all - held, all);
}

}  // namespace

std::vector<Cpu> chosen_cpus(const Machine& machine, const RunOptions& options) {
  std::vector<Cpu> cpus = cpus_of(machine);
  for (const int number : options.cpus) {
    if (std::any_of(cpus.begin(), cpus.end(), [&](const Cpu& cpu) { return cpu.number == number; })) continue;
    throw Error(Cause::bad_request, formatted("There is no CPU {} online.", number),
                "\"countwise topology\" shows the CPUs.");
  }
  std::erase_if(cpus, [&](const Cpu& cpu) {
    return !options.cpus.empty() && !std::binary_search(options.cpus.begin(), options.cpus.end(), cpu.number);
  });
  return cpus;
}

void count_by_core(RunOptions& options, const Machine& machine, std::vector<std::string>& notes) {
  if (options.spread) {
    throw Error(Cause::unsupported,
                "--spread needs many processes to count at once, and Windows lets only one.",
                "Leave it out, or use --passes.");
  }
  if (options.place) {
    throw Error(Cause::unsupported,
                "--place has nothing to choose by: on Windows every CPU has the same free counters.",
                "Leave it out, or name a CPU with -C.");
  }
  if (options.command.empty() || options.all_cpus || options.is_attached()) return;
  if (options.cpus.empty()) options.cpus = {cpu_for_command(machine)};
  chosen_cpus(machine, options);
  notes.push_back(formatted("The command was bound to CPU {}.", cpu_list_text(options.cpus)));
}

int cpu_for_command(const Machine& machine) {
  constexpr int first_group = 64;
  std::optional<int> chosen;
  for (const Cpu& cpu : cpus_of(machine)) {
    if (cpu.allowed && (!chosen || cpu.number < first_group)) chosen = cpu.number;
  }
  return chosen.value_or(0);
}

Target command_target(const RunOptions& options, int thread) {
  if (!options.cpus.empty()) return cpu_target(options, options.cpus.front());
  return {.thread = thread, .inherit = true, .start_on_exec = !options.delay, .modes = options.modes()};
}

void start_targets(Aggregate& aggregate, const Session& session, const Request& request,
                   const Subrequest& subrequest, const RunOptions& options, int command_thread,
                   bool reads_shared_pmus) {
  if (options.counts_cpus()) return add_cpus(aggregate, session, request, options);
  std::vector<std::pair<int, TargetCount>> packages;
  if (reads_shared_pmus) packages = plan_packages(session, request);
  const Subrequest own = narrowed(subrequest, [](const Encoding& encoding) { return !encoding.is_shared(); });
  if (options.is_attached()) {
    add_threads(aggregate, session, own, options);
  } else {
    const Target target = command_target(options, command_thread);
    session.backend().check_target(target);
    aggregate.add({session, own, target});
    aggregate.target_counts().back().start();
  }
  for (auto& [package, target_count] : packages) {
    target_count.start();
    const Location own{.kind = Location::Kind::package, .number = package, .package = package, .cpus = 1};
    aggregate.add(std::move(target_count), options.per == Per::package ? own : Location());
  }
}

std::string command_text(const RunOptions& options) {
  return shell_command(options.command);
}

std::string subject_of(const RunOptions& options) {
  std::vector<std::string> words;
  if (!options.processes.empty()) words = {"process", cpu_list_text(options.processes)};
  if (!options.threads.empty()) words = {"thread", cpu_list_text(options.threads)};
  if (options.counts_cpus())
    words = {options.cpus.empty() ? "every CPU" : "CPU " + cpu_list_text(options.cpus)};
  if (!options.cgroup.empty()) words.push_back("in cgroup " + options.cgroup);
  if (!words.empty() && !options.command.empty()) words.emplace_back("during");
  if (!options.command.empty()) words.push_back(command_text(options));
  return joined(words, " ");
}

std::string free_counters_note(const Session& session, const RunOptions& options, bool are_short) {
  std::vector<std::string> places;
  if (options.counts_cpus()) {
    std::map<std::string, std::vector<int>> cpus_with;
    for (const Cpu& cpu : chosen_cpus(session.machine(), options)) {
      const Pmu* const pmu = find_core_pmu(session.machine(), cpu.pmu);
      if (pmu == nullptr) continue;
      on_cpu_if_possible(session, cpu.number, [&] {
        cpus_with[free_share(session, *pmu, cpu_target(options, cpu.number), are_short)].push_back(
            cpu.number);
      });
    }
    cpus_with.erase("");
    for (const auto& [share, cpus] : cpus_with) {
      places.push_back(formatted("{} counters are free on CPU {}", share, cpu_list_text(cpus)));
    }
  } else {
    for (const Pmu& pmu : session.machine().core_pmus) {
      const std::string share = free_share(session, pmu, {}, are_short);
      const std::string where = session.machine().core_pmus.size() > 1 ? " on " + pmu.name : "";
      if (!share.empty()) places.push_back(formatted("{} counters are free{}", share, where));
    }
  }
  return places.empty() ? "" : listed(places) + "; others hold the rest.";
}

}  // namespace countwise
