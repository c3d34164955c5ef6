#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "backend/plain_counts.hpp"
#include "core/process.hpp"
#include "count/alias_watch.hpp"
#include "count/count_options.hpp"
#include "count/pause_detector.hpp"
#include "count/set_plan.hpp"
#include "count/turn_watch.hpp"

namespace countwise {

// A plan's open counters, and the baseline that their values are counted from.
//
// Counters are never reset: an interval begins with a read, and later reads subtract it. That baseline is the
// only state that calls share, and each works in its own stack frame. So unless a function says otherwise,
// any number of threads and signal handlers may be in it, and any may be left by siglongjmp.
class OpenSet {
 public:
  enum class Use : std::uint8_t {
    usual,
    armed,  // it stays on while it is stopped, and so has to end at an exec
    spare   // it stays closed until take_over_from()
  };

  // The backend and the options must outlive it.
  OpenSet(Backend& backend, std::shared_ptr<const SetPlan> plan, const CountOptions& options,
          const Target& target, Use use);

  const Plan& plan() const noexcept { return plan_; }
  const Estimator& estimator() const noexcept { return estimator_; }
  Counters& counters() const noexcept { return *counters_; }
  // After a fork the descriptors still lead to the parent's counters, which the child must leave alone.
  bool is_ours() const noexcept { return process_ == process_generation(); }
  int counted_thread() const noexcept { return counted_thread_.load(std::memory_order_relaxed); }
  // Whether to read before enabling and after disabling, which keeps the reads out of the counts. Groups that
  // compete are read while all are enabled, since they are not switched at the same moment.
  bool is_read_while_off() const noexcept { return is_read_while_off_; }

  void enable() {
    if (shortcut_.switch_to == nullptr || !shortcut_.switch_to(shortcut_.group, true)) counters_->enable();
    if (pauses_) pauses_->expect_counting(true);
  }
  // If that fails, so do its reads, and the next start opens the set again.
  void try_to_enable() noexcept;
  void disable() noexcept {
    if (pauses_) pauses_->expect_counting(false);
    if (shortcut_.switch_to == nullptr || !shortcut_.switch_to(shortcut_.group, false)) counters_->disable();
  }

  // False if a group is lost or cannot be read.
  bool begin_run() noexcept {
    if (aliasing_ && aliasing_->note_start(enabled_at_baseline())) counters_->give_up_delays();
    return begin_plainly(true) || begin_interval(true);
  }
  void begin_next_interval() noexcept {
    if (!begin_plainly(false)) begin_interval(!continues_tallies_);
    if (aliasing_) keep_out_of_step();
  }
  // Until begin_run(), the first read takes its place.
  void forget_baseline() noexcept { forgotten_baseline_ = baseline_.version(); }

  // If these return false, the counts mean nothing and nothing has changed.
  bool read_plainly(long long* counts) noexcept {
    return shortcut_.read != nullptr && shortcut_.read(shortcut_.group, plain_counts_, counts);
  }
  bool read_plainly_and_reset(long long* counts) noexcept;
  // `operands` is empty, or as in Estimator::estimate. `is_provisional` is as in Estimator::Moment.
  // Returns the nanoseconds for which the target ran.
  double read(std::span<Reading> readings, std::span<Reading> operands, bool is_provisional) noexcept;
  // The nanoseconds of this interval, as of its last read, if others had the counters for most of them.
  std::uint64_t time_starved() const noexcept { return time_starved_.load(std::memory_order_relaxed); }

