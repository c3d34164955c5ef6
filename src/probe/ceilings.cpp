#include "probe/ceilings.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <thread>

#include "core/error.hpp"
#include "core/format.hpp"
#include "machine/topology.hpp"
#include "probe/arena.hpp"
#include "probe/memory_room.hpp"
#include "probe/other_load.hpp"

namespace countwise {
namespace {

using Clock = std::chrono::steady_clock;

// The best round is taken, since other work only slows one. The passes are seconds apart, so that a busy
// moment cannot spoil all of a ceiling's rounds.
constexpr std::size_t passes = 3;
constexpr std::size_t rounds = 3;
constexpr std::chrono::milliseconds round_time{30};
constexpr std::uint64_t iterations_between_clock_reads = 4096;
// Of its CPUs' time, what a round must have had to show what they can do.
constexpr double least_cpu_share = 0.9;

// One round of one thread, or the sum over a team.
struct Round {
  double rate = 0;
  double cpu_share = 0;
};

// The best round of a ceiling so far.
struct Record {
  Round round;
  std::string kernel;
};

// The CPUs that run a kernel together, one thread on each.
using Team = std::vector<int>;

struct Contender {
  std::string name;
  Loop loop = nullptr;
  double work = 0;  // the operations or bytes of an iteration
};

struct Contest {
  std::string name;
  std::string unit;
  std::vector<Contender> contenders{};
  std::optional<std::size_t> level{};  // of the caches, where their number stands for memory
};

class Measurer {
 public:
  explicit Measurer(const Machine& machine) : memory_bytes_(memory_room(machine)) {
    for (const Cpu& cpu : cpus_of(machine)) {
      if (!cpu.allowed) continue;
      cores_[cpu.core].push_back(cpu.number);
      caches_[cpu.number] = caches_of(machine, cpu.number);
    }
  }

  int cores() const { return static_cast<int>(cores_.size()); }
  std::size_t cache_levels() const { return caches_.at(cores_.begin()->second.front()).size(); }

  // On one core, and on all. A rate stays 0 if no size reaches that level alone.
  void raise_records(const Contest& contest, std::array<Record, 2>& records) const {
    for (const bool on_all : {false, true}) {
      Record& best = records.at(on_all ? 1 : 0);
      for (const Team& team : teams(on_all ? cores_.size() : 1)) {
        for (const Contender& contender : contest.contenders) {
          const Round round = best_round(contender, team, contest.level);
          if (round.rate > best.round.rate) best = {round, contender.name};
        }
      }
    }
  }

  // Whether the memory that the process may take is too little to get well out of the caches.
  bool is_short_of_memory() const {
    const Team team = teams(cores_.size()).front();
    return std::ranges::any_of(team, [&](int cpu) {
      const std::size_t levels = caches_.at(cpu).size();
      return levels > 0 && bytes_for(cpu, team, cache_levels()) < 4 * share_of_cache(cpu, team, levels - 1);
    });
  }

 private:
  // One thread a core, and all of each core's: a Power10 core needs several to fill it.
  std::vector<Team> teams(std::size_t cores) const {
    Team first, every;
    for (auto core = cores_.begin(); first.size() < cores; ++core) {
      first.push_back(core->second.front());
      every.insert(every.end(), core->second.begin(), core->second.end());
    }
    return first.size() == every.size() ? std::vector<Team>{first} : std::vector<Team>{first, every};
  }

  std::size_t share_of_cache(int cpu, const Team& team, std::size_t level) const {
    const Cache& cache = caches_.at(cpu)[level];
    const auto is_sharing = [&](int other) { return std::ranges::binary_search(cache.cpus, other); };
    return cache.bytes / static_cast<std::size_t>(std::ranges::count_if(team, is_sharing));
  }

  // What one thread is to go over, or 0 if no size will do.
  std::size_t bytes_for(int cpu, const Team& team, std::size_t level) const {
    // A Power core spills into other cores' L3.
    constexpr std::size_t least_in_memory = std::size_t{1} << 30;
    const std::size_t levels = caches_.at(cpu).size();
    const auto share_of = [&](std::size_t index) { return share_of_cache(cpu, team, index); };
    // The rest is for the threads' stacks and the allocator.
    const std::size_t room = memory_bytes_ == 0 ? SIZE_MAX : memory_bytes_ / 3 / team.size();
    if (level >= cache_levels()) {
      // At most an eighth of this can stay in the last cache.
      return std::min(std::max(levels == 0 ? 0 : 8 * share_of(levels - 1), least_in_memory / team.size()),
                      room);
    }
    if (level >= levels) return 0;
    if (level == 0) return share_of(0) / 2;
    const std::size_t inner = share_of(level - 1), own = share_of(level);
    return own < inner || room < 2 * inner ? 0 : std::min(std::clamp(own / 2, 2 * inner, 4 * inner), room);
  }

