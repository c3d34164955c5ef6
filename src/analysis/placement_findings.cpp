#include <algorithm>
#include <cmath>

#include "analysis/number_text.hpp"
#include "analysis/time_findings.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

using HostRanks = std::vector<const RankTime*>;

// The elapsed time for which the worst placed of them had no CPU. To have none while spinning costs nothing.
double longest_queued(const HostRanks& ranks) {
  double longest = 0;
  for (const RankTime* const rank : ranks) {
    const TimeSplit& split = rank->split;
    const double working = (split.computing + split.io) / std::max(split.total() - split.idle, 1e-9);
    longest = std::max(longest, working * rank->queued / static_cast<double>(rank->threads.size()));
  }
  return longest;
}

std::string ranks_text(const HostRanks& ranks) {
  std::vector<std::string> numbers;
  for (const RankTime* const rank : ranks) numbers.push_back(std::to_string(rank->rank));
  return (ranks.size() == 1 ? "rank " : "ranks ") + first_few(numbers, 4);
}

std::string profile_again(const JobTime& time, const std::string& before, const std::string& binding) {
  return formatted("{}{}{}countwise profile -o rebound{} -- {}", before, time.launch_prefix(), binding,
                   time.job.facts.rank ? "" : ".cw", profiled_command(time));
}

std::string bound_to_cores(const JobTime& time, std::size_t threads) {
  const std::string& launcher = time.launcher;
  return profile_again(time, "",
                       launcher == "srun"      ? formatted("-c {} --cpu-bind=cores ", threads)
                       : launcher == "mpirun"  ? formatted("--map-by slot:PE={} --bind-to core ", threads)
                       : launcher == "mpiexec" ? formatted("-bind-to core:{} ", threads)
                                               : "");
}

// Ranks that may run on the same CPUs, or else all the host's.
std::optional<Finding> crowding_of(const JobTime& time, const HostRanks& ranks, const HostRanks& on_host) {
  std::set<int> cpus;
  std::set<std::string_view> lists;
  std::size_t threads = 0, hosts_threads = 0;
  for (const RankTime* const rank : ranks) {
    if (rank->cpus.empty()) return {};
    // A thread that hardly runs needs no CPU of its own.
    const auto runs = [&](const TimeSplit& thread) {
      return thread.total() - thread.idle > 0.05 * time.seconds;
    };
    // The program's own threads may take turns, while a team's are all needed at once.
    const double at_once =
        std::max(std::ceil((rank->split.total() - rank->split.idle) / time.seconds - 0.2), 1.0);
    threads += time.uses_openmp ? static_cast<std::size_t>(std::ranges::count_if(rank->threads, runs))
                                : static_cast<std::size_t>(at_once);
    if (!lists.insert(rank->cpus).second) continue;
    for (const int cpu : parse_cpu_list(rank->cpus)) cpus.insert(cpu);
  }
  if (threads <= cpus.size()) return {};
  for (const RankTime* const rank : on_host) hosts_threads += rank->threads.size();
  const Process& process = *ranks.front()->process;
  const std::size_t each = ranks.front()->threads.size();
  const bool has_room =
      time.job.facts.rank && hosts_threads <= static_cast<std::size_t>(process.platform.cpus);
  const std::string owner = !time.job.facts.rank ? "The program has"
                                                 : formatted("On {}, {} {}", process.host, ranks_text(ranks),
                                                             ranks.size() == 1 ? "has" : "have");
  const std::string place = ranks.size() > 1 && ranks.front()->core && lists.size() == 1
                                ? formatted(": they are bound to one core, number {}", *ranks.front()->core)
                                : formatted(" ({})", cpu_list_text({cpus.begin(), cpus.end()}));
  const double seconds = longest_queued(ranks);
  std::string next = time.job.facts.rank ? "countwise topology" : "taskset -cp $$";
  if (has_room) {
    next = bound_to_cores(time, each);
  } else if (time.uses_openmp && ranks.size() <= cpus.size()) {
    next = profile_again(time, formatted("OMP_NUM_THREADS={} ", cpus.size() / ranks.size()), "");
  } else if (ranks.size() > cpus.size()) {
    next = formatted("{} -n {} countwise profile -o fewer -- {}",
                     time.launcher_as_typed.empty() ? time.launcher : time.launcher_as_typed,
                     time.ranks.size() * cpus.size() / ranks.size(), profiled_command(time));
  }
  return Finding{
      "oversubscribed",
      formatted("{} more threads than CPUs: {} on {}{}. A thread waits {} for a CPU.", owner,
                counted(threads, "thread"), counted(cpus.size(), "CPU"), place, magnitude_text(seconds, "s")),
      seconds, next};
}

