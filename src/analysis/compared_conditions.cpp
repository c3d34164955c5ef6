#include <algorithm>
#include <cmath>

#include "analysis/measurements.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

// The longest that a thread is taken to wait for a CPU, each time that it loses one.
constexpr double longest_wait_seconds = 0.05;
// In a second of CPU time. An idle machine's own threads cause far fewer.
constexpr double crowded_preemptions = 50;

std::string machine_text(const Platform& platform) {
  return formatted("{}{}{} with {} and {}", platform.cpu, platform.cpu.empty() ? "" : " ", platform.cpu_id,
                   counted(static_cast<std::size_t>(platform.cores), "core"),
                   counted(static_cast<std::size_t>(platform.cpus), "CPU"));
}

// What each of a side's runs has of one fact. 0 is unknown, and is left out.
std::set<int> numbers_in(const Measurements& side, const std::function<int(const Report&)>& fact) {
  std::set<int> numbers;
  for (const Report* const run : side.runs) numbers.insert(fact(*run));
  numbers.erase(0);
  return numbers;
}

std::string numbers_text(const std::set<int>& numbers) {
  std::vector<std::string> words;
  words.reserve(numbers.size());
  for (const int number : numbers) words.push_back(number < 0 ? "not set" : std::to_string(number));
  return joined(words, " or ");
}

int allowed_cpus_of(const Report& run) {
  int most = 0;
  for (const JobMember& member : run.job.members)
    most = std::max(most, member.process->platform.allowed_cpus);
  return most;
}

// The most that any member has.
std::function<int(const Report&)> most_of(int Process::*fact) {
  return [=](const Report& run) {
    int most = 0;
    for (const JobMember& member : run.job.members) most = std::max(most, member.process->*fact);
    return most;
  };
}

int threads_with_regions_in(const Report& run) {
  int most = 0;
  for (const Region& region : run.regions.regions) most = std::max(most, region.threads);
  return most / static_cast<int>(std::max<std::size_t>(ranks_of(run), 1));
}

// Returns whether the threads do.
bool add_differences(const Measurements& before, const Measurements& after, Comparison& comparison) {
  const auto add = [&](const char* what, const std::string& earlier, const std::string& later) {
    comparison.differences.push_back(formatted("{} differ: {} before, and {} after", what, earlier, later));
    comparison.warnings.push_back(formatted("The {}.", comparison.differences.back()));
  };
  const auto differ = [&](const char* what, const std::function<int(const Report&)>& fact) {
    const std::set<int> earlier = numbers_in(before, fact), later = numbers_in(after, fact);
    if (earlier.empty() || later.empty() || (earlier == later && earlier.size() == 1)) return false;
    add(what, numbers_text(earlier), numbers_text(later));
    return true;
  };
  const Platform &one = before.study->first_job().facts.platform,
                 &other = after.study->first_job().facts.platform;
  if (!one.version.empty() && !other.version.empty() && machine_text(one) != machine_text(other))
    add("machines", machine_text(one), machine_text(other));
  differ("numbers of ranks", [](const Report& run) { return static_cast<int>(ranks_of(run)); });
  differ("numbers of hosts", [](const Report& run) { return static_cast<int>(run.job.hosts()); });
  // A library's helper may come and go, so these differ only if no run of one side is like one of the other.
  const auto always_differ = [&](const char* what, const std::function<int(const Report&)>& fact) {
    const std::set<int> earlier = numbers_in(before, fact), later = numbers_in(after, fact);
    return std::ranges::find_first_of(earlier, later) == earlier.end() && differ(what, fact);
  };
  const bool do_cpus_differ = differ("numbers of CPUs that a process may use", allowed_cpus_of);
  // Only a result that knows its CPUs would have known the setting.
  const auto threads = [](const Report& run) {
    return threads_of(run) > 0 || allowed_cpus_of(run) == 0 ? threads_of(run) : -1;
  };
  // profile has seen the team, in which a thread that has little to do still counts.
  const auto busy_threads = [](const Report& run) {
    return run.time.uses_openmp ? 0 : most_of(&Process::busy_threads)(run);
  };
  const bool do_threads_differ = differ("numbers of threads", threads) ||
                                 always_differ("numbers of threads", most_of(&Process::last_threads)) ||
                                 always_differ("numbers of threads", threads_with_regions_in) ||
                                 always_differ("numbers of busy threads", busy_threads);
  // As when the command is taskset, or a script that calls it.
  if (!do_cpus_differ && !do_threads_differ)
    always_differ("numbers of CPUs that the command may use", most_of(&Process::busy_threads_cpus));
  return do_threads_differ;
}

// How a side's runs used the CPUs.
struct CpuUse {
  double elapsed = 0, cpu = 0;  // seconds of a mean run
  std::optional<double> preemptions{};
  // For each run: its CPU seconds in a second, and the seconds that it was seen to wait for a CPU in each of
  // those. The second is empty unless every run was watched.
  std::vector<double> busy_cpus{}, waits{};
  double workers = 0;  // the threads that were busy

  double cpus() const { return cpu / elapsed; }
};

