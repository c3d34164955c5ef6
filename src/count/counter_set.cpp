#include "count/counter_set.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/process.hpp"
#include "count/trial.hpp"
#include "pmu/rules.hpp"

namespace countwise {
namespace {

bool has_type(const Plan& plan, std::uint32_t type) {
  return std::any_of(plan.events.begin(), plan.events.end(),
                     [&](const Event& event) { return event.best().type == type; });
}

Request fitted_to(const Target& target, const Machine& machine, Request request) {
  if (target.thread != Target::every_thread) return request;
  for (Quantity& quantity : request.quantities) {
    for (Event& operand : quantity.operands) narrow_for_whole_cpu(machine, operand);
  }
  return request;
}

bool shows_theft(const Reading& reading) {
  return reading.reason == Reason::counters_taken || reading.reason == Reason::counters_lost;
}

}  // namespace

CounterSet::CounterSet(Backend& backend, const Machine& machine, Request request, CountOptions options)
    : backend_(backend),
      machine_(machine),
      request_(fitted_to(options.target, machine, std::move(request))),
      options_(std::move(options)),
      readings_(request_.quantities.size()) {}

CounterSet::~CounterSet() {
  armed_slot_.leave();
  close();
}

const Plan& CounterSet::plan() {
  if (plan_) return *plan_;
  ArmedSlot::clear_thread();
  PlanOptions options;
  options.may_rotate = options_.may_rotate;
  options.anchors = options_.anchors;
  for (const auto& [quantity, period] : options_.periods) {
    if (options_.may_rotate) options.resident.push_back(quantity);
  }
  Plan plan = confirmed_plan(backend_, machine_, request_, options, options_.target);
  const auto watches = [](const Group& group) {
    return group.members.front().encoding.type == breakpoint_type;
  };
  if (std::count_if(plan.groups.begin(), plan.groups.end(), watches) > 1) {
    throw Error(Cause::conflict,
                "There are more breakpoints than debug registers, and Linux cannot rotate them.",
                "Watch fewer addresses in one run.");
  }
  return plan_.emplace(std::move(plan));
}

// After a fork the descriptors still lead to the parent's counters, which the child must leave alone.
bool CounterSet::is_ours() const noexcept {
  return opening_process_ == process_generation();
}

void CounterSet::open() {
  const Plan& confirmed = plan();
  const Target& target = options_.target;
  const Scheduling scheduling = options_.may_rotate ? Scheduling::multiplexed : Scheduling::pinned;
  estimator_.emplace(request_, confirmed, machine_, target, scheduling);
  if (options_.laps) lap_estimator_.emplace(request_, confirmed, machine_, target, scheduling);
  covers_whole_core_ = !backend_.capabilities().follows_threads;
  // On a hybrid machine one group may be for a kind of core that the target does not have.
  const bool may_be_plain = machine_.core_pmus.size() <= 1;
  plain_counts_ = may_be_plain ? PlainCounts(request_, confirmed) : PlainCounts();
  Interrupts interrupts{options_.signal, {}};
  for (const auto& [quantity, period] : options_.periods) {
    if (!interrupts.periods.emplace(confirmed.operands[quantity].front(), period).second) {
      throw Error(Cause::conflict,
                  formatted("{} is already sampled under another name.", request_.quantities[quantity].name),
                  "Set a threshold on one of the two.");
    }
  }
  counters_ = backend_.open(confirmed, target, scheduling, interrupts);
  if (!plain_counts_.empty()) shortcut_ = counters_->shortcut();
  opening_thread_ = backend_.thread_id();
  opening_process_ = process_generation();
  has_breakpoints_ = has_type(confirmed, breakpoint_type);
  // Breakpoints and tracepoints slow the program down for as long as they are on.
  stays_armed_ = options_.keep_armed && target.thread == Target::calling_thread && !target.inherit &&
                 backend_.capabilities().follows_threads && !has_breakpoints_ &&
                 !has_type(confirmed, tracepoint_type);
}

void CounterSet::close() noexcept {
  // A child of a fork may hold the descriptors open, and with them the counters.
  if (std::exchange(enabled_, false) && is_ours()) counters_->disable();
  shortcut_ = {};
  counters_.reset();
}

void CounterSet::try_opening() {
  plan();
  if (!counters_) open();
  close();
}

void CounterSet::start() {
  armed_slot_.leave();
  ArmedSlot::clear_thread();
  const bool other_thread =
      options_.target.thread == Target::calling_thread && opening_thread_ != backend_.thread_id();
  if (counters_ && (other_thread || !is_ours())) close();
  if (std::any_of(readings_.begin(), readings_.end(), shows_theft)) forget_plan();
  for (bool planned_afresh = !plan_;; planned_afresh = true) {
    try {
      if (!counters_) open();
      if (!std::exchange(enabled_, true) && !options_.target.start_on_exec) counters_->enable();
    } catch (...) {
      close();
      throw;
    }
    if (begin_interval() || planned_afresh) return;
    forget_plan();
  }
}

void CounterSet::forget_plan() noexcept {
  close();
  estimator_.reset();
  lap_estimator_.reset();
  plan_.reset();
  std::fill(readings_.begin(), readings_.end(), Reading());
}

std::span<const Tally> CounterSet::read_tallies(Read how, Estimator::Moment& moment) noexcept {
  if (!estimator_->needs_clock()) return (*counters_.*how)();
  const std::uint64_t before = backend_.nanoseconds();
  const std::span<const Tally> tallies = (*counters_.*how)();
  moment.nanoseconds = backend_.nanoseconds();
  moment.skew = moment.nanoseconds - before;
  return tallies;
}

// False if the plan no longer holds.
bool CounterSet::begin_interval() noexcept {
  Estimator::Moment moment;
  const std::span<const Tally> tallies = read_tallies(&Counters::read_baseline, moment);
  estimator_->begin_interval(tallies, moment);
  if (!plain_counts_.empty()) plain_counts_.begin_interval(tallies.front());
  if (lap_estimator_) lap_estimator_->begin_interval(tallies, moment);
  return std::all_of(tallies.begin(), tallies.end(),
                     [](const Tally& tally) { return tally.state == GroupState::counting; });
}

void CounterSet::reset() noexcept {
  begin_interval();
}

std::span<const Reading> CounterSet::read() noexcept {
  Estimator::Moment moment;
  const std::span<const Tally> tallies = read_tallies(&Counters::read, moment);
  return estimate(tallies, moment);
}

std::span<const Reading> CounterSet::estimate(std::span<const Tally> tallies,
                                              Estimator::Moment moment) noexcept {
  estimator_->estimate(tallies, moment, readings_);
  if (!options_.may_rotate) {
    // Inherited and attached groups cannot be pinned, so even an exact set can be made to take turns.
    for (Reading& reading : readings_) {
      if (reading.reason == Reason::counters_taken) reading = not_measured(Reason::counters_lost);
    }
  }
  if (covers_whole_core_) {
    for (Reading& reading : readings_) {
      if (reading.reason == Reason::none) reading.reason = Reason::whole_core;
    }
  }
  return readings_;
}

CounterSet::Lap CounterSet::lap() {
  Estimator::Moment moment;
  const std::span<const Tally> tallies = read_tallies(&Counters::read, moment);
  const auto operands_by = [&](Estimator& estimator) {
    estimator.estimate(tallies, moment, readings_);
    std::vector<std::vector<Reading>> operands(readings_.size());
    for (std::size_t quantity = 0; quantity < operands.size(); ++quantity) {
      for (std::size_t index = 0; index < request_.quantities[quantity].operands.size(); ++index) {
        Reading& operand = operands[quantity].emplace_back(estimator.operand(quantity, index));
        if (operand.reason == Reason::rotated && shows_theft(readings_[quantity])) {
          operand.reason = Reason::counters_taken;
        }
      }
    }
    return operands;
  };
  Lap lap;
  lap.latest = operands_by(*lap_estimator_);
  lap.busy_time = lap_estimator_->busy_time();
  lap_estimator_->begin_interval(tallies, moment);
  lap.so_far = operands_by(*estimator_);
  return lap;
}

void CounterSet::stop() noexcept {
  if (!counters_) return;
  // Only a new event begins a whole period afresh.
  if (!is_ours() || !options_.periods.empty()) return close();
  if (!stays_armed_ || opening_thread_ != backend_.thread_id()) {
    counters_->disable();
    enabled_ = false;
  }
  if (enabled_ || has_breakpoints_) armed_slot_.enter(*this);
}

std::optional<std::size_t> CounterSet::pause(int source) noexcept {
  const std::optional<std::size_t> event = enabled_ ? counters_->pause(source) : std::nullopt;
  if (!event || !plan_) return std::nullopt;
  for (const auto& [quantity, period] : options_.periods) {
    if (plan_->operands[quantity].front() == *event) return quantity;
  }
  return std::nullopt;
}

void CounterSet::resume(int source) noexcept {
  if (enabled_) counters_->resume(source);
}

void CounterSet::give_way() noexcept {
  // A breakpoint holds its register even while it is disabled.
  if (has_breakpoints_ || !is_ours()) return close();
  counters_->disable();
  enabled_ = false;
}

}  // namespace countwise
