#include "stat_options.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

struct PerName {
  Per per;
  const char* word;
  const char* flags;
};

constexpr std::array<PerName, 6> per_names{{{Per::thread, "thread", "--per-thread"},
                                            {Per::cpu, "cpu", "-A,--no-aggr,--per-cpu"},
                                            {Per::core, "core", "--per-core"},
                                            {Per::package, "package", "--per-socket,--per-package"},
                                            {Per::node, "node", "--per-node"},
                                            {Per::kind, "kind", "--per-kind"}}};

Per per_chosen(const std::string& word, const std::array<bool, per_names.size()>& flags) {
  std::vector<Per> chosen;
  bool is_known = word.empty();
  for (std::size_t index = 0; index < per_names.size(); ++index) {
    const bool is_named = equal_ignoring_case(trimmed(word), per_names[index].word);
    is_known = is_known || is_named;
    if (is_named || flags[index]) chosen.push_back(per_names[index].per);
  }
  const char* const remedy = "Choose one of thread, cpu, core, package, node and kind.";
  if (!is_known) throw Error(Cause::bad_request, formatted("There is no --per {}.", word), remedy);
  if (chosen.size() > 1) throw Error(Cause::bad_request, "Totals can be divided in only one way.", remedy);
  return chosen.empty() ? Per::nothing : chosen.front();
}

void check(const RunOptions& options) {
  if (options.command.empty() && !options.is_attached() && !options.counts_cpus()) {
    throw Error(Cause::bad_request, "There is nothing to count.",
                "Give a command after --, a process with -p, or CPUs with -a or -C.");
  }
  if (options.passes && options.command.empty()) {
    throw Error(Cause::bad_request, "--passes needs a command to run again.", "Give one after --.");
  }
  if (options.repeats > 1 && (options.command.empty() || options.per != Per::nothing)) {
    throw Error(Cause::bad_request, "-r needs a command to run again, and gives no totals by --per.",
                "Give a command after --, and leave out --per.");
  }
  if (options.passes && options.per != Per::nothing) {
    throw Error(Cause::bad_request, "--passes gives one total, since each pass has its own threads.",
                "Leave out --per or --passes.");
  }
  if (options.per == Per::thread && !options.is_attached()) {
    throw Error(Cause::bad_request,
                "Totals by thread need a running process: a command's threads are counted as one.",
                "Start the program and give its number with -p, or mark regions in it.");
  }
  if (options.per != Per::nothing && options.per != Per::thread && options.per != Per::package &&
      !options.counts_cpus()) {
    throw Error(Cause::bad_request,
                "Totals by CPU, core, package, node or kind need whole CPUs to be counted.", "Add -a or -C.");
  }
}

}  // namespace

std::vector<int> processes_in(const std::string& list) {
  std::vector<int> processes;
  for (const std::string_view item : split(list, ',')) {
    if (trimmed(item).empty()) continue;
    const std::uint64_t number = parse_unsigned(trimmed(item)).value_or(0);
    processes.push_back(number <= INT32_MAX ? static_cast<int>(number) : 0);
  }
  std::sort(processes.begin(), processes.end());
  if (!list.empty() && (processes.empty() || processes.front() == 0)) {
    throw Error(Cause::bad_request,
                formatted("-p and -t take the numbers of processes and threads, not \"{}\".", list),
                "Write them as in -p 1234,1240.");
  }
  return processes;
}

// The command never sets a locale, so the decimal mark is a point.
std::optional<std::chrono::nanoseconds> duration_in(const std::string& text, const char* option,
                                                    const char* unit, double unit_ns) {
  constexpr double shortest_ns = 1e6;
  constexpr double longest_ns = 1e18;
  if (text.empty()) return std::nullopt;
  char* end = nullptr;
  const double nanoseconds = std::strtod(text.c_str(), &end) * unit_ns;
  if (trimmed(end).empty() && nanoseconds >= shortest_ns && nanoseconds <= longest_ns) {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(nanoseconds));
  }
  throw Error(Cause::bad_request, formatted("{} takes a number of {}, not \"{}\".", option, unit, text),
              formatted("Give one from {} to {}.", shortest_ns / unit_ns, longest_ns / unit_ns));
}

