#include "collect/counts.hpp"

#include <algorithm>
#include <cmath>

#include "collect/control.hpp"
#include "collect/targets.hpp"
#include "core/format.hpp"
#include "estimate/total.hpp"
#include "plan/rotation.hpp"

namespace countwise {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

double seconds_since(Run::Time start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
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

bool is_command_time(const Event& event) {
  return event.best().type == duration_type && event.best().config != wall_time;
}

std::optional<CpuTimes> times_of(const Process& ended) {
  if (!ended.user_seconds || !ended.system_seconds) return std::nullopt;
  return CpuTimes{*ended.user_seconds, *ended.system_seconds};
}

// user_time and system_time, which come from the system's account and not from a counter.
void add_command_times(const Request& request, const std::optional<CpuTimes>& spent, Values& values) {
  const std::vector<ValueDefinition> definitions = definitions_of(request);
  for (std::size_t index = 0; index < request.quantities.size(); ++index) {
    std::vector<Reading> times;
    bool has_one = false;
    for (const Event& event : request.quantities[index].operands) {
      const CpuTimes known = spent.value_or(CpuTimes());
      const double seconds = event.best().config == user_time ? known.user_seconds : known.system_seconds;
      const bool is_time = is_command_time(event);
      times.push_back(is_time && spent ? exact(static_cast<std::uint64_t>(std::llround(seconds * 1e9)))
                                       : not_measured(Reason::elsewhere));
      has_one = has_one || is_time;
    }
    if (!has_one) continue;
    Total total(definitions[index]);
    total.add(values[index]);
    total.add(value_of(definitions[index], times));
    values[index] =
        spent ? total.value()
              : missing_value(Reason::unavailable, "only a command that is itself counted, on Linux, has it");
  }
}

void note_free_counters(const StatJob& job, bool are_short, Process& process) {
  Backend& backend = job.session.backend();
  for (std::string& note : backend.notes()) process.notes.push_back(std::move(note));
  // The notes of a driver that reserves its counters say how many it got.
  if (!backend.capabilities().shares_counters) return;
  const std::string note = free_counters_note(job.session, job.options, are_short);
  if (!note.empty()) process.notes.push_back(note);
}

Id last_process(const Dataset& dataset) {
  return static_cast<Id>(dataset.processes.size() - 1);
}

// An estimate's last digits mean nothing, and in a timeline they would be most of the file.
void shorten(const ValueDefinition& definition, Value& value) {
  if (value.status != Status::estimated || is_gap(value.reason)) return;
  for (std::optional<double>& operand : value.operands) {
    if (operand && std::abs(*operand) > (definition.is_count ? 100 : 1e4)) operand = std::round(*operand);
  }
  for (double* const share : {&value.coverage, &value.operand_coverage}) {
    if (*share > 0.01) *share = std::floor(*share * 1000 + 1e-6) / 1000;
  }
  apply_formula(definition, value);
}

// One run of the command, for one group.
class PassCollector final : public Collector {
 public:
  PassCollector(const StatJob& job, Passes& passes) : job_(job), passes_(passes) {}

  void open(Run& run) override {
    run.keep_on(job_.options.cpus);
    const Target target = command_target(job_.options, run.thread());
    job_.session.backend().check_target(target);
    count_ = std::make_unique<TargetCount>(job_.session, passes_.next_subrequest(), target);
    count_->start();
  }
  std::vector<Chore> start() override {
    if (count_->counter_set() == nullptr) return {};
    return {{.period = polling_period(job_.request), .action = [this] { count_->counter_set()->poll(); }}};
  }
  void finish() override {
    count_->lap();
    passes_.record(std::move(*count_));
  }

 private:
  const StatJob& job_;
  Passes& passes_;
  std::unique_ptr<TargetCount> count_;
};

}  // namespace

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

CountCollector::CountCollector(const StatJob& job, const Progress& progress, Dataset& dataset)
    : job_(job),
      progress_(progress),
      dataset_(dataset),
      counted_(job.worker ? with_anchors(job.request, job.session.anchors()) : job.request),
      subrequest_(job.worker ? spread_subrequest(job.request, job.session.anchors(), job.session.machine(),
                                                 *job.worker)
                             : whole_of(counted_)),
      definitions_(definitions_of(counted_)),
      aggregate_(definitions_),
      counting_(std::make_unique<CountingSwitch>(job, aggregate_)) {
  definitions_.resize(counted_.quantities.size());
}

CountCollector::~CountCollector() = default;

bool CountCollector::competes_with_itself() const {
  const Target caller{.modes = job_.options.modes()};
  const Request own =
      narrowed(subrequest_, [](const Encoding& encoding) { return !encoding.is_shared(); }).request;
  const Plan plan = plan_countable(job_.session, own, caller);
  return turn_count(plan) > 1 || std::ranges::any_of(plan.groups, [&](const Group& group) {
           if (group.pmu == "software") return false;
           Group doubled = group;
           doubled.members.insert(doubled.members.end(), group.members.begin(), group.members.end());
           try {
             return !job_.session.backend().runs(plan.events, doubled, caller);
           } catch (const Error&) {
             return true;
           }
         });
}

double CountCollector::hand_over() {
  aggregate_.lap();
  aggregate_.for_each_set(&CounterSet::hand_over);
  return aggregate_.busy_time(TargetCount::Span::whole_run);
}

void CountCollector::open(Run& run) {
  run.keep_on(job_.options.cpus);
  command_ = run.thread();
  // One reader is enough for a node.
  const std::optional<Rank>& rank = dataset_.processes.back().rank;
  start_targets(aggregate_, job_.session, counted_, subrequest_, job_.options, run.thread(),
                !rank || rank->local_number == 0);
}

std::vector<Chore> CountCollector::start() {
  using namespace std::chrono_literals;
  const RunOptions& options = job_.options;
  counting_->begin();
  began_ = Clock::now();
  const bool has_error_bars = job_.session.backend().capabilities().quick_reads;
  const nanoseconds period(has_error_bars ? aggregate_.lap_nanoseconds() : 0);
  return {{.period = options.interval.value_or(period), .action = [this] { lap(); }},
          {.period = options.is_switched() ? 1ms : 0ms, .action = [this] { counting_->check(); }},
          {.period = polling_period(job_.request),
           .action = [this] { aggregate_.for_each_set(&CounterSet::poll); }}};
}

// The whole's, then each subtotal's.
std::vector<Row> CountCollector::rows_of(TargetCount::Span span) {
  std::vector<Subtotal> parts = aggregate_.subtotals(span);
  parts.insert(parts.begin(), {{}, aggregate_.values(span), aggregate_.busy_time(span)});
  const std::size_t asked = job_.request.quantities.size();
  std::vector<Row> rows;
  for (auto& [location, values, busy_time] : parts) {
    const bool is_the_total = span == TargetCount::Span::whole_run && rows.empty();
    const Work work = is_the_total && values.size() > asked
                          ? Work{.instructions = values[asked].value, .cycles = values.back().value}
                          : Work();
    values.resize(asked);
    for (std::size_t index = 0; span == TargetCount::Span::last_lap && index < asked; ++index)
      shorten(definitions_[index], values[index]);
    counting_->mark(values, span);
    add_unavailable(job_.request, values);
    if (is_the_total) add_command_times(job_.request, times_of(dataset_.processes.back()), values);
    if (span == TargetCount::Span::last_lap && rows.empty() && has_operand(job_.request, is_command_time))
      add_command_times(job_.request, times_of_lap(), values);
    location.process = last_process(dataset_);
    Row& row = rows.emplace_back(
        dataset_.row_of(dataset_.locations.id_of(location), root_context, job_.measures, values));
    row.add(Role::busy_time, busy_time);
    row.add(Role::instructions, work.instructions);
    row.add(Role::cycles, work.cycles);
  }
  return rows;
}

std::optional<CpuTimes> CountCollector::times_of_lap() {
  const Process& process = dataset_.processes.back();
  if (job_.options.is_attached() || job_.options.counts_cpus()) return std::nullopt;
  const std::optional<CpuTimes> so_far = process.exit_status ? times_of(process) : cpu_times_so_far(command_);
  if (!so_far) return std::nullopt;
  // A child that is reaped while the processes are being read may be missed once.
  const CpuTimes lap{.user_seconds = std::max(0.0, so_far->user_seconds - lapped_times_.user_seconds),
                     .system_seconds = std::max(0.0, so_far->system_seconds - lapped_times_.system_seconds)};
  lapped_times_.user_seconds += lap.user_seconds;
  lapped_times_.system_seconds += lap.system_seconds;
  return lap;
}

void CountCollector::lap() {
  aggregate_.lap();
  if (!job_.options.interval) return;
  const auto end = std::chrono::ceil<std::chrono::microseconds>(Clock::now() - began_);
  std::vector<Row> rows = rows_of(TargetCount::Span::last_lap);
  for (Row& row : rows) row.end = std::max<std::int64_t>(end.count(), 1);
  counting_->begin_lap();
  if (progress_.interval_ended) return progress_.interval_ended(rows);
  std::ranges::move(rows, std::back_inserter(dataset_.rows));
}

void CountCollector::finish() {
  lap();
  std::ranges::move(rows_of(TargetCount::Span::whole_run), std::back_inserter(dataset_.rows));
  for (TargetCount& target_count : aggregate_.target_counts()) target_count.finish();
  note_free_counters(job_, aggregate_.lap_nanoseconds() > 0, dataset_.processes.back());
}

Outcome count_in_passes(const StatJob& job, const Progress& progress, Dataset& dataset) {
  Passes passes(job.session, job.request, command_target(job.options, Target::calling_thread));
  const RepeatedInput input;
  const Run::Time start = Clock::now();
  Outcome outcome;
  Process first_failure;
  std::vector<int> statuses;
  while (statuses.size() < passes.count()) {
    if (progress.passes_done) progress.passes_done(statuses.size(), passes.count());
    if (passes.count() > 1) input.begin_run();
    PassCollector collector(job, passes);
    Process pass;
    Outcome own = run_once(job.options, {&collector}, pass);
    if (!own.has_started) return own;
    statuses.push_back(own.ending.status);
    if (outcome.ending.status == 0) std::tie(outcome, first_failure) = std::tie(own, pass);
    if (own.ending.interrupted) break;
  }
  if (progress.passes_done) progress.passes_done(passes.count(), passes.count());
  Process& process = dataset.processes.back();
  process.seconds = seconds_since(start);
  process.exit_status = first_failure.exit_status;
  process.cut_off = first_failure.cut_off;
  Values values = passes.values();
  add_command_times(job.request, times_of(first_failure), values);
  add_unavailable(job.request, values);
  dataset.rows.push_back(dataset.row_of(dataset.locations.id_of({.process = last_process(dataset)}),
                                        root_context, job.measures, values));
  std::vector<std::string>& notes = process.notes;
  notes.push_back(formatted("Passes run: {} of {}.", statuses.size(), passes.count()));
  if (const std::string warning = passes.warning(); !warning.empty()) notes.push_back(warning);
  if (std::ranges::count(statuses, statuses.front()) != std::ssize(statuses))
    notes.emplace_back("The passes differ in their exit status, and so may differ in work.");
  note_free_counters(job, passes.count() > 1, process);
  return outcome;
}

}  // namespace countwise
