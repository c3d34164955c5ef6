#include "count/counter_set.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/fork_safe.hpp"
#include "core/process.hpp"
#include "count/set_plan.hpp"
#include "plan/spread.hpp"
#include "pmu/rules.hpp"

namespace countwise {
namespace {

std::shared_ptr<const Request> fitted_to(const Target& target, const Machine& machine,
                                         std::shared_ptr<const Request> request) {
  if (target.thread != Target::every_thread) return request;
  Request fitted = *request;
  for (Quantity& quantity : fitted.quantities) {
    for (Event& operand : quantity.operands) narrow_for_whole_cpu(machine, operand);
  }
  return std::make_shared<const Request>(std::move(fitted));
}

bool have_same_groups(const Plan& one, const Plan& other) {
  return std::ranges::equal(one.groups, other.groups, [](const Group& left, const Group& right) {
    return std::ranges::equal(left.members, right.members, {}, &Member::encoding, &Member::encoding);
  });
}

// The open sets that have breakpoints, since a breakpoint holds its register even while it is disabled.
struct Watchers {
  ForkSafeRecursiveMutex mutex;
  std::vector<CounterSet*> sets;
};

Watchers& watchers() {
  const DeferredFork until_made;
  static Watchers& all = *new Watchers;
  return all;
}

}  // namespace

CounterSet::CounterSet(Backend& backend, const Machine& machine, std::shared_ptr<const Request> request,
                       CountOptions options, Visitors* visitors)
    : backend_(backend),
      machine_(machine),
      request_(fitted_to(options.target, machine, std::move(request))),
      options_(std::move(options)),
      has_breakpoints_(has_event_of_type(*request_, breakpoint_type)),
      periods_(options_.periods),
      visitors_(visitors) {}

// If there are too few, the stopped sets of the same thread give theirs up, until they are started again.
template <typename Action>
void CounterSet::with_debug_registers(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (!has_breakpoints_ || error.cause() != Cause::conflict) throw;
    const std::lock_guard lock(watchers().mutex);
    const int thread = options_.target.thread;
    for (CounterSet* const other : std::vector(watchers().sets)) {
      const int counted = other->opened().counted_thread();
      // New descriptors would not count the threads that have inherited the old.
      if (other->switch_ == Switch::off && !other->options_.target.inherit &&
          (counted == backend_.thread_id() || counted == thread)) {
        other->close();
      }
    }
    action();
  }
}

const std::shared_ptr<const SetPlan>& CounterSet::shared_plan() {
  if (plan_) return plan_;
  ArmedSlot::clear_thread();
  with_debug_registers(
      [&] { plan_ = std::make_shared<const SetPlan>(backend_, machine_, request_, options_); });
  return plan_;
}

void CounterSet::open() {
  if (is_open_) return;
  Target target = options_.target;
  if (opened_ && opened().is_ours() && opened().counted_thread() != backend_.thread_id())
    target.thread = opened().counted_thread();
  const Capabilities capabilities = backend_.capabilities();
  const bool may_arm = options_.keep_armed && target.thread == Target::calling_thread;
  // Breakpoints and tracepoints slow the program down for as long as they are on.
  const bool stays_armed = may_arm && !target.inherit && capabilities.follows_threads && !has_breakpoints_ &&
                           !has_event_of_type(*request_, tracepoint_type) &&
                           !has_shared_operands(*request_) && options_.periods.empty();
  std::unique_ptr<OpenSet> opened;
  shared_plan();
  const auto open_as = [&](OpenSet::Use use, const std::shared_ptr<const SetPlan>& plan) {
    return std::make_unique<OpenSet>(backend_, plan, options_, target, use);
  };
  with_debug_registers(
      [&] { opened = open_as(stays_armed ? OpenSet::Use::armed : OpenSet::Use::usual, plan_); });
  std::unique_ptr<OpenSet> spare =
      can_have_spare() && !stays_armed ? open_as(OpenSet::Use::spare, plan_->apart) : nullptr;
  for (const auto& [quantity, period] : periods_) {
    if (period != options_.periods.at(quantity))
      opened->counters().set_period(opened->plan().operands[quantity].front(), period);
  }
  if (may_arm) armed_slot_.attach();
  readings_.resize(request_->quantities.size());
  operands_.resize(opened->estimator().operand_count());
  if (opened_) retired_.add(std::move(opened_), visitors_);
  if (spare_) retired_.add(std::move(spare_), visitors_);
  opened_ = std::move(opened);
  spare_ = std::move(spare);
  unused_spare_ = spare_.get();
  current_ = opened_.get();
  stays_armed_ = stays_armed;
  halts_early_ = opened_->is_read_while_off() && !stays_armed;
  if (has_breakpoints_) {
    const std::lock_guard lock(watchers().mutex);
    watchers().sets.push_back(this);
  }
  is_open_ = true;
}