// To fill every core's SMT threads is a choice. To fill one core's while another is free is not.
std::optional<Finding> shared_core_of(const JobTime& time, const HostRanks& ranks) {
  std::map<int, HostRanks> by_core;
  for (const RankTime* const rank : ranks) {
    if (!rank->core) return {};
    by_core[*rank->core].push_back(rank);
  }
  const Process& process = *ranks.front()->process;
  const auto& [core, sharers] =
      *std::ranges::max_element(by_core, {}, [](const auto& each) { return each.second.size(); });
  if (sharers.size() < 2 || std::ssize(by_core) >= process.platform.cores) return {};
  return Finding{
      "shared-core",
      formatted("On {}, {} are bound to one core, number {}, while the job leaves {} unused.", process.host,
                ranks_text(sharers), core,
                counted(static_cast<std::size_t>(process.platform.cores) - by_core.size(), "core")),
      std::nullopt, bound_to_cores(time, 1)};
}

std::optional<Finding> starvation_of(const JobTime& time, const HostRanks& ranks) {
  const double seconds = longest_queued(ranks);
  if (seconds < 0.2 * time.seconds || seconds < 0.02) return {};
  const std::string& host = ranks.front()->process->host;
  return Finding{"starved",
                 formatted("On {}, a thread that could run had no CPU for {} of the run, although the job "
                           "has CPUs enough. Other processes use them, or two threads are bound to one.",
                           host, share_text(seconds / time.seconds)),
                 seconds,
                 formatted("{}ps -eLo psr,pcpu,user,comm --sort=-pcpu",
                           time.launcher == "srun" ? formatted("srun --overlap -n 1 -w {} ", host) : "")};
}

std::optional<Finding> placement_on(const JobTime& time, const HostRanks& ranks) {
  std::map<std::string_view, HostRanks> by_cpus;
  for (const RankTime* const rank : ranks) by_cpus[rank->cpus].push_back(rank);
  for (const auto& [cpus, sharers] : by_cpus) {
    if (std::optional<Finding> finding = crowding_of(time, sharers, ranks)) return finding;
  }
  if (std::optional<Finding> finding = crowding_of(time, ranks, ranks)) return finding;
  if (std::optional<Finding> finding = shared_core_of(time, ranks)) return finding;
  return starvation_of(time, ranks);
}

// One busy rank is an imbalance. A host is suspect if nearly all its ranks are slower than nearly all others.
std::optional<Finding> slow_host_of(const JobTime& time, const std::map<std::string, HostRanks>& hosts) {
  constexpr double notably_slower = 1.15;
  if (hosts.size() < 2 || !time.number("mpi_load_balance")) return {};
  const auto quartile = [](const HostRanks& ranks, std::size_t quarters) {
    std::vector<double> seconds;
    for (const RankTime* const rank : ranks) seconds.push_back(rank->outside_mpi);
    std::ranges::sort(seconds);
    return seconds[std::min(seconds.size() * quarters / 4, seconds.size() - 1)];
  };
  const auto& [host, ranks] =
      *std::ranges::max_element(hosts, {}, [&](const auto& each) { return quartile(each.second, 1); });
  double others = 0;
  for (const auto& [name, own] : hosts) others = name == host ? others : std::max(others, quartile(own, 3));
  const double seconds = quartile(ranks, 1);
  if ((ranks.size() < 2 && hosts.size() < 3) || seconds < notably_slower * others ||
      seconds - others < 0.05 * time.seconds)
    return {};
  const char* const choice = time.launcher == "srun"     ? "-w"
                             : time.launcher == "mpirun" ? "--bind-to none --host"
                                                         : "-hosts";
  return Finding{"slow-host",
                 formatted("One host is slow: on {}, {} {} busy for {}, and on the other hosts for at most "
                           "about {}. Unless they have more work, the host is at fault.",
                           host, ranks_text(ranks), ranks.size() == 1 ? "is" : "are",
                           magnitude_text(seconds, "s"), magnitude_text(others, "s")),
                 seconds - others,
                 formatted("{} -n 1 {} {} countwise ceilings", time.launcher, choice, host)};
}

}  // namespace

std::vector<Finding> placement_findings(const JobTime& time) {
  std::map<std::string, HostRanks> hosts;
  // Runs come one after another, so the first stands for all.
  for (const RankTime& rank : std::span(time.ranks).first(time.job.is_mean() ? 1 : time.ranks.size()))
    hosts[rank.process->host].push_back(&rank);
  std::map<std::string, std::pair<Finding, std::size_t>> worst;  // by code, with the number of hosts
  for (const auto& [host, ranks] : hosts) {
    const std::optional<Finding> finding = placement_on(time, ranks);
    if (!finding) continue;
    auto& [kept, count] = worst[finding->code];
    if (count++ == 0 || finding->seconds.value_or(0) > kept.seconds.value_or(0)) kept = *finding;
  }
  std::vector<Finding> findings;
  for (auto& [code, each] : worst) {
    findings.push_back(std::move(each.first));
    if (each.second > 1)
      findings.back().text += formatted(" The same holds on {}.", counted(each.second - 1, "other host"));
  }
  if (std::optional<Finding> slow = slow_host_of(time, hosts)) findings.push_back(std::move(*slow));
  return findings;
}

}  // namespace countwise
