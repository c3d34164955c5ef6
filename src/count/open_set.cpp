#include "count/open_set.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/stack_array.hpp"

namespace countwise {
namespace {

// Another reset may come between a call's read and its use. After this many, the call is taken to have been
// made just after the last of them.
constexpr int most_attempts = 3;

// A baseline is laid out as in PlainCounts, perhaps with the Clocks at its end. In place of its wait, a group
// that did not begin well has one of these, which no tally can show.
constexpr std::uint64_t lost_wait = ~std::uint64_t{0};
constexpr std::uint64_t unreadable_wait = lost_wait - 1;

// Progress has these, and then the Estimator::Learnt.
enum ProgressWord : std::size_t { interval_word, committed_word, first_learnt_word };

template <typename Type>
constexpr std::size_t words_in = sizeof(Type) / sizeof(std::uint64_t);

std::size_t tally_words_of(const Plan& plan) {
  std::size_t words = 0;
  for (const Group& group : plan.groups) words += Counters::words_per_group + group.members.size();
  return words;
}

// Where intervals may be short, what a read adds to the counts matters more than a short pause.
bool watches_coarsely(const CountOptions& options) {
  return options.adds_intervals && !options.detects_pauses;
}

std::optional<PauseDetector> pause_detector(Backend& backend, const Plan& plan, const CountOptions& options,
                                            const Target& target) {
  const bool is_wanted = options.detects_pauses || target.thread == Target::every_thread;
  if (!is_wanted || !backend.capabilities().follows_threads || !PauseDetector::can_watch(target) ||
      plan.groups.empty()) {
    return std::nullopt;
  }
  return std::optional<PauseDetector>(std::in_place, backend, target, !options.periods.empty(),
                                      watches_coarsely(options));
}

OpenOptions opening_for(const Request& request, const Plan& plan, const CountOptions& options) {
  OpenOptions opening{.signal = options.signal,
                      .spares_descriptors = options.spares_descriptors,
                      .is_frugal = options.is_frugal};
  for (const auto& [quantity, period] : options.periods) {
    if (opening.periods.emplace(plan.operands[quantity].front(), period).second) continue;
    throw Error(Cause::conflict,
                formatted("{} is already sampled under another name.", request.quantities[quantity].name),
                "Set a threshold on one of the two.");
  }
  return opening;
}

bool are_counting(std::span<const Tally> tallies) noexcept {
  return std::ranges::all_of(tallies, [](const Tally& tally) { return tally.state == GroupState::counting; });
}

bool shows_theft(const Reading& reading) noexcept {
  return reading.reason == Reason::counters_taken || reading.reason == Reason::counters_lost;
}

}  // namespace

OpenSet::OpenSet(Backend& backend, std::shared_ptr<const SetPlan> plan, const CountOptions& options,
                 const Target& target, Use use)
    : backend_(backend),
      options_(options),
      set_plan_(std::move(plan)),
      plan_(set_plan_->plan),
      estimator_(set_plan_->estimator),
      counted_thread_(target.thread == Target::calling_thread ? backend.thread_id() : target.thread),
      pauses_(pause_detector(backend, plan_, options, target)),
      tally_words_(tally_words_of(plan_)),
      keeps_times_(estimator_.needs_clock() || pauses_),
      baseline_(tally_words_ + (keeps_times_ ? words_in<Clocks> : 0)),
      progress_(options.may_rotate
                    ? first_learnt_word + estimator_.learnt_count() * words_in<Estimator::Learnt>
                    : 0),
      plain_counts_(set_plan_->plain_terms, baseline_) {
  OpenOptions opening = opening_for(*set_plan_->request, plan_, options);
  opening.needs_times = pauses_.has_value();
  opening.ends_on_exec = use == Use::armed;
  opening.is_deferred = use == Use::spare;
  opening.delays_rounds = set_plan_->watched.size() > 1 && !options.is_frugal;
  counters_ = backend.open(plan_, target, options.scheduling(), opening);
  if (pauses_) pauses_->watch(*counters_, tally_words_);
  if (pauses_ && use != Use::spare) pauses_->open_sentinels();
  if (set_plan_->apart && use == Use::usual) turns_.emplace(set_plan_->watched, set_plan_->turn_ns);
  if (opening.delays_rounds) aliasing_.emplace(set_plan_->watched.size(), set_plan_->turn_ns);
  if (use == Use::spare) {
    earlier_.readings.resize(plan_.operands.size());
    earlier_.operands.resize(estimator_.operand_count());
  }

  const Capabilities capabilities = backend.capabilities();
  is_read_while_off_ =
      capabilities.keeps_totals && !estimator_.needs_clock() && (!pauses_ || watches_coarsely(options));
  // There a baseline would begin the rotation anew.
  continues_tallies_ = !capabilities.keeps_totals && options.adds_intervals && turn_count(plan_) > 1;
  covers_whole_core_ = !capabilities.follows_threads;
  if (!set_plan_->plain_terms.terms.empty() && is_read_while_off_ && !keeps_times_ && !options.detects_pauses)
    shortcut_ = counters_->shortcut();
}

Estimator::Moment OpenSet::read_tallies(std::span<Tally> tallies, std::uint64_t* words,
                                        bool is_baseline) noexcept {
  if (!keeps_times_) {
    counters_->read_into(tallies, words, is_baseline);
    return {};
  }
  const std::uint64_t before = backend_.nanoseconds();
  counters_->read_into(tallies, words, is_baseline);
  const std::uint64_t now = backend_.nanoseconds();
  return {.nanoseconds = off_since_.value_or(now) - time_off_, .skew = now - before};
}

// A multiplexed group that has ever waited is scaled even where it did not, to make up for the intervals that
// it missed.
std::uint64_t OpenSet::allowed_wait(std::uint64_t enabled, std::uint64_t running) const noexcept {
  return options_.may_rotate ? 0 : enabled - running;
}

void OpenSet::pack(const Snapshot& snapshot, const PauseDetector::Start& prepared,
                   std::uint64_t* words) const noexcept {
  for (std::size_t group = 0; group < snapshot.tallies.size(); ++group) {
    const Tally& tally = snapshot.tallies[group];
    words[PlainCounts::wait_word] = tally.state == GroupState::counting
                                        ? allowed_wait(tally.enabled, tally.running)
                                    : tally.state == GroupState::lost ? lost_wait
                                                                      : unreadable_wait;
    words[PlainCounts::enabled_word] = tally.enabled;
    words[PlainCounts::running_word] = tally.running;
    words =
        std::copy_n(tally.counts, plan_.groups[group].members.size(), words + PlainCounts::first_count_word);
  }
  if (!keeps_times_) return;
  const Clocks clocks{snapshot.moment, pauses_ ? pauses_->begin(prepared, snapshot.tallies) : prepared};
  std::memcpy(words, &clocks, sizeof clocks);
}

OpenSet::Clocks OpenSet::unpack(const std::uint64_t* words, std::span<Tally> tallies) const noexcept {
  for (std::size_t group = 0; group < tallies.size(); ++group) {
    const std::uint64_t wait = words[PlainCounts::wait_word];
    tallies[group] = {.state = wait == lost_wait         ? GroupState::lost
                               : wait == unreadable_wait ? GroupState::unreadable
                                                         : GroupState::counting,
                      .enabled = words[PlainCounts::enabled_word],
                      .running = words[PlainCounts::running_word],
                      .counts = words + PlainCounts::first_count_word};
    words = tallies[group].counts + plan_.groups[group].members.size();
  }
  Clocks clocks;
  if (keeps_times_) std::memcpy(static_cast<void*>(&clocks), words, sizeof clocks);
  return clocks;
}

bool OpenSet::begin_interval(bool is_baseline, std::optional<SharedWords::Version> only_from) noexcept {
  COUNTWISE_STACK_ARRAY(Tally, tallies, plan_.groups.size());
  COUNTWISE_STACK_ARRAY(std::uint64_t, words, tally_words_);
  COUNTWISE_STACK_ARRAY(std::uint64_t, packed, baseline_.size());
  time_starved_.store(0, std::memory_order_relaxed);
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const SharedWords::Version seen = only_from.value_or(baseline_.version());
    const PauseDetector::Start prepared = pauses_ ? pauses_->prepare() : PauseDetector::Start();
    pack({tallies, read_tallies(tallies, words.data(), is_baseline)}, prepared, packed.data());
    if (baseline_.replace(seen, packed.data()) || only_from) break;
  }
  return are_counting(tallies);
}

