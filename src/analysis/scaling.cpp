#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/scaling_steps.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

// Powers of the number of workers by which the work must grow for the scaling to be weak. Work that is
// repeated in every rank grows too, so with one command it takes more.
constexpr double weak_growth_with_other_commands = 0.5;
constexpr double weak_growth_with_one_command = 0.85;
constexpr double notable_queued_share = 0.1;

// For each rank, or 0.
int known_threads_of(const Report& run) {
  if (const int threads = threads_of(run); threads > 0) return threads;
  int most = 0;
  for (const Region& region : run.regions.regions) most = std::max(most, region.threads);
  most /= static_cast<int>(ranks_of(run));
  return most > 1 ? most : run.job.facts.platform.allowed_cpus == 1 || run.time ? 1 : 0;
}

void add_run(Scaling& scaling, const std::string& path, Report run, int threads) {
  const int ranks = static_cast<int>(ranks_of(run));
  auto size = std::ranges::find_if(
      scaling.sizes, [&](const ScalingSize& each) { return each.ranks == ranks && each.threads == threads; });
  if (size == scaling.sizes.end())
    size = scaling.sizes.insert(size, {.study = {path, {}}, .ranks = ranks, .threads = threads});
  size->study.runs.push_back(std::move(run));
}

void add_runs(Scaling& scaling, std::vector<Study> studies, const std::vector<int>& given_threads) {
  std::set<std::tuple<std::string, double>> seen;
  std::string unknown;
  bool has_threads = false;
  for (std::size_t index = 0; index < studies.size(); ++index) {
    const std::string& path = studies[index].path;
    for (Report& run : studies[index].runs) {
      // One that is named twice is not a repeat.
      if (!seen.emplace(run.job.facts.id, run.job.facts.started).second) continue;
      const std::string flaw = run.job.facts.seconds > 0 || !run.job.is_whole ? flaw_of(run) : "has no time";
      scaling.is_whole = scaling.is_whole && run.is_whole && flaw.empty();
      for (const std::string& warning :
           flaw.empty() ? run.warnings : std::vector{formatted("Left out a run that {}.", flaw)}) {
        const std::string text = formatted("{}: {}", path, warning);
        if (std::ranges::count(scaling.warnings, text) == 0) scaling.warnings.push_back(text);
      }
      if (!flaw.empty()) continue;
      const int threads = given_threads.empty() ? known_threads_of(run) : given_threads.at(index);
      has_threads = has_threads || threads > 1;
      // With no setting OpenMP takes every CPU, so only a run that kept one busy is known to have one thread.
      const bool is_serial = cpu_seconds_of(run).value_or(INFINITY) <
                             1.1 * run.job.facts.seconds * static_cast<double>(ranks_of(run));
      if (threads == 0 && !is_serial) unknown = path;
      add_run(scaling, path, std::move(run), std::max(threads, 1));
    }
  }
  if (has_threads && !unknown.empty()) {
    throw Error(Cause::bad_request, formatted("{} does not tell how many threads it ran.", unknown),
                "Set OMP_NUM_THREADS for every run, or give a number for each JOB, as in --threads 1,2,4.");
  }
}

void order_sizes(Scaling& scaling) {
  std::vector<ScalingSize>& sizes = scaling.sizes;
  std::ranges::sort(sizes, {}, [](const ScalingSize& size) { return std::pair(size.workers(), size.ranks); });
  if (sizes.empty() || sizes.front().workers() == sizes.back().workers()) {
    throw Error(Cause::bad_request,
                formatted("A scaling study needs runs of two sizes or more, and {}.{}{}",
                          sizes.empty() ? "none of these is whole"
                                        : formatted("these all have {}",
                                                    counted(static_cast<std::size_t>(sizes.front().workers()),
                                                            "worker")),
                          scaling.is_whole ? "" : " ", scaling.is_whole ? "" : joined(scaling.warnings, " ")),
                "Give jobs with other numbers of ranks or threads. If the threads were not set by "
                "OMP_NUM_THREADS, give a number for each JOB, as in --threads 1,2,4.");
  }
  for (ScalingSize& size : sizes) {
    size.times = elapsed_times_of(size.study);
    std::ranges::sort(size.times);
    const Series series = series_of(size.times);
    size.seconds = series.mean;
    if (series.size > 1) size.seconds_error = series.error();
  }
}