void CounterSet::close() noexcept {
  std::unique_lock<ForkSafeRecursiveMutex> lock;
  if (has_breakpoints_) lock = std::unique_lock(watchers().mutex);
  if (!is_open_.exchange(false)) return;
  if (has_breakpoints_) std::erase(watchers().sets, this);
  armed_slot_.detach();
  // A child of a fork may hold the descriptors open, and with them the counters.
  disable();
  unused_spare_ = nullptr;
  opened().close();
}

void CounterSet::release() noexcept {
  close();
  current_ = nullptr;
  opened_.reset();
  spare_.reset();
}

bool CounterSet::move_to_calling_thread() noexcept {
  if (is_open_ && !options_.keep_armed && !has_breakpoints_ && opened().move_to_calling_thread()) return true;
  close();
  return false;
}

void CounterSet::enable() {
  OpenSet& set = opened();
  // Even an armed set may have been switched off since.
  const bool is_counting = stays_armed_ && switch_ == Switch::on && set.counters().is_known_to_count();
  switch_.store(Switch::on, std::memory_order_release);
  if (is_counting || options_.target.start_on_exec) return;
  try {
    set.enable();
  } catch (...) {
    close();
    throw;
  }
}

void CounterSet::disable() noexcept {
  if (switch_.load(std::memory_order_relaxed) == Switch::off) return;
  switch_.store(Switch::going_off, std::memory_order_relaxed);
  if (OpenSet& set = opened(); set.is_ours()) set.disable();
  Switch expected = Switch::going_off;
  switch_.compare_exchange_strong(expected, Switch::off);
}

// A set whose intervals are added up is estimated through a short wait, and may be started in a signal
// handler.
bool CounterSet::is_starved() const noexcept {
  constexpr std::uint64_t ten_ticks_ns = 40'000'000;
  return time_starved_.load(std::memory_order_relaxed) > (options_.adds_intervals ? ten_ticks_ns : 0);
}

void CounterSet::prepare() {
  armed_slot_.leave();
  ArmedSlot::clear_thread();
  bool misses_turns = false;
  if (is_open_.load(std::memory_order_relaxed) && !is_starved() && opened().is_ours()) {
    misses_turns = opened().would_miss_turns() && !change_to_spare_before_run(opened());
    OpenSet& set = opened();
    if (!misses_turns && set.is_read_while_off() && set.begin_run()) return;
    if (!misses_turns && !set.is_read_while_off() && set.counters().is_intact()) return set.forget_baseline();
  }
  recover(misses_turns);
  opened().is_read_while_off() ? static_cast<void>(opened().begin_run()) : opened().forget_baseline();
}

void CounterSet::begin() {
  const bool has_baseline = opened().is_read_while_off();
  armed_slot_.mark_running(true);
  enable();
  if (has_baseline || opened().begin_run()) return;
  recover();
  armed_slot_.mark_running(true);
  enable();
  opened().begin_run();
}

// Leaves it open and disabled, with counters that it can get now if there are any.
[[gnu::cold]] void CounterSet::recover(bool misses_turns) {
  const DeferredCancellation until_returned;
  const bool is_plan_new = !plan_;
  disable();
  if (is_open_ && !(opened().is_ours() && opened().counters().is_intact())) close();
  const bool has_failed = is_open_;
  open();
  const bool was_starved = is_starved() || misses_turns;
  time_starved_ = 0;
  if (is_plan_new || options_.target.start_on_exec) return;
  const bool has_pinned = !options_.may_rotate || !options_.exact.empty();
  const bool is_worth_trying = has_failed || (has_pinned && backend_.capabilities().keeps_totals);
  const bool runs =
      !is_worth_trying || (backend_.capabilities().keeps_totals && gets_counters(opened().counters()));
  // New descriptors would not count the threads that have inherited these.
  if ((runs && !was_starved) || (has_failed && options_.target.inherit)) return;
  // A CPU that was offline has left its events dead.
  if (!runs || options_.target.thread == Target::every_thread) close();
  plan_again();
}