bool OpenSet::begin_plainly(bool may_be_off) noexcept {
  PlainCounts::Reply reply;
  const SharedWords::Version seen = baseline_.version();
  time_starved_.store(0, std::memory_order_relaxed);
  if (shortcut_.read == nullptr || !shortcut_.read_totals(shortcut_.group, reply.data(), may_be_off))
    return false;
  reply[PlainCounts::wait_word] =
      allowed_wait(reply[PlainCounts::enabled_word], reply[PlainCounts::running_word]);
  return baseline_.replace(seen, reply.data());
}

// One read ends this interval and begins the next, so that no count is lost or given twice.
bool OpenSet::read_plainly_and_reset(long long* counts) noexcept {
  if (shortcut_.read == nullptr) return false;
  PlainCounts::Reply reply;
  const std::uint64_t& enabled = reply[PlainCounts::enabled_word];
  const std::uint64_t& running = reply[PlainCounts::running_word];
  const auto read_total = [&reply](std::size_t member, std::uint64_t& total) {
    total = reply[PlainCounts::first_count_word + member];
    return true;
  };
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const SharedWords::Version seen = baseline_.version();
    if (!shortcut_.read_totals(shortcut_.group, reply.data(), false)) return false;
    reply[PlainCounts::wait_word] = allowed_wait(enabled, running);
    if (plain_counts_.read(
            seen, read_total, [&] { return enabled - running; }, counts) &&
        baseline_.replace(seen, reply.data()))
      return true;
    if (baseline_.is_still(seen)) return false;
  }
  std::fill_n(counts, plan_.operands.size(), 0);
  return true;
}