std::optional<std::chrono::nanoseconds> delay_in(const std::string& text) {
  if (trimmed(text) == "-1") return std::chrono::nanoseconds::max();
  return trimmed(text) == "0" ? std::nullopt : duration_in(text, "--delay", "milliseconds", 1e6);
}

std::size_t repeats_in(const std::optional<std::size_t>& given) {
  constexpr std::size_t most_repeats = 10'000;
  if (given.value_or(1) > 0 && given.value_or(1) <= most_repeats) return given.value_or(1);
  throw Error(Cause::bad_request, formatted("-r takes 1 to {} runs.", most_repeats),
              "Give a number in that range.");
}

RunOptions parse_stat_options(CommandLine& line) {
  RunOptions options;
  std::string processes;
  std::string cpus;
  std::string per;
  std::string interval;
  std::string timeout;
  std::array<bool, per_names.size()> per_flags{};
  line.flag("-k,--kernel", options.kernel, "Count kernel mode as well as user mode");
  line.option("-p,--pid", "PIDS", processes, "Count running processes, with all their threads");
  line.option("-C,--cpu", "CPUS", cpus, "Count all that runs on these CPUs, such as 0-3,8");
  line.flag("-a,--all-cpus", options.all_cpus, "Count all that runs on every CPU");
  line.option("--timeout", "SECONDS", timeout, "Stop after this long, and end the command");
  line.option("--per", "WHAT", per, "Also give totals by thread, cpu, core, package, node or kind");
  for (std::size_t index = 0; index < per_names.size(); ++index) {
    line.flag(per_names[index].flags, per_flags[index],
              formatted("Short for --per {}", per_names[index].word));
  }
  line.option("-I,--interval", "MS", interval, "Also give the values of each interval");
  line.flag("--passes", options.passes, "Run the command once for each group, for exact counts");
  line.flag("--spread", options.spread, "Let each MPI rank count its own group");
  line.flag("--place", options.place, "Bind the command to those of its CPUs where the events fit best");
  std::string threads;
  std::string delay;
  std::optional<std::size_t> repeats;
  line.number("-r,--repeat", repeats, "Run the command N times, and give means with 95% intervals");
  line.counted_flag("-d,--detailed", options.detail, "Add cache events; up to three times, for more");
  line.option("-t,--tid", "TIDS", threads, "Count running threads");
  line.option("-G,--cgroup", "NAME", options.cgroup, "Count only this cgroup, on every CPU or those of -C");
  line.option("-D,--delay", "MS", delay, "Start counting after this long; with -1, when --control says");
  line.option("--control", "fifo:CTL[,ACK]|fd:CTL[,ACK]", options.control,
              "Take enable and disable from there, as perf does");
  for (const char* const other : {"--pid", "--cpu", "--all-cpus", "--spread", "--place", "--passes"})
    line.exclusive("--tid", other);
  for (const char* const other : {"--pid", "--tid", "--spread", "--place", "--passes"})
    line.exclusive("--cgroup", other);
  for (const char* const other : {"--delay", "--control"}) line.exclusive("--passes", other);
  line.exclusive("--repeat", "--interval");
  line.trailing_command(options.command);
  for (const char* const other : {"--cpu", "--all-cpus"}) line.exclusive("--pid", other);
  for (const char* const other : {"--pid", "--cpu", "--all-cpus"}) {
    line.exclusive("--spread", other);
    line.exclusive("--place", other);
  }
  for (const char* const other : {"--pid", "--cpu", "--all-cpus", "--interval", "--spread"}) {
    line.exclusive("--passes", other);
  }
  line.parse();

  options.processes = processes_in(processes);
  if (!cpus.empty()) options.cpus = parse_cpu_list(cpus);
  options.per = per_chosen(per, per_flags);
  options.interval = duration_in(interval, "--interval", "milliseconds", 1e6);
  options.timeout = duration_in(timeout, "--timeout", "seconds", 1e9);
  options.threads = processes_in(threads);
  options.delay = delay_in(delay);
  options.repeats = repeats_in(repeats);
  if (options.cgroup.find(',') != std::string::npos)
    throw Error(Cause::unsupported, "-G takes one cgroup, for all the events.",
                "Run one stat for each cgroup.");
  options.all_cpus = options.all_cpus || (!options.cgroup.empty() && options.cpus.empty());
  check(options);
  return options;
}

}  // namespace countwise
