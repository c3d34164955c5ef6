#include "run/counting.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "run/passes.hpp"
#include "run/targets.hpp"

namespace countwise {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

double seconds_since(Run::Time start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Until the run ends or times out, calls `lap` after each period. 0 stands for no period.
Ending wait_for(Run& run, const RunOptions& options, nanoseconds period, const std::function<void()>& lap) {
  const Run::Time start = Clock::now();
  const Run::Time limit = options.timeout ? start + *options.timeout : Run::Time::max();
  while (true) {
    const Run::Time next =
        period.count() == 0 ? limit : start + ((Clock::now() - start) / period + 1) * period;
    if (const std::optional<Ending> ending = run.wait_until(std::min(next, limit))) return *ending;
    if (next >= limit) break;
    lap();
  }
  Ending ending = run.end();
  if (!options.command.empty()) ending.cut_off = "--timeout ended it";
  return ending;
}

void note_free_counters(const StatJob& job, bool are_short, Result& result) {
  Backend& backend = job.session.backend();
  for (std::string& note : backend.notes()) result.notes.push_back(std::move(note));
  // The notes of a driver that reserves its counters say how many it got.
  if (!backend.capabilities().shares_counters) return;
  const std::string note = free_counters_note(job.session, job.options, are_short);
  if (!note.empty()) result.notes.push_back(note);
}

}  // namespace

Outcome count_once(const StatJob& job, const Progress& progress, Result& result) {
  const RunOptions& options = job.options;
  const std::size_t asked = job.request.quantities.size();
  const Request counted = job.worker ? with_anchors(job.request, job.session.anchors()) : job.request;
  const Subrequest part =
      job.worker ? spread_subrequest(job.request, job.session.anchors(), job.session.machine(), *job.worker)
                 : subrequest_where(counted, [](std::size_t, std::size_t) { return true; });
  std::vector<ValueDefinition> definitions = definitions_of(counted);
  definitions.resize(counted.quantities.size());
  Aggregate aggregate(definitions);
  const auto snapshot = [&](TargetCount::Span span) {
    Interval interval{result.seconds, aggregate.values(span), aggregate.subtotals(span)};
    interval.values.resize(asked);
    add_unavailable(job.request, interval.values);
    for (Subtotal& subtotal : interval.subtotals) add_unavailable(job.request, subtotal.values);
    return interval;
  };

  const std::unique_ptr<Run> run =
      options.command.empty() ? run_beside(options.processes) : run_of_command(options.command);
  run->keep_on(options.cpus);
  start_targets(aggregate, job.session, counted, part, options, run->thread());
  const Run::Time start = Clock::now();
  if (const std::optional<Ending> failure = run->release()) return {*failure, false};
  const auto lap = [&] {
    aggregate.lap();
    result.seconds = seconds_since(start);
    if (!options.interval) return;
    Interval interval = snapshot(TargetCount::Span::last_lap);
    progress.interval_ended ? progress.interval_ended(interval)
                            : result.intervals.push_back(std::move(interval));
  };
  const bool has_error_bars = job.session.backend().capabilities().quick_reads;
  const nanoseconds period(has_error_bars ? aggregate.lap_nanoseconds() : 0);
  const Ending ending = wait_for(*run, options, options.interval.value_or(period), lap);
  lap();

  Interval whole = snapshot(TargetCount::Span::whole_run);
  result.values = std::move(whole.values);
  result.subtotals = std::move(whole.subtotals);
  if (definitions.size() > asked) {
    const Values with_work = aggregate.values(TargetCount::Span::whole_run);
    result.work = {.instructions = with_work[asked].value, .cycles = with_work.back().value};
  }
  for (TargetCount& target_count : aggregate.target_counts()) target_count.finish();
  note_free_counters(job, aggregate.lap_nanoseconds() > 0, result);
  return {ending};
}

Outcome count_in_passes(const StatJob& job, const Progress& progress, Result& result) {
  const RunOptions& options = job.options;
  Passes passes(job.session, job.request, command_target(options, Target::calling_thread));
  const InputPosition input;
  const Run::Time start = Clock::now();
  Ending first_failure;
  std::vector<int> statuses;
  while (statuses.size() < passes.count()) {
    if (progress.passes_done) progress.passes_done(statuses.size(), passes.count());
    input.restore();
    const std::unique_ptr<Run> run = run_of_command(options.command);
    run->keep_on(options.cpus);
    const Target target = command_target(options, run->thread());
    job.session.backend().check_target(target);
    TargetCount target_count(job.session, passes.next_subrequest(), target);
    target_count.start();
    if (const std::optional<Ending> failure = run->release()) return {*failure, false};
    const Ending ending = wait_for(*run, options, {}, {});
    target_count.lap();
    passes.record(std::move(target_count));
    statuses.push_back(ending.status);
    if (first_failure.status == 0) first_failure = ending;
    if (ending.interrupted) break;
  }
  if (progress.passes_done) progress.passes_done(passes.count(), passes.count());
  result.seconds = seconds_since(start);
  result.values = passes.values();
  add_unavailable(job.request, result.values);
  result.notes.push_back(formatted("Passes run: {} of {}.", statuses.size(), passes.count()));
  if (statuses.size() > 1 && input.is_pipe())
    result.notes.emplace_back(
        "Standard input is a pipe, so what one pass read of it the others did not get.");
  if (const std::string warning = passes.warning(); !warning.empty()) result.notes.push_back(warning);
  if (std::count(statuses.begin(), statuses.end(), statuses.front()) != std::ssize(statuses)) {
    result.notes.emplace_back("The passes differ in their exit status, and so may differ in work.");
  }
  note_free_counters(job, passes.count() > 1, result);
  return {first_failure};
}

}  // namespace countwise