double OpenSet::read(std::span<Reading> readings, std::span<Reading> operands, bool is_provisional) noexcept {
  if (const SharedWords::Version forgotten = forgotten_baseline_; baseline_.version() == forgotten)
    begin_interval(true, forgotten);
  COUNTWISE_STACK_ARRAY(Tally, tallies, plan_.groups.size());
  COUNTWISE_STACK_ARRAY(std::uint64_t, words, tally_words_);
  COUNTWISE_STACK_ARRAY(Tally, first_tallies, tallies.size());
  COUNTWISE_STACK_ARRAY(std::uint64_t, first_words, baseline_.size());
  Snapshot now{tallies, {}};
  SharedWords::Version interval = 0;
  bool is_after_baseline = false;
  for (int attempt = 0; attempt < most_attempts && !is_after_baseline; ++attempt) {
    const SharedWords::Version seen = baseline_.version();
    now.moment = read_tallies(tallies, words.data(), false);
    interval = baseline_.copy_to(first_words.data());
    is_after_baseline = interval == seen;
  }
  const Clocks first = unpack(first_words.data(), first_tallies);
  if (!is_after_baseline) {
    now = {first_tallies, first.moment};
  } else if (pauses_) {
    now.moment.switched_off =
        pauses_->time_switched_off(first.pauses, tallies, now.moment.nanoseconds - now.moment.skew);
  }
  now.moment.is_provisional = is_provisional;
  if (turns_) turns_->observe(tallies);
  const Estimator::Earlier* const earlier = interval == continued_baseline_ ? &earlier_ : nullptr;
  return estimate(interval, {first_tallies, first.moment, earlier}, now, readings, operands);
}

double OpenSet::estimate(SharedWords::Version interval, const Snapshot& first, const Snapshot& now,
                         std::span<Reading> readings, std::span<Reading> operands) noexcept {
  const std::size_t count = estimator_.learnt_count();
  COUNTWISE_STACK_ARRAY(std::uint64_t, words, first_learnt_word + count * words_in<Estimator::Learnt>);
  Estimator::Progress progress{
      .learnt = {static_cast<Estimator::Learnt*>(static_cast<void*>(&words[0] + first_learnt_word)), count}};
  double busy_time = 0;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const SharedWords::Version seen = progress_.copy_to(words.data());
    const bool goes_on = progress_.size() > 0 && words[interval_word] == interval;
    if (!goes_on) std::ranges::fill(progress.learnt, Estimator::Learnt());
    progress.has_committed = goes_on && words[committed_word] != 0;
    busy_time = estimator_.estimate(first, now, progress, readings, operands);
    if (progress_.size() == 0 || !baseline_.is_still(interval)) break;
    words[interval_word] = interval;
    words[committed_word] = progress.has_committed ? 1 : 0;
    if (progress_.replace(seen, words.data())) break;
  }
  const bool is_starved = std::ranges::any_of(readings, [&](const Reading& reading) {
    return shows_theft(reading) ||
           (counted_thread() == Target::every_thread && reading.reason == Reason::switched_off);
  });
  // A CPU that went offline has no time of its own to show.
  time_starved_.store(
      is_starved ? std::max(static_cast<std::uint64_t>(busy_time), now.moment.switched_off) : 0,
      std::memory_order_relaxed);
  amend(readings);
  return busy_time;
}

