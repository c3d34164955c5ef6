#include "run/targets.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "core/error.hpp"
#include "core/format.hpp"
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

Subtotal subtotal_of(const Cpu& cpu, Per per) {
  switch (per) {
    case Per::cpu:
      return {formatted("cpu {}", cpu.number), cpu.package, {}};
    case Per::core:
      return {formatted("core {}", cpu.core), cpu.package, {}};
    case Per::package:
      return {formatted("package {}", cpu.package), cpu.package, {}};
    case Per::kind:
      return {formatted("kind {}", cpu.pmu.empty() ? "unknown" : cpu.pmu), {}, {}};
    default:
      return {};
  }
}

// Which core, package or node a CPU is in.
int place_of(const Cpu& cpu, Scope scope) {
  return scope == Scope::core ? cpu.core : scope == Scope::node ? cpu.numa_node : cpu.package;
}

// Those of `chosen` that read an event which is not each CPU's own, such as a memory controller's: one for
// each instance of its PMU that serves any of them. Nothing for the other events.
std::optional<std::set<int>> readers_of(const Event& event, const Machine& machine,
                                        const std::vector<Cpu>& chosen) {
  const Encoding& encoding = event.best();
  const auto is_chosen = [&](int number) { return std::ranges::count(chosen, number, &Cpu::number) > 0; };
  if (encoding.cpu >= 0) return {{is_chosen(encoding.cpu) ? encoding.cpu : chosen.front().number}};
  if (encoding.scope == Scope::thread) return std::nullopt;
  const std::vector<int> usual = find_pmu(machine, encoding.pmu).value_or(Pmu()).cpus;
  std::set<int> readers;
  for (const Cpu& reader : cpus_of(machine)) {
    if (std::ranges::count(usual, reader.number) == 0) continue;
    // Linux passes the event on from any CPU that the instance serves to its usual reader.
    const auto neighbour = std::ranges::find(chosen, place_of(reader, encoding.scope),
                                             [&](const Cpu& cpu) { return place_of(cpu, encoding.scope); });
    if (neighbour != chosen.end())
      readers.insert(is_chosen(reader.number) ? reader.number : neighbour->number);
  }
  if (readers.empty()) readers.insert(chosen.front().number);
  return readers;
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
  std::vector<std::vector<std::optional<std::set<int>>>> readers;
  for (const Quantity& quantity : request.quantities) {
    readers.emplace_back();
    for (const Event& event : quantity.operands)
      readers.back().push_back(readers_of(event, session.machine(), cpus));
  }
  for (const Cpu& cpu : cpus) {
    const Target target = cpu_target(options, cpu.number);
    session.backend().check_target(target);
    const auto is_counted_here = [&](std::size_t quantity, std::size_t operand) {
      const std::optional<std::set<int>>& those = readers[quantity][operand];
      return !those || those->contains(cpu.number);
    };
    on_cpu_if_possible(session, cpu.number, [&] {
      aggregate.add({session, subrequest_where(request, is_counted_here), target},
                    subtotal_of(cpu, options.per));
    });
  }
  session.backend().begin_batch();
  for (TargetCount& target_count : aggregate.target_counts()) target_count.start();
  session.backend().end_batch();
}

// The threads that a thread starts from now on count toward it.
void add_threads(Aggregate& aggregate, const Session& session, const Subrequest& part,
                 const RunOptions& options) {
  std::map<int, std::string> threads;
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
    planned.emplace_back(thread, TargetCount(session, part, target_of(thread)));
  for (auto& [thread, target_count] : planned) {
    try {
      session.backend().check_target(target_of(thread));
      target_count.start();
    } catch (const Error& error) {
      const bool has_ended = error.cause() == Cause::bad_request;
      if (has_ended && (!aggregate.target_counts().empty() || thread != planned.back().first)) continue;
      throw;
    }
    const std::string name =
        options.per == Per::thread ? formatted("thread {} {}", thread, threads[thread]) : "";
    aggregate.add(std::move(target_count), {name, {}, {}});
  }
}

std::string shell_word(const std::string& word) {
  const bool is_plain = !word.empty() && word.find_first_of(" \t\n;&|<>*?$\"") == std::string::npos;
  return is_plain ? word : "'" + word + "'";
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
  if (options.command.empty() || options.all_cpus || !options.processes.empty()) return;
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
  return {.thread = thread, .inherit = true, .start_on_exec = true, .modes = options.modes()};
}

void start_targets(Aggregate& aggregate, const Session& session, const Request& request,
                   const Subrequest& part, const RunOptions& options, int command_thread) {
  if (options.counts_cpus()) return add_cpus(aggregate, session, request, options);
  if (!options.processes.empty()) return add_threads(aggregate, session, part, options);
  const Target target = command_target(options, command_thread);
  session.backend().check_target(target);
  aggregate.add({session, part, target});
  aggregate.target_counts().back().start();
}

std::string subject_of(const RunOptions& options) {
  std::vector<std::string> words;
  if (!options.processes.empty()) words = {"process", cpu_list_text(options.processes)};
  if (options.counts_cpus())
    words = {options.cpus.empty() ? "every CPU" : "CPU " + cpu_list_text(options.cpus)};
  if (!words.empty() && !options.command.empty()) words.emplace_back("during");
  std::transform(options.command.begin(), options.command.end(), std::back_inserter(words), shell_word);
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
