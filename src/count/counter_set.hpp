#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "backend/plain_counts.hpp"
#include "core/reading.hpp"
#include "count/armed_slot.hpp"
#include "count/pause_detector.hpp"
#include "estimate/estimator.hpp"

namespace countwise {

struct CountOptions {
  Target target;
  // Otherwise the events must fit together, and a value is exact or not measured.
  bool may_rotate = false;
  // A stopped set of the calling thread keeps counting unseen, so that the next start is one read.
  bool keep_armed = false;
  // As in PlanOptions, to scale by: instructions, then cycles.
  std::vector<Event> anchors;
  // Position in the request -> counts between signals. Such a quantity has one operand. It rotates only if
  // it must.
  std::map<std::size_t, std::uint64_t> periods{};
  int signal = 0;
  bool laps = false;         // CounterSet::lap() will be called
  bool nests_reads = false;  // CounterSet::read_nested() will be called
  // The values of successive intervals will be added up, so a reset does not forget the groups' earlier
  // turns.
  bool adds_intervals = false;
  // Someone will see the statuses, so it is worth a system call to notice counters that were switched off.
  bool detects_pauses = false;
  // The CPUs that the thread may run on. With it, events that must fit together need fit on only one kind of
  // core.
  std::function<std::vector<int>()> binding{};
};

// One request, counted on one target. One thread at a time may use it.
class CounterSet final : private Armed {
 public:
  // Opens nothing yet. The backend and the machine must outlive it.
  CounterSet(Backend& backend, const Machine& machine, Request request, CountOptions options);
  CounterSet(const CounterSet&) = delete;
  CounterSet& operator=(const CounterSet&) = delete;
  ~CounterSet();

  const Request& request() const noexcept { return request_; }
  // Found, and tried on the counters, on first use. Throws if there is none.
  const Plan& plan() { return *shared_plan(); }
  const std::shared_ptr<const Plan>& shared_plan();
  // In place of finding one: that of a set with the same request and options.
  void take_plan(std::shared_ptr<const Plan> plan) { plan_ = std::move(plan); }
  // The share of the time that the plan gives a quantity. Only once it has been started.
  double planned_share(std::size_t quantity) const noexcept { return estimator_->planned_share(quantity); }

  // For a stopped set. Throws now what start() would. From here on, new threads inherit it if the target says
  // so.
  void open();

  // Counts from zero. If the counters have changed hands since it was planned, it is planned again.
  void start();
  // Counts from zero again, while running.
  void reset() noexcept;
  // One reading for each quantity, from the start or the last reset until now. Neither allocates nor locks,
  // so a signal handler may call it. Only while running: read before stopping.
  // `is_provisional` is as in Estimator::Moment.
  std::span<Reading> read(bool is_provisional = false) noexcept;
  // The same, for a handler that has interrupted read(). Only with CountOptions::nests_reads.
  std::span<Reading> read_nested() noexcept;
  // A cheaper read, for where every quantity is a plain exact count. If false, call read().
  // It is safe at any moment.
  bool read_plainly(long long* counts) noexcept {
    const Shortcut::Read read = plain_read_.load(std::memory_order_relaxed);
    return read != nullptr && read(shortcut_.group, plain_counts_, counts);
  }
  // As in Counters. Only while running, and before a read.
  void freeze() noexcept { counters_->freeze(); }
  void stop() noexcept;
  // Only while running. The time in between is no part of any value, duration_time included.
  void switch_off() noexcept;
  void switch_on();
  // Reads sensors, so that they cannot wrap unseen.
  void poll() noexcept { counters_->read(); }
  // As in Counters.
  void hand_over() {
    shortcut_ = {};
    plain_read_ = nullptr;
    counters_->hand_over();
  }
  // Stops, and closes the descriptors. The plan is kept for the next start.
  void release() noexcept {
    armed_slot_.leave();
    close();
  }
  // As of the last read().
  Reading operand(std::size_t quantity, std::size_t index) const noexcept {
    return estimator_->operand(quantity, index);
  }

  // A reading for each operand of each quantity, so that metrics can be added up over targets.
  struct Lap {
    std::vector<std::vector<Reading>> so_far;  // from the start or the last reset
    std::vector<std::vector<Reading>> latest;  // from the lap before
    double busy_time = 0;                      // nanoseconds for which the target ran in the latest
  };
  // Only while running, and with CountOptions::laps. Unlike read(), it allocates.
  Lap lap();

  // As in Counters, but the first gives the quantity.
  std::optional<std::size_t> pause(int source) noexcept;
  void resume(int source) noexcept;

 private:
  void give_way() noexcept override;
  Plan plan_with_residents(PlanOptions options);
  Plan plan_on_one_kind(const PlanOptions& options);
  void open_counters();
  bool needs_reopening() noexcept;
  void close() noexcept;
  void forget_plan() noexcept;
  bool is_ours() const noexcept;
  bool begin_interval() noexcept;
  std::span<Reading> estimate(Estimator& estimator, std::span<const Tally> tallies, Estimator::Moment moment,
                              std::span<Reading> readings) noexcept;
  using Read = std::span<const Tally> (Counters::*)() noexcept;
  std::span<const Tally> read_tallies(Read how, Estimator::Moment& moment) noexcept;

  Backend& backend_;
  const Machine& machine_;
  const Request request_;
  const CountOptions options_;
  std::shared_ptr<const Plan> plan_;
  std::unique_ptr<Counters> counters_;
  std::optional<Estimator> estimator_;
  PlainCounts plain_counts_;
  Shortcut shortcut_;
  std::atomic<Shortcut::Read> plain_read_ = nullptr;  // the shortcut's, while it may be taken
  std::optional<Estimator> lap_estimator_;
  std::optional<Estimator> nested_estimator_;
  std::optional<PauseDetector> pauses_;
  std::vector<Reading> readings_;
  std::vector<Reading> nested_readings_;
  ArmedSlot armed_slot_;
  int opening_thread_ = 0;
  std::uint64_t opening_process_ = 0;
  std::uint64_t time_off_ = 0;
  std::optional<std::uint64_t> off_since_;
  bool enabled_ = false;
  bool has_run_ = false;
  bool carries_turns_ = false;
  bool stays_armed_ = false;
  bool has_breakpoints_ = false;
  bool covers_whole_core_ = false;
};

}  // namespace countwise