// Of the first watched group. 0 if it was not read.
std::uint64_t OpenSet::enabled_at_baseline() const noexcept {
  std::size_t word = PlainCounts::enabled_word;
  for (std::size_t group = 0; group < set_plan_->watched.front(); ++group)
    word += Counters::words_per_group + plan_.groups[group].members.size();
  const SharedWords::Version version = baseline_.version();
  const std::uint64_t enabled = baseline_.words(version)[word].load(std::memory_order_relaxed);
  return baseline_.is_still(version) ? enabled : 0;
}

// After a fork the counters are the parent's, which keeps them out of step itself.
void OpenSet::keep_out_of_step() noexcept {
  if (const std::uint64_t enabled = enabled_at_baseline(); enabled > 0 && is_ours())
    counters_->delay_round(aliasing_->note_reset(enabled));
}

void OpenSet::amend(std::span<Reading> readings) const noexcept {
  // The groups of a shared PMU are not pinned, so even an exact value can be made to take turns.
  const auto refuse_estimate = [](Reading& reading) {
    if (reading.reason == Reason::counters_taken) reading = not_measured(Reason::counters_lost);
  };
  if (!options_.may_rotate) std::ranges::for_each(readings, refuse_estimate);
  for (const std::size_t quantity : options_.exact) refuse_estimate(readings[quantity]);
  if (!covers_whole_core_) return;
  for (Reading& reading : readings) {
    if (reading.reason == Reason::none) reading.reason = Reason::whole_core;
  }
}

double OpenSet::lap(std::span<Reading> readings, std::span<Reading> operands,
                    std::span<Reading> total_readings, std::span<Reading> total_operands) {
  std::vector<std::uint64_t> first_words(baseline_.size());
  const SharedWords::Version interval = baseline_.copy_to(first_words.data());
  if (std::exchange(lap_interval_, interval) != interval || lap_baseline_.empty())
    lap_baseline_ = first_words;
  std::vector<Tally> tallies(plan_.groups.size());
  std::vector<std::uint64_t> words(tally_words_);
  Snapshot now{tallies, read_tallies(tallies, words.data(), false)};

  std::vector<Tally> first_tallies(tallies.size());
  const Clocks first = unpack(first_words.data(), first_tallies);
  if (pauses_) {
    now.moment.switched_off =
        pauses_->time_switched_off(first.pauses, tallies, now.moment.nanoseconds - now.moment.skew);
  }
  estimate(interval, {first_tallies, first.moment}, now, total_readings, total_operands);

  std::vector<Estimator::Learnt> learnt(estimator_.learnt_count());
  Estimator::Progress progress{.learnt = learnt};
  const Clocks last = unpack(lap_baseline_.data(), first_tallies);
  const double busy_time =
      estimator_.estimate({first_tallies, last.moment}, now, progress, readings, operands);
  pack(now, {}, lap_baseline_.data());
  return busy_time;
}

void OpenSet::close() noexcept {
  counters_->close();
  if (pauses_) pauses_->close();
}

bool OpenSet::move_to_calling_thread() noexcept {
  if (pauses_ || !is_ours() || !counters_->move_to_calling_thread()) return false;
  counted_thread_ = opening_thread_ = backend_.thread_id();
  return true;
}

void OpenSet::stop_clock() noexcept {
  pauses_.reset();
  off_since_ = backend_.nanoseconds();
}

void OpenSet::restart_clock() noexcept {
  if (off_since_) time_off_ += backend_.nanoseconds() - *off_since_;
  off_since_.reset();
}

void OpenSet::hand_over() {
  shortcut_ = {};
  counters_->hand_over();
}

}  // namespace countwise