  // Its rate is in 1e9 a second, or 0.
  Round best_round(const Contender& contender, const Team& team, std::optional<std::size_t> level) const {
    std::vector<std::size_t> sizes;
    for (const int cpu : team) sizes.push_back(level ? bytes_for(cpu, team, *level) : stream_unit);
    if (std::ranges::count(sizes, 0) > 0) return {};
    std::atomic<std::size_t> ready = 0;
    std::promise<Clock::time_point> signal;
    const std::shared_future<Clock::time_point> start = signal.get_future();
    std::vector<std::future<std::array<Round, rounds>>> threads;
    try {
      for (std::size_t index = 0; index < team.size(); ++index) {
        threads.push_back(std::async(std::launch::async, run_rounds, contender.loop, team[index],
                                     sizes[index], std::ref(ready), start));
      }
    } catch (...) {
      signal.set_value(Clock::now());
      throw;
    }
    while (ready < team.size()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    signal.set_value(Clock::now());
    std::array<Round, rounds> sums{};
    const auto add = [&](const Round& own, const Round& sum) {
      return Round{sum.rate + own.rate * contender.work / 1e9,
                   sum.cpu_share + own.cpu_share / static_cast<double>(team.size())};
    };
    for (auto& thread : threads) std::ranges::transform(thread.get(), sums, sums.begin(), add);
    return std::ranges::max(sums, {}, &Round::rate);
  }

  // Iterations a second in each round. All threads' rounds end together.
  static std::array<Round, rounds> run_rounds(Loop loop, int cpu, std::size_t bytes,
                                              std::atomic<std::size_t>& ready,
                                              const std::shared_future<Clock::time_point>& start) {
    std::optional<Arena> arena;
    try {
      if (!bind_thread({cpu}))
        throw Error(Cause::system, formatted("A thread cannot be bound to CPU {}.", cpu),
                    "Unset HWLOC_XMLFILE and HWLOC_SYNTHETIC, or narrow the CPUs with taskset.");
      arena.emplace(bytes);
    } catch (...) {
      ++ready;
      throw;
    }
    ++ready;
    Clock::time_point end = start.get();
    std::array<Round, rounds> results{};
    for (Round& round : results) {
      end += round_time;
      const std::optional<double> cpu_began = thread_cpu_seconds();
      const Clock::time_point began = Clock::now();
      Clock::time_point now = began;
      double iterations = 0;
      for (; now < end; now = Clock::now()) {
        loop(iterations_between_clock_reads, arena->cursor);
        iterations += iterations_between_clock_reads;
      }
      // A thread that joined late counts for only its part of the round.
      const double seconds =
          std::chrono::duration<double>(std::max<Clock::duration>(now - began, round_time)).count();
      round = {.rate = iterations / seconds,
               .cpu_share = cpu_began ? (thread_cpu_seconds().value_or(0) - *cpu_began) / seconds : 1};
    }
    return results;
  }

  std::uint64_t memory_bytes_;
  std::map<int, std::vector<int>> cores_;
  std::map<int, std::vector<Cache>> caches_;
};

std::vector<Contest> contests_of(const Kernels& kernels, std::size_t cache_levels) {
  std::vector<Contest> contests;
  for (const bool is_matrix : {false, true}) {
    for (const bool is_double : {true, false}) {
      Contest contest{.name = formatted("{}_{}", is_matrix ? "matrix" : "flops", is_double ? "dp" : "sp"),
                      .unit = "GFLOP/s"};
      for (const ArithmeticKernel& kernel : kernels.arithmetic) {
        if (kernel.is_matrix == is_matrix && kernel.is_double == is_double)
          contest.contenders.push_back(
              {.name = kernel.name, .loop = kernel.loop, .work = kernel.operations()});
      }
      // The widest is not always the fastest, so the one before it runs too.
      if (contest.contenders.size() > 2)
        contest.contenders.erase(contest.contenders.begin(), contest.contenders.end() - 2);
      if (!contest.contenders.empty()) contests.push_back(std::move(contest));
    }
  }
  for (std::size_t level = 0; level <= cache_levels && !kernels.streams.empty(); ++level) {
    const bool is_memory = level == cache_levels;
    Contest& contest = contests.emplace_back(
        Contest{.name = is_memory ? "memory" : formatted("l{}", level + 1), .unit = "GB/s", .level = level});
    for (const StreamKernel& stream : kernels.streams) {
      if (is_memory || !stream.writes_back)
        contest.contenders.push_back(
            {.name = stream.name,
             .loop = stream.loop,
             .work = static_cast<double>(stream.bytes) * (stream.writes_back ? 2 : 1)});
    }
  }
  return contests;
}

}  // namespace

Ceilings measure_ceilings(const Machine& machine,
                          const std::function<void(std::size_t, std::size_t)>& progress) {
  const Measurer measurer(machine);
  const std::vector<Contest> contests = contests_of(host_kernels(), measurer.cache_levels());
  if (contests.empty())
    throw Error(Cause::unsupported, "countwise has kernels only for x86-64, Arm64 and Power.");
  std::vector<std::array<Record, 2>> records(contests.size());
  const OtherLoad load;
  const std::size_t steps = passes * contests.size();
  for (std::size_t step = 0; step < steps; ++step) {
    progress(step, steps);
    measurer.raise_records(contests[step % contests.size()], records[step % contests.size()]);
  }
  progress(steps, steps);
  // Work on other CPUs takes memory's bandwidth, SMT's units and the clock's headroom.
  const MachineSize size = size_of(machine);
  const bool is_busy = load.cpus().value_or(0) > std::max(0.25, 0.03 * size.cores);
  Ceilings ceilings{
      .cpu_id = machine.cpu_id, .cores = measurer.cores(), .ceilings = {}, .node_cores = size.cores};
  for (std::size_t index = 0; index < contests.size(); ++index) {
    const auto& [one, all] = records[index];
    if (one.round.rate == 0 || all.round.rate == 0) continue;
    const Contest& contest = contests[index];
    Ceiling& ceiling = ceilings.ceilings.emplace_back(
        Ceiling{contest.name, contest.unit, all.kernel, one.round.rate, all.round.rate});
    if (contest.level == measurer.cache_levels() && measurer.is_short_of_memory()) {
      ceiling.doubt = "a limit on memory kept the data small enough for the caches to help";
    } else if (is_busy || std::min(one.round.cpu_share, all.round.cpu_share) < least_cpu_share) {
      ceiling.doubt = is_busy ? "other work kept the machine busy"
                              : "the threads had their CPUs for only part of the time";
    }
  }
  return ceilings;
}

}  // namespace countwise