  // Whether a monitor has come, and left too few counters for one of the groups. The first is what reads have
  // shown. The second is for a stopped set, and may try the groups.
  bool misses_turns() const noexcept { return turns_ && turns_->has_seen_missed_turns(); }
  bool would_miss_turns() noexcept { return turns_ && judge_turns(); }
  void forget_missed_turns() noexcept { turns_->forget(); }
  // New events would belong to the caller, whose prctl alone could switch them off.
  bool was_opened_by_caller() const noexcept { return is_ours() && opening_thread_ == backend_.thread_id(); }
  // False if prctl has switched it off, and also if another thread that it counts is asleep.
  bool is_time_passing() noexcept;
  // For a spare, with signals blocked. The first opens it in place of `other`. The second goes on with the
  // interval that that has begun, and returns the version of the baseline that it read there.
  bool open_in_place_of(const OpenSet& other) noexcept;
  SharedWords::Version take_over_from(OpenSet& running) noexcept;
  bool has_been_reset_since(SharedWords::Version version) const noexcept {
    return !baseline_.is_still(version);
  }

  // As in Counters.
  void close() noexcept;
  bool move_to_calling_thread() noexcept;

  // The rest are for one thread, with no handlers.

  // As read(), but from the lap before. Returns the nanoseconds for which the target ran in it.
  double lap(std::span<Reading> readings, std::span<Reading> operands, std::span<Reading> total_readings,
             std::span<Reading> total_operands);
  // The time between these is no part of any value, duration_time included.
  void stop_clock() noexcept;
  void restart_clock() noexcept;
  void hand_over();

 private:
  using Snapshot = Estimator::Snapshot;

  // What a baseline holds besides the tallies, where the set needs it.
  struct Clocks {
    Estimator::Moment moment;
    PauseDetector::Start pauses;
  };

  Estimator::Moment read_tallies(std::span<Tally> tallies, std::uint64_t* words, bool is_baseline) noexcept;
  bool begin_interval(bool is_baseline, std::optional<SharedWords::Version> only_from = {}) noexcept;
  bool begin_plainly(bool may_be_off) noexcept;
  std::uint64_t allowed_wait(std::uint64_t enabled, std::uint64_t running) const noexcept;
  void pack(const Snapshot& snapshot, const PauseDetector::Start& prepared,
            std::uint64_t* words) const noexcept;
  Clocks unpack(const std::uint64_t* words, std::span<Tally> tallies) const noexcept;
  double estimate(SharedWords::Version interval, const Snapshot& first, const Snapshot& now,
                  std::span<Reading> readings, std::span<Reading> operands) noexcept;
  std::uint64_t enabled_at_baseline() const noexcept;
  void keep_out_of_step() noexcept;
  bool judge_turns() noexcept;
  void amend(std::span<Reading> readings) const noexcept;

  Backend& backend_;
  const CountOptions& options_;
  const std::shared_ptr<const SetPlan> set_plan_;
  const Plan& plan_;
  const Estimator& estimator_;
  const std::uint64_t process_ = process_generation();
  std::atomic<int> counted_thread_;
  std::atomic<int> opening_thread_ = backend_.thread_id();
  std::optional<PauseDetector> pauses_;
  const std::size_t tally_words_;  // of all groups
  const bool keeps_times_;
  SharedWords baseline_;
  SharedWords progress_;  // what the estimator has learnt from this interval's reads
  const PlainCounts plain_counts_;
  std::unique_ptr<Counters> counters_;
  Shortcut shortcut_;
  bool is_read_while_off_ = false;
  bool continues_tallies_ = false;
  bool covers_whole_core_ = false;
  std::atomic<SharedWords::Version> forgotten_baseline_ = UINT64_MAX;
  std::atomic<std::uint64_t> time_starved_ = 0;
  std::optional<AliasWatch> aliasing_;
  std::optional<TurnWatch> turns_;
  std::atomic<std::uint64_t> next_trial_ = 0;  // of the groups, by the backend's clock
  // A spare's. It belongs to the interval with that baseline.
  Estimator::Earlier earlier_;
  SharedWords::Version continued_baseline_ = UINT64_MAX;

  std::vector<std::uint64_t> lap_baseline_;
  SharedWords::Version lap_interval_ = 0;
  std::uint64_t time_off_ = 0;
  std::optional<std::uint64_t> off_since_;
};

}  // namespace countwise