// Without the words that only set the size, or start the ranks.
std::string problem_of(const ScalingSize& size) {
  std::vector<std::string> words;
  bool is_a_size = false;
  for (const std::string_view word : split(size.study.first_job().facts.subject, ' ')) {
    if (std::exchange(is_a_size, has_word("-n -np --np", word))) continue;
    if (word != "env" && !word.starts_with("OMP_NUM_THREADS=")) words.emplace_back(word);
  }
  return joined(words, " ");
}

// A program may take its number of threads as an argument.
bool differ_in_problem(const ScalingSize& one, const ScalingSize& other) {
  const std::string first = problem_of(one), second = problem_of(other);
  return !std::ranges::equal(
      split(first, ' '), split(second, ' '), [&](std::string_view left, std::string_view right) {
        return left == right || (one.threads != other.threads && left == std::to_string(one.threads) &&
                                 right == std::to_string(other.threads));
      });
}

// The best measure of the work that both have, with its growth.
std::optional<std::pair<const char*, double>> growth_of_work(const ScalingSize& base,
                                                             const ScalingSize& largest) {
  const auto flops = [](const Report& run) {
    const Value* const value = sound_value(run.values, "flop_count");
    return value == nullptr ? std::nullopt : std::optional(value->value);
  };
  // Threads that share a CPU seem to compute for longer than they do.
  const auto computing = [](const Report& run) {
    const std::optional<double> seconds = run.time.number("compute_seconds");
    // In a program that mostly sleeps or waits, the little computing says nothing of its work.
    if (seconds < run.time.split.total() / 4) return std::optional<double>();
    double queued = 0;
    for (const RankTime& rank : run.time.ranks) queued += rank.queued;
    return seconds ? std::optional(*seconds * std::max(1 - queued / run.time.split.total(), 0.0)) : seconds;
  };
  using Work = std::pair<const char*, std::function<std::optional<double>(const Report&)>>;
  for (const auto& [name, work] :
       {Work("floating-point operations", flops), Work("instructions", useful_instructions_in),
        Work("seconds of computing", computing)}) {
    const double less = mean_over(base, work).value_or(0), more = mean_over(largest, work).value_or(0);
    if (less > 0 && more > 0) return std::pair(name, more / less);
  }
  return std::nullopt;
}

void choose_kind(Scaling& scaling) {
  const ScalingSize &base = scaling.sizes.front(), &largest = scaling.sizes.back();
  const double workers = largest.workers() / base.workers();
  const bool differs = differ_in_problem(base, largest);
  const auto measured = growth_of_work(base, largest);
  const auto [name, growth] =
      measured.value_or(std::pair("worker-seconds", workers * largest.seconds / base.seconds));
  const double power = std::log(growth) / std::log(workers);
  // Commands may differ in no more than the name of a log. With as much work for each worker, the time does
  // not fall.
  constexpr double least_weak_time = 0.85;
  const bool is_weak =
      differs ? power >= weak_growth_with_other_commands && largest.seconds >= least_weak_time * base.seconds
              : measured && power >= weak_growth_with_one_command;
  scaling.kind = is_weak ? ScalingKind::weak : ScalingKind::strong;
  const std::string evidence =
      formatted("{:.3g} times the workers took {:.3g} times the {}", workers, growth, name);
  scaling.kind_reason = differs   ? formatted("the commands differ, {} {}", is_weak ? "and" : "but", evidence)
                        : is_weak ? evidence
                        : measured ? "every size ran the same command, and " + evidence
                                   : "every size ran the same command";
  for (const ScalingSize& size : scaling.sizes) {
    if (differs || !differ_in_problem(base, size)) continue;
    scaling.kind_reason = "the smallest and the largest size ran the same command";
    scaling.warnings.push_back(
        formatted("{} ran another command than the smallest and the largest size, so its figures may be of "
                  "another problem.",
                  size.text()));
  }
  if (!is_weak && std::abs(power - 1) <= 1 - weak_growth_with_one_command) {
    scaling.warnings.emplace_back(
        "The time hardly falls. If the program gives each worker the same work at every size, add --weak.");
  }
}