std::optional<CpuUse> cpu_use_of(const Measurements& side) {
  std::vector<double> elapsed, cpu, preemptions;
  CpuUse use;
  const ResultKind timed = side.study->kind();
  bool is_watched = true;
  for (const Report* const run : side.runs) {
    if (run->job.facts.kind != timed) continue;
    const std::optional<double> seconds = cpu_seconds_of(*run);
    if (!seconds || run->job.facts.seconds <= 0) return std::nullopt;
    elapsed.push_back(run->job.facts.seconds);
    cpu.push_back(*seconds);
    use.busy_cpus.push_back(cpu.back() / elapsed.back());
    preemptions.push_back(0);
    double queued = 0, workers = 0;
    for (const JobMember& member : run->job.members) {
      preemptions.back() += member.process->preemptions.value_or(NAN);
      queued += member.process->queued_seconds.value_or(0);
      workers += member.process->busy_threads;
    }
    is_watched = is_watched && workers > 0 && *seconds > 0;
    if (is_watched) use.waits.push_back(queued / *seconds);
    use.workers = std::max(use.workers, workers);
  }
  if (!is_watched) use.waits.clear();
  use.elapsed = series_of(elapsed).mean;
  use.cpu = series_of(cpu).mean;
  if (const Series known = series_of(preemptions); known.size > 0) use.preemptions = known.mean;
  return use.cpu > 0 ? std::optional(use) : std::nullopt;
}

// A program that sleeps more also has less of a CPU, but nothing takes the CPU from it.
bool waited_for_cpus(const CpuUse& slow, const CpuUse& quick, double ranks) {
  if (!slow.preemptions || !quick.preemptions)
    return quick.cpus() > 0.8 * ranks && slow.cpus() < 0.98 * ranks;
  const double lost_seconds = slow.elapsed * (1 - slow.cpus() / quick.cpus());
  const bool is_crowded = *slow.preemptions > crowded_preemptions * slow.cpu;
  const double more = *slow.preemptions - (is_crowded ? 0 : *quick.preemptions * slow.cpu / quick.cpu);
  return quick.cpus() > 0.1 && more >= 5 && more * longest_wait_seconds >= lost_seconds;
}

// Times and efficiencies are no counts and have no events. A rate has the elapsed time as an operand.
bool depends_on_the_clock(const ValueDefinition& definition) {
  return (!definition.is_count && definition.encodings.empty()) ||
         std::ranges::count(definition.shared, true) > 0;
}

// That the machine was busier during one side.
struct Load {
  bool is_later = false;
  bool spoils_times = false;
  std::string evidence{};
};

std::optional<Load> load_from_waits(const CpuUse& earlier, const CpuUse& later) {
  const double before = series_of(earlier.waits).mean, after = series_of(later.waits).mean;
  const CpuUse& busier = after > before ? later : earlier;
  const double more = std::abs(after - before), lost_seconds = more * busier.cpu / busier.workers;
  const Scatter scatter = pooled_scatter(earlier.waits, later.waits);
  const double noise =
      scatter.freedom == 0 ? 2 * assumed_noise : t_limit(0.05, scatter.freedom) * std::sqrt(scatter.variance);
  if (more < noise || lost_seconds < 0.02 * busier.elapsed) return std::nullopt;
  return Load{
      after > before, lost_seconds > std::abs(later.elapsed - earlier.elapsed) / 2,
      formatted("the program waited {:.2f} s for a CPU in each second of CPU time there, against {:.2f} s",
                std::max(before, after), std::min(before, after))};
}

// For runs that were too short to be watched, and those of earlier releases.
std::optional<Load> load_from_cpu_time(const CpuUse& earlier, const CpuUse& later, double ranks) {
  const bool is_later = later.cpus() < earlier.cpus();
  const CpuUse &slow = is_later ? later : earlier, &quick = is_later ? earlier : later;
  const double loss = std::log(quick.cpus() / slow.cpus()), slowdown = std::log(slow.elapsed / quick.elapsed);
  const Scatter scatter = pooled_scatter(slow.busy_cpus, quick.busy_cpus);
  const double noise = scatter.freedom == 0 ? 2 * assumed_noise * quick.cpus()
                                            : t_limit(0.05, scatter.freedom) * std::sqrt(scatter.variance);
  if (loss < 0.02 || quick.cpus() - slow.cpus() < noise || !waited_for_cpus(slow, quick, ranks))
    return std::nullopt;
  // A slower first side could hide a worsening, however little of the change it explains.
  return Load{is_later, loss > std::abs(slowdown) / 2 || (!is_later && slowdown > 0),
              formatted("the program had {:.2f} s of CPU time a second there, against {:.2f} s", slow.cpus(),
                        quick.cpus())};
}

void check_load(Measurements& before, Measurements& after, Comparison& comparison) {
  const std::optional<CpuUse> earlier = cpu_use_of(before), later = cpu_use_of(after);
  if (!earlier || !later) return;
  const std::optional<Load> load =
      earlier->waits.empty() || later->waits.empty()
          ? load_from_cpu_time(*earlier, *later, static_cast<double>(before.study->ranks()))
          : load_from_waits(*earlier, *later);
  if (!load) return;
  const std::string clause =
      formatted("the machine was busier during {}", (load->is_later ? after : before).study->path);
  comparison.warnings.push_back(formatted(
      "It seems that {}: {}. \"countwise alternate\" runs the two in turn, so that the load falls on both.",
      clause, load->evidence));
  for (Measurement& measurement : after.all) {
    if (load->spoils_times && depends_on_the_clock(measurement.definition)) measurement.objection = clause;
  }
}

