// What OpenSet and CounterSet do when a monitor arrives after the add, and shuts a multiplexed group out.
#include "core/process.hpp"
#include "core/stack_array.hpp"
#include "count/counter_set.hpp"
#include "plan/spread.hpp"

namespace countwise {

// Trying the groups takes four system calls for each, which is under 1% of the time between two trials.
bool OpenSet::judge_turns() noexcept {
  constexpr std::uint64_t between_trials_ns = 40'000'000;
  if (misses_turns()) {
    turns_->forget();
    return true;
  }
  const std::uint64_t now = backend_.nanoseconds();
  if (now < next_trial_.load(std::memory_order_relaxed)) return false;
  next_trial_.store(now + between_trials_ns, std::memory_order_relaxed);
  return !counters_->try_each_group();
}

void OpenSet::try_to_enable() noexcept {
  try {
    enable();
  } catch (...) {
    close();
  }
}

bool OpenSet::is_time_passing() noexcept {
  COUNTWISE_STACK_ARRAY(Tally, tallies, plan_.groups.size());
  COUNTWISE_STACK_ARRAY(std::uint64_t, words, tally_words_);
  const Tally& watched = tallies[set_plan_->watched.front()];
  counters_->read_into(tallies, words.data(), false);
  const std::uint64_t before = watched.enabled;
  counters_->read_into(tallies, words.data(), false);
  return watched.enabled > before;
}

bool OpenSet::open_in_place_of(const OpenSet& other) noexcept {
  counted_thread_ = other.counted_thread();
  opening_thread_ = backend_.thread_id();
  if (counters_->open_now()) return true;
  counters_->close();
  return false;
}

SharedWords::Version OpenSet::take_over_from(OpenSet& running) noexcept {
  const SharedWords::Version version = running.baseline_.version();
  earlier_.nanoseconds = running.read(earlier_.readings, earlier_.operands, true);
  running.disable();
  try_to_enable();
  begin_run();
  continued_baseline_ = baseline_.version();
  return version;
}

// The rest hold on to more than counters: rings and signals, debug registers, a sensor's files.
bool CounterSet::can_have_spare() const {
  return plan_->apart && options_.periods.empty() && !has_breakpoints_ && !has_shared_operands(*request_);
}

// Null if there is none, or it cannot be opened now.
OpenSet* CounterSet::open_spare(const OpenSet& grouped) noexcept {
  OpenSet* const spare = unused_spare_.exchange(nullptr);
  if (spare == nullptr || spare->open_in_place_of(grouped)) return spare;
  unused_spare_ = spare;
  return nullptr;
}

// False if another thread has closed the set meanwhile.
bool CounterSet::make_current(OpenSet& spare, OpenSet& grouped) noexcept {
  OpenSet* expected = &grouped;
  if (current_.compare_exchange_strong(expected, &spare)) {
    halts_early_ = spare.is_read_while_off();
    grouped.disable();
    grouped.close();
    if (is_open_) return true;
  }
  spare.close();
  return false;
}

[[gnu::cold]] bool CounterSet::change_to_spare_before_run(OpenSet& grouped) noexcept {
  const BlockedSignals until_changed;
  OpenSet* const spare = grouped.was_opened_by_caller() ? open_spare(grouped) : nullptr;
  return spare != nullptr && make_current(*spare, grouped);
}

// Tools start a set once, and read it for the whole of a job, so this cannot wait for the next start.
[[gnu::cold]] void CounterSet::change_to_spare_in_run(OpenSet& grouped) noexcept {
  if (switch_ != Switch::on || unused_spare_ == nullptr || !grouped.was_opened_by_caller()) return;
  const BlockedSignals until_changed;
  if (&grouped != &opened() || !grouped.is_time_passing()) return;
  OpenSet* const spare = open_spare(grouped);
  if (spare == nullptr) return grouped.forget_missed_turns();
  const SharedWords::Version read = spare->take_over_from(grouped);
  if (!make_current(*spare, grouped)) return;
  // Another thread may have reset or stopped the set meanwhile, and even started it again.
  if (grouped.has_been_reset_since(read)) spare->begin_next_interval();
  if (switch_ == Switch::on) return;
  spare->disable();
  if (switch_ == Switch::on) spare->try_to_enable();
}

}  // namespace countwise