void add_speedups(Scaling& scaling) {
  const ScalingSize& base = scaling.sizes.front();
  for (ScalingSize& size : scaling.sizes) {
    size.ideal_speedup = size.workers() / base.workers();
    const double ratio = base.seconds / size.seconds;
    size.speedup = ratio * (scaling.kind == ScalingKind::weak ? size.ideal_speedup : 1);
    if (&size == &base || size.times.size() < 2 || base.times.size() < 2) continue;
    std::vector<double> stretched = size.times;
    for (double& time : stretched) time *= ratio;
    const Scatter scatter = unpooled_scatter(base.times, stretched);
    size.speedup_error =
        size.speedup * t_limit(0.05, scatter.freedom) * std::sqrt(scatter.variance) / base.seconds;
  }
}

// The seconds for which a mean rank's threads were ready with no CPU, in each second of the run.
std::optional<double> queued_share_of(const Report& run) {
  double queued = 0;
  for (const JobMember& member : run.job.members) queued += member.process->queued_seconds.value_or(0);
  double profiled = 0;
  for (const RankTime& rank : run.time.ranks) profiled += rank.queued;
  return std::max(queued, profiled) / static_cast<double>(ranks_of(run)) / run.job.facts.seconds;
}

void add_size_warnings(Scaling& scaling) {
  const ScalingSize& base = scaling.sizes.front();
  const Platform& first = base.study.first_job().facts.platform;
  for (const ScalingSize& size : scaling.sizes) {
    const Job& job = size.study.first_job();
    const Platform& platform = job.facts.platform;
    const double cpus = static_cast<double>(job.hosts()) * platform.cpus;
    if (cpus > 0 && size.workers() > cpus) {
      scaling.warnings.push_back(
          formatted("{} shared {:g} CPUs, so that size may show the machine's limit and not the program's.",
                    size.text(), cpus));
    }
    const double queued = mean_over(size, queued_share_of).value_or(0) / size.threads;
    if (queued > notable_queued_share) {
      scaling.warnings.push_back(formatted(
          "With {}, a worker waited for a CPU for {:.0f}% of the time, so that size shows the machine's "
          "load as well. Run it again on idle cores.",
          size.text(), 100 * queued));
    }
    if (platform.cpu_id != first.cpu_id && !platform.version.empty() && !first.version.empty())
      scaling.warnings.push_back(
          formatted("{} ran on another kind of CPU than {}.", size.text(), base.text()));
    const auto is_of_another_command = [&](const Report& run) {
      return run.job.facts.subject != job.facts.subject;
    };
    if (std::ranges::any_of(size.study.runs, is_of_another_command))
      scaling.warnings.push_back(formatted("The runs of {} are of different commands.", size.text()));
  }
}

}  // namespace

std::string ScalingSize::text() const {
  std::string of_ranks = counted(static_cast<std::size_t>(ranks), "rank"),
              of_threads = counted(static_cast<std::size_t>(threads), "thread");
  if (!study.first_job().facts.rank) return of_threads;
  return threads == 1 ? of_ranks : formatted("{} of {}", of_ranks, of_threads);
}

Scaling scaling_of(std::vector<Study> studies, const ScalingOptions& options) {
  Scaling scaling;
  add_runs(scaling, std::move(studies), options.threads);
  order_sizes(scaling);
  if (options.kind) {
    scaling.kind = *options.kind;
    scaling.kind_reason = "you said so";
  } else {
    choose_kind(scaling);
  }
  add_speedups(scaling);
  add_size_warnings(scaling);
  add_readings(scaling);
  const ScalingSize &base = scaling.sizes.front(), &largest = scaling.sizes.back();
  scaling.losses = breakdowns_of(base.study, largest.study,
                                 scaling.kind == ScalingKind::weak ? 1 : 1 / largest.ideal_speedup);
  for (Breakdown& losses : scaling.losses) {
    const auto rest = std::ranges::find_if(losses.parts, &TimePart::is_rest);
    std::ranges::stable_sort(losses.parts.begin(), rest, std::greater(), &TimePart::difference);
  }
  add_extrapolation(scaling, options.predicted_workers);
  add_findings(scaling);
  return scaling;
}

}  // namespace countwise