// A region counts only the threads that call it, so with more threads around it, it sees less of the work.
void check_region_threads(const Measurements& before, Measurements& after, bool do_threads_differ) {
  const std::optional<CpuUse> earlier = cpu_use_of(before), later = cpu_use_of(after);
  for (Measurement& measurement : after.all) {
    if (measurement.scope.kind != ChangeScope::Kind::region || measurement.definition.name == "time")
      continue;
    const Measurement like_time{.scope = measurement.scope, .definition = {.name = "time"}};
    const Measurement *const one = before.find(like_time), *const other = after.find(like_time);
    if (one == nullptr || one->threads != other->threads) continue;
    const double most = earlier && later ? std::max(earlier->cpus(), later->cpus()) : 0;
    const bool has_unseen_threads =
        most > 1.15 * one->threads && most > 1.15 * std::min(earlier->cpus(), later->cpus());
    if (do_threads_differ || has_unseen_threads)
      measurement.objection =
          "the sides ran different numbers of threads, and the region counts only its own";
  }
}

void add_warnings(const Measurements& before, const Measurements& after, std::vector<std::string>& warnings) {
  const auto if_different = [&](const char* what, const std::string& earlier, const std::string& later) {
    if (earlier != later && !earlier.empty() && !later.empty())
      warnings.push_back(formatted("The {} differ: {} before, and {} after.", what, earlier, later));
  };
  for (const Measurements* const side : {&before, &after}) {
    warnings.insert(warnings.end(), side->warnings.begin(), side->warnings.end());
    if (side->study->first_job().facts.platform.version.empty())
      warnings.push_back(formatted("{} does not say what machine it came from.", side->study->path));
  }
  const Process &one = before.study->first_job().facts, &other = after.study->first_job().facts;
  if_different("kernels", one.platform.kernel, other.platform.kernel);
  if_different("counted modes", one.modes, other.modes);
  if (one.kind != ResultKind::profile && other.kind != ResultKind::profile) {
    if_different("sampled modes", before.runs.front()->profile_job.facts.modes,
                 after.runs.front()->profile_job.facts.modes);
  }
  std::vector<std::string> recoded;
  for (const Measurement& measurement : after.all) {
    const Measurement* const earlier = before.find(measurement);
    const ValueDefinition& definition = measurement.definition;
    if (earlier == nullptr || earlier->definition.encodings.empty() || definition.encodings.empty()) continue;
    const bool differs = earlier->definition.encodings != definition.encodings ||
                         earlier->definition.formula != definition.formula;
    if (differs && std::ranges::count(recoded, definition.name) == 0) recoded.push_back(definition.name);
  }
  if (!recoded.empty())
    warnings.push_back(formatted("The encodings differ, and so may the meanings, of {}.", listed(recoded)));
  if (before.study->timed_runs().size() == 1 && after.study->timed_runs().size() == 1) {
    warnings.push_back(
        formatted("Each side has one run, so runs were taken to vary by {:g}%. {}", 100 * assumed_noise,
                  one.kind == ResultKind::profile ? "Give a folder of profiles for each side to measure that."
                  : one.rank                      ? "Give a folder of jobs for each side to measure that."
                             : "\"countwise stat -r 5\" measures that, and finds smaller changes."));
  }
}

}  // namespace

void check_conditions(Measurements& before, Measurements& after, Comparison& comparison) {
  const bool do_threads_differ = add_differences(before, after, comparison);
  add_warnings(before, after, comparison.warnings);
  check_region_threads(before, after, do_threads_differ);
  // In alternation the load falls on both sides, and with other resources the use of the CPUs must differ.
  if (!comparison.options.is_paired && comparison.differences.empty()) check_load(before, after, comparison);
  const std::string &modes = before.study->first_job().facts.modes,
                    &later_modes = after.study->first_job().facts.modes;
  for (Measurement& measurement : after.all) {
    const Measurement* const earlier = before.find(measurement);
    // An event that names its own modes has them in its encoding.
    const auto is_in_default_modes = [](const std::string& encoding) { return encoding.ends_with('/'); };
    if (earlier != nullptr && modes != later_modes && !modes.empty() && !later_modes.empty() &&
        std::ranges::any_of(measurement.definition.encodings, is_in_default_modes))
      measurement.objection = "only one side counted the kernel";
  }
  for (const Measurements* const side : {&before, &after}) {
    if (side->study->is_whole()) continue;
    comparison.doubts.push_back(
        side->flaw.empty()
            ? formatted("{} lacks a file or a rank, or has a run that failed", side->study->path)
            : side->flaw);
    for (Measurement& measurement : after.all) {
      if (!side->flaw.empty()) measurement.objection = side->flaw;
    }
  }
}

}  // namespace countwise
