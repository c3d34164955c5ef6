#include "backend/wperf/core_counters.hpp"

#include <algorithm>

namespace countwise::wperf {
namespace {

constexpr std::uint64_t period_ns = period_ms * std::uint64_t{1'000'000};
// A tick is due within 20 ms, or the next tick of the system's clock.
constexpr std::uint64_t tick_timeout_ns = 2'000'000'000;

// The driver reports no times, and Windows may round its timer up to the system's clock. So the period is
// believed only if it agrees with the number of ticks.
std::uint64_t tick_length(std::uint64_t elapsed, std::uint64_t ticks) {
  return elapsed / period_ns == ticks ? period_ns : 2 * elapsed / (2 * ticks + 1);
}

}  // namespace

CoreCounters::CoreCounters(Driver& driver, Plan plan, const Target& target)
    : driver_(driver), plan_(std::move(plan)), target_(target), filter_(filter_of(plan_, target)) {
  for (const Group& group : plan_.groups) {
    Tally& tally = tallies_.emplace_back();
    tally.counts = counts_.emplace_back(group.members.size()).data();
    tally.flaws = flaws_.emplace_back(group.members.size()).data();
  }
}

// If counters have been taken since the trial, the groups show as lost, and are planned again.
void CoreCounters::enable() {
  if (plan_.groups.empty() || claim_) return;
  Claim& claim = claim_.emplace(driver_, target_);
  try {
    // After a forced lock, the last owner's timer still runs.
    require_success(claim.stop());
    std::optional<Layout> layout = lay_out(plan_, filter_, claim.hardware().free_counters);
    state_ = layout ? GroupState::counting : GroupState::lost;
    layout_ = std::move(layout).value_or(Layout());
  } catch (...) {
    claim_.reset();
    throw;
  }
  read_baseline();
}

void CoreCounters::disable() noexcept {
  if (claim_) claim_->stop();
  claim_.reset();
  state_ = GroupState::lost;
}

bool CoreCounters::check(unsigned error) noexcept {
  if (error != 0) state_ = error == not_the_owner ? GroupState::lost : GroupState::unreadable;
  return error == 0;
}

// The assignment programs the first turn, which is right only after a reset.
void CoreCounters::begin_run() noexcept {
  frozen_ = false;
  if (claim_ && check(claim_->stop()) && check(claim_->assign(layout_.events, filter_)) &&
      check(claim_->reset()))
    check(claim_->start());
  run_began_at_ = driver_.system().nanoseconds();
}

// Starting over takes no tick, and keeps what came before the baseline out of the first one.
std::span<const Tally> CoreCounters::read_baseline() noexcept {
  if (state_ == GroupState::counting) begin_run();
  baseline_at_ = run_began_at_;
  counted_ = overrun_ = 0;
  tallied_ = {};
  for (std::vector<std::uint64_t>& counts : counts_) std::fill(counts.begin(), counts.end(), 0);
  for (Tally& tally : tallies_) tally.enabled = tally.running = 0;
  return tallies();
}

void CoreCounters::add_totals() noexcept {
  for (std::size_t group = 0; group < counts_.size(); ++group) {
    for (std::size_t member = 0; member < counts_[group].size(); ++member) {
      const std::size_t offset = layout_.places[group].offsets[member];
      counts_[group][member] +=
          (offset == Layout::cycle_counter ? totals_.cycles : totals_.events[offset]).count;
    }
  }
}

// What came after the last tick is still in the hardware. The same events, set to count at no privilege
// level, add nothing to it, and the next tick collects it.
void CoreCounters::freeze() noexcept {
  if (state_ != GroupState::counting || frozen_ || !claim_) return;
  frozen_ = true;
  const bool rotates = layout_.turns > 1;
  const bool has_ended = check(rotates ? claim_->read(layout_.events, totals_) : claim_->stop());
  frozen_at_ = driver_.system().nanoseconds();
  if (rotates || !has_ended || !check(claim_->read(layout_.events, totals_))) return;
  add_totals();
  if (check(claim_->assign(layout_.events, count_nothing))) check(claim_->start());
}

void CoreCounters::finish_run() noexcept {
  System& system = driver_.system();
  const std::uint64_t waiting_since = system.nanoseconds();
  for (bool is_late = false; claim_ && check(claim_->read(layout_.events, totals_)); system.doze()) {
    if (totals_.cycles.ticks != 0) break;
    if (is_late) state_ = GroupState::unreadable;
    if (is_late) return;
    is_late = system.nanoseconds() - waiting_since > tick_timeout_ns;
  }
  if (state_ != GroupState::counting) return;
  add_totals();
  counted_ += frozen_at_ - run_began_at_;
  overrun_ += std::min(system.nanoseconds() - frozen_at_, totals_.cycles.ticks * 4 * period_ns);
  tally_whole_run();
  begin_run();
}

void CoreCounters::tally_whole_run() noexcept {
  // A thread that reads its own counters does nothing else meanwhile. Any other target goes on uncounted.
  const std::uint64_t enabled =
      target_.thread == Target::calling_thread ? counted_ : frozen_at_ - baseline_at_;
  const Reason flaw = enabled > counted_ ? Reason::paused : Reason::none;
  const Reason cycles_flaw = overrun_ > counted_ ? Reason::shorter_than_tick : Reason::overrun;
  for (std::size_t group = 0; group < tallies_.size(); ++group) {
    tallies_[group].enabled = enabled;
    tallies_[group].running = counted_;
    const std::vector<std::size_t>& offsets = layout_.places[group].offsets;
    std::transform(offsets.begin(), offsets.end(), flaws_[group].begin(),
                   [&](std::size_t offset) { return offset == Layout::cycle_counter ? cycles_flaw : flaw; });
  }
}

// Adds only the new ticks, so that a group that had none of them gains neither time nor cycles.
void CoreCounters::tally_turns() noexcept {
  frozen_ = false;
  const std::uint64_t elapsed = frozen_at_ - baseline_at_;
  for (std::size_t group = 0; group < tallies_.size(); ++group) {
    const Layout::Place& place = layout_.places[group];
    const auto gain = [&](std::size_t offset, std::uint64_t Total::*field) {
      std::uint64_t sum = 0;
      for (std::size_t turn = place.first_turn; turn < place.first_turn + place.turns; ++turn) {
        const std::size_t position = turn * layout_.width + offset;
        sum += totals_.events[position].*field - tallied_.events[position].*field;
      }
      return sum;
    };
    const std::uint64_t ticks = gain(0, &Total::ticks);
    // The cycle counter has one total for all the turns.
    const std::uint64_t cycles = totals_.cycles.ticks == tallied_.cycles.ticks
                                     ? 0
                                     : (totals_.cycles.count - tallied_.cycles.count) /
                                           (totals_.cycles.ticks - tallied_.cycles.ticks) * ticks;
    for (std::size_t member = 0; member < place.offsets.size(); ++member) {
      const std::size_t offset = place.offsets[member];
      counts_[group][member] += offset == Layout::cycle_counter ? cycles : gain(offset, &Total::count);
      flaws_[group][member] = totals_.cycles.ticks == 0 ? Reason::shorter_than_tick : Reason::rotated;
    }
    tallies_[group].enabled = elapsed;
    tallies_[group].running += ticks * tick_length(elapsed, totals_.cycles.ticks);
  }
  tallied_ = totals_;
}

std::span<const Tally> CoreCounters::read() noexcept {
  freeze();
  if (state_ == GroupState::counting) layout_.turns > 1 ? tally_turns() : finish_run();
  return tallies();
}

std::span<const Tally> CoreCounters::tallies() noexcept {
  for (Tally& tally : tallies_) tally.state = state_;
  return tallies_;
}

}  // namespace countwise::wperf
