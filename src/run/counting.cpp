#include "run/counting.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "estimate/total.hpp"
#include "run/command_regions.hpp"
#include "run/control.hpp"
#include "run/passes.hpp"
#include "run/targets.hpp"

namespace countwise {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

double seconds_since(Run::Time start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Something to do every so often while the run lasts.
struct Chore {
  nanoseconds period;  // 0 for never
  std::function<void()> action;
  Run::Time due{};
};

Ending wait_for(Run& run, const RunOptions& options, std::vector<Chore> chores) {
  const Run::Time start = Clock::now();
  const Run::Time limit = options.timeout ? start + *options.timeout : Run::Time::max();
  const auto schedule = [&](Chore& chore) {
    chore.due = start + ((Clock::now() - start) / chore.period + 1) * chore.period;
  };
  std::erase_if(chores, [](const Chore& chore) { return chore.period.count() == 0; });
  std::ranges::for_each(chores, schedule);
  while (true) {
    const auto next = std::ranges::min_element(chores, {}, &Chore::due);
    const Run::Time due = next == chores.end() ? limit : std::min(next->due, limit);
    if (const std::optional<Ending> ending = run.wait_until(due)) return *ending;
    if (due >= limit) break;
    next->action();
    schedule(*next);
  }
  Ending ending = run.end();
  if (!options.command.empty()) ending.cut_off = "--timeout ended it";
  return ending;
}

bool has_operand(const Request& request, const std::function<bool(const Event&)>& is_wanted) {
  return std::ranges::any_of(request.quantities, [&](const Quantity& quantity) {
    return std::ranges::any_of(quantity.operands, is_wanted);
  });
}

nanoseconds polling_period(const Request& request) {
  const bool has_sensors =
      has_operand(request, [](const Event& event) { return event.best().type == sensor_type; });
  return std::chrono::milliseconds(has_sensors ? 50 : 0);
}

// Counting as -D and --control turn it on and off.
class CountingSwitch {
 public:
  CountingSwitch(const StatJob& job, Aggregate& aggregate)
      : aggregate_(aggregate), delay_(job.options.delay) {
    if (job.options.control.empty()) return;
    if (has_operand(job.request, [](const Event& event) { return event.best().pmu.starts_with("hv_"); }))
      throw Error(Cause::unsupported, "The hypervisor's counters cannot be paused, as --control would.",
                  "Use -D, or regions.");
    control_.emplace(job.options.control);
  }

  // Once the sets have started.
  void begin() {
    has_counted_ = has_counted_in_lap_ = !delay_;
    began_ = Clock::now();
    if (delay_) set(false);
  }

  void check() {
    if (delay_ && !has_counted_ && Clock::now() - began_ >= *delay_) set(true);
    if (control_) control_->obey([this](bool counts) { set(counts); });
  }

  void mark(Values& values, TargetCount::Span span) const {
    if (!has_counted_ || (span == TargetCount::Span::last_lap && !has_counted_in_lap_))
      values.assign(values.size(), missing_value(Reason::switched_off, "counting had not been switched on"));
  }

  void begin_lap() { has_counted_in_lap_ = is_on_; }

 private:
  void set(bool counts) {
    is_on_ = counts;
    has_counted_in_lap_ = has_counted_in_lap_ || counts;
    const bool is_first = counts && !std::exchange(has_counted_, true);
    aggregate_.for_each_set([&](CounterSet& set) {
      if (is_first) set.reset();
      counts ? set.switch_on() : set.switch_off();
    });
  }

  Aggregate& aggregate_;
  std::optional<nanoseconds> delay_;
  std::optional<ControlChannel> control_;
  Run::Time began_;
  bool has_counted_ = true;
  bool has_counted_in_lap_ = true;
  bool is_on_ = true;
};

// user_time and system_time, which are known only when the command has ended.
void add_command_times(const Request& request, const Ending& ending,
                       const std::vector<ValueDefinition>& definitions, Values& values) {
  for (std::size_t index = 0; index < request.quantities.size(); ++index) {
    std::vector<Reading> times;
    bool has_one = false;
    for (const Event& event : request.quantities[index].operands) {
      const Encoding& encoding = event.best();
      const std::optional<double> seconds =
          encoding.config == user_time ? ending.user_seconds : ending.system_seconds;
      const bool is_time = encoding.type == duration_type && encoding.config != wall_time;
      times.push_back(is_time && seconds ? exact(static_cast<std::uint64_t>(*seconds * 1e9))
                                         : not_measured(Reason::elsewhere));
      has_one = has_one || is_time;
    }
    if (!has_one) continue;
    Total total(definitions[index]);
    total.add(values[index]);
    total.add(value_of(definitions[index], times));
    values[index] =
        ending.user_seconds
            ? total.value()
            : missing_value(Reason::unavailable, "only a command that is itself counted, on Linux, has it");
  }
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
  const Subrequest subrequest =
      job.worker ? spread_subrequest(job.request, job.session.anchors(), job.session.machine(), *job.worker)
                 : whole_of(counted);
  std::vector<ValueDefinition> definitions = definitions_of(counted);
  definitions.resize(counted.quantities.size());
  Aggregate aggregate(definitions);
  CountingSwitch counting(job, aggregate);
  const auto snapshot = [&](TargetCount::Span span) {
    Interval interval{result.seconds, aggregate.values(span), aggregate.subtotals(span),
                      aggregate.busy_time(span)};
    interval.values.resize(asked);
    counting.mark(interval.values, span);
    add_unavailable(job.request, interval.values);
    for (Subtotal& subtotal : interval.subtotals) {
      subtotal.values.resize(asked);
      counting.mark(subtotal.values, span);
      add_unavailable(job.request, subtotal.values);
    }
    return interval;
  };

  std::optional<CommandRegions> regions;
  bool competes = false;
  if (!job.events.empty() || !job.metrics.empty()) {
    const Target caller{.modes = options.modes()};
    const Request own =
        narrowed(subrequest, [](const Encoding& encoding) { return !encoding.is_shared(); }).request;
    competes = competes_with_itself(job.session.backend(), plan_countable(job.session, own, caller), caller);
    regions.emplace(job.events, job.metrics, competes);
  }
  const std::unique_ptr<Run> run =
      !options.command.empty() ? run_of_command(options.command)
                               : run_beside(options.threads.empty() ? options.processes : options.threads);
  run->keep_on(options.cpus);
  // One reader is enough for a node.
  start_targets(aggregate, job.session, counted, subrequest, options, run->thread(),
                !result.rank || result.rank->local_number == 0);
  counting.begin();
  const Run::Time start = Clock::now();
  if (const std::optional<Ending> failure = run->release()) return {*failure, false};
  const auto lap = [&] {
    aggregate.lap();
    result.seconds = seconds_since(start);
    if (!options.interval) return;
    Interval interval = snapshot(TargetCount::Span::last_lap);
    counting.begin_lap();
    progress.interval_ended ? progress.interval_ended(interval)
                            : result.intervals.push_back(std::move(interval));
  };
  const bool has_error_bars = job.session.backend().capabilities().quick_reads;
  const nanoseconds period(has_error_bars ? aggregate.lap_nanoseconds() : 0);
  using namespace std::chrono_literals;

  const auto serve_regions = [&] { regions->serve([&] { aggregate.for_each_set(&CounterSet::hand_over); }); };
  Ending ending = wait_for(
      *run, options,
      {{.period = options.interval.value_or(period), .action = lap},
       {.period = options.is_switched() ? 1ms : 0ms, .action = [&] { counting.check(); }},
       {.period = polling_period(job.request), .action = [&] { aggregate.for_each_set(&CounterSet::poll); }},
       {.period = competes ? 20ms : 0ms, .action = serve_regions}});
  lap();
  // There the command only sets the duration.
  if (options.is_attached() || options.counts_cpus())
    ending.user_seconds = ending.system_seconds = std::nullopt;

  Interval whole = snapshot(TargetCount::Span::whole_run);
  result.values = std::move(whole.values);
  result.subtotals = std::move(whole.subtotals);
  if (definitions.size() > asked) {
    const Values with_work = aggregate.values(TargetCount::Span::whole_run);
    result.work = {.instructions = with_work[asked].value, .cycles = with_work.back().value};
  }
  result.work.nanoseconds = whole.busy_time;
  add_command_times(job.request, ending, definitions, result.values);
  if (regions) regions->collect(job.session.machine(), job.request, result);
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
    const auto poll = [&] {
      if (target_count.counter_set() != nullptr) target_count.counter_set()->poll();
    };
    const Ending ending = wait_for(*run, options, {{.period = polling_period(job.request), .action = poll}});
    target_count.lap();
    passes.record(std::move(target_count));
    statuses.push_back(ending.status);
    if (first_failure.status == 0) first_failure = ending;
    if (ending.interrupted) break;
  }
  if (progress.passes_done) progress.passes_done(passes.count(), passes.count());
  result.seconds = seconds_since(start);
  result.values = passes.values();
  add_command_times(job.request, first_failure, result.definitions, result.values);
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