// Open counters are kept if the plan comes out the same, and with them what is known of their coverage.
void CounterSet::plan_again() {
  plan_.reset();
  if (has_breakpoints_) close();
  try {
    if (is_open_ && !have_same_groups(plan(), opened().plan())) close();
  } catch (const Error&) {
    close();  // the trial may have lacked only these descriptors
  }
  open();
}

void CounterSet::stop() noexcept {
  if (!is_open_.load(std::memory_order_relaxed)) return;
  const std::uint64_t starved = opened().time_starved();
  time_starved_.store(starved == 0 ? 0 : time_starved_ + starved, std::memory_order_relaxed);
  armed_slot_.mark_running(false);
  if (!stays_armed_ || !opened().is_ours() || !armed_slot_.enter()) disable();
}

void CounterSet::switch_off() noexcept {
  if (std::exchange(is_switched_off_, true)) return;
  opened().counters().disable();
  opened().stop_clock();
}

void CounterSet::switch_on() {
  if (!std::exchange(is_switched_off_, false)) return;
  opened().restart_clock();
  opened().counters().enable();
}

// Here and in a read, another thread may change to the spare meanwhile.
void CounterSet::reset() noexcept {
  for (OpenSet* set = nullptr; set != &opened();) {
    set = &opened();
    set->begin_next_interval();
  }
}

void CounterSet::read_into(std::span<Reading> readings, std::span<Reading> operands,
                           bool is_provisional) noexcept {
  for (OpenSet* set = nullptr; set != &opened();) {
    set = &opened();
    set->read(readings, operands, is_provisional);
    if (set->misses_turns()) change_to_spare_in_run(*set);
  }
}

std::span<Reading> CounterSet::read(bool is_provisional) noexcept {
  read_into(readings_, operands_, is_provisional);
  return readings_;
}

std::vector<std::vector<Reading>> CounterSet::by_quantity(std::span<const Reading> readings,
                                                          std::span<const Reading> operands) const {
  std::vector<std::vector<Reading>> result(readings.size());
  auto next = operands.begin();
  for (std::size_t quantity = 0; quantity < result.size(); ++quantity) {
    const Reason reason = readings[quantity].reason;
    for (std::size_t index = 0; index < request_->quantities[quantity].operands.size(); ++index) {
      Reading& operand = result[quantity].emplace_back(*next++);
      if (operand.reason == Reason::rotated &&
          (reason == Reason::counters_taken || reason == Reason::counters_lost))
        operand.reason = Reason::counters_taken;
    }
  }
  return result;
}

CounterSet::Lap CounterSet::lap() {
  std::vector<Reading> readings(readings_.size());
  std::vector<Reading> operands(operands_.size());
  const double busy_time = opened().lap(readings, operands, readings_, operands_);
  return {.so_far = by_quantity(readings_, operands_),
          .latest = by_quantity(readings, operands),
          .busy_time = busy_time};
}

bool CounterSet::name_quantity(Overflow& overflow) const noexcept {
  for (const auto& [quantity, period] : options_.periods) {
    if (opened().plan().operands[quantity].front() != overflow.event) continue;
    overflow.event = quantity;
    return true;
  }
  return false;
}

bool CounterSet::pause(int source, Overflow& overflow) noexcept {
  return is_open_ && opened().is_ours() && opened().counters().pause(source, overflow) &&
         name_quantity(overflow);
}

void CounterSet::resume(int source) noexcept {
  if (!opened().is_ours()) return;
  const bool is_on = switch_ == Switch::on;
  opened().counters().resume(source, is_on);
  // Another thread may have stopped it meanwhile.
  if (is_on && switch_ != Switch::on) opened().counters().disable();
}

bool CounterSet::take_unhandled(Overflow& overflow) noexcept {
  return is_open_ && opened().counters().take_unhandled(overflow) && name_quantity(overflow);
}

void CounterSet::set_period(std::size_t quantity, std::uint64_t period) noexcept {
  const auto found = periods_.find(quantity);
  if (found == periods_.end() || std::exchange(found->second, period) == period) return;
  if (is_open_ && opened().is_ours())
    opened().counters().set_period(opened().plan().operands[quantity].front(), period);
}

}  // namespace countwise
