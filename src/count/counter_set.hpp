#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/retired.hpp"
#include "count/armed_slot.hpp"
#include "count/open_set.hpp"

namespace countwise {

// One request, counted on one target.
//
// Planning and opening allocate, and are for one thread at a time. Once it is open, starting, stopping,
// reading and resetting only switch and read, as in OpenSet. The exception is a start that has to open again:
// in the child of a fork, or after it has lost its counters or its descriptors. And a start or a read that
// finds a multiplexed group shut out by a monitor opens SetPlan::apart in its place, without allocating.
class CounterSet final : private Armed {
 public:
  // Opens nothing yet. The backend and the machine must outlive it, and so must the `visitors`, among which
  // reads from other threads are counted.
  CounterSet(Backend& backend, const Machine& machine, Request request, CountOptions options)
      : CounterSet(backend, machine, std::make_shared<const Request>(std::move(request)),
                   std::move(options)) {}
  CounterSet(Backend& backend, const Machine& machine, std::shared_ptr<const Request> request,
             CountOptions options, Visitors* visitors = nullptr);
  CounterSet(const CounterSet&) = delete;
  CounterSet& operator=(const CounterSet&) = delete;
  ~CounterSet() { release(); }

  const Request& request() const noexcept { return *request_; }
  const CountOptions& options() const noexcept { return options_; }
  // Found, and tried on the counters, on first use. Throws if there is none.
  const Plan& plan() { return shared_plan()->plan; }
  const std::shared_ptr<const SetPlan>& shared_plan();
  // In place of finding one: that of a set with the same request and options.
  void take_plan(std::shared_ptr<const SetPlan> plan) { plan_ = std::move(plan); }
  // The share of the time that the plan gives a quantity. Only once it has been opened.
  double planned_share(std::size_t quantity) const noexcept {
    return opened().estimator().planned_share(quantity);
  }

  // For a stopped set. Target::calling_thread is the caller of this, whoever starts it later. From here on,
  // new threads inherit it if the target says so.
  void open();
  // Stops, and closes the descriptors. The next start opens them again, for the same thread.
  void close() noexcept;
  // The same, and frees the memory. The plan is kept for the next start, which counts its own caller.
  void release() noexcept;

  // For a stopped set, as in Counters. If it returns false, the set is closed.
  bool move_to_calling_thread() noexcept;

  // Counts from zero.
  void start() {
    prepare();
    begin();
  }
  // The two halves of that. The first does all that it can with the counters still off.
  void prepare();
  void begin();
  // Stops counting at once, if the set can still be read afterwards. stop() must follow.
  void halt() noexcept {
    if (halts_early_.load(std::memory_order_relaxed)) disable();
  }
  void stop() noexcept;

  // These are only for a set that is running.
  // Counts from zero again.
  void reset() noexcept;
  // One reading for each quantity, from the start or the last reset until now.
  void read_into(std::span<Reading> readings, bool is_provisional) noexcept {
    read_into(readings, {}, is_provisional);
  }
  // Cheaper, for where every quantity is a plain exact count. If they return false, take the general way.
  bool read_plainly(long long* counts) noexcept { return opened().read_plainly(counts); }
  bool read_plainly_and_reset(long long* counts) noexcept { return opened().read_plainly_and_reset(counts); }

  // As in Counters, but Overflow::event is the quantity.
  bool pause(int source, Overflow& overflow) noexcept;
  void resume(int source) noexcept;
  bool take_unhandled(Overflow& overflow) noexcept;
  void set_period(std::size_t quantity, std::uint64_t period) noexcept;
  bool has_stopped_event() const noexcept {
    return !options_.periods.empty() && is_open_ && opened().counters().has_stopped_event();
  }

  // The rest are for a running set too, and for one thread, with no handlers.

  // As read_into(), but into its own memory, and with the operands.
  std::span<Reading> read(bool is_provisional = false) noexcept;
  // As of the last read().
  Reading operand(std::size_t quantity, std::size_t index) const noexcept {
    return operands_[opened().estimator().operand_position(quantity, index)];
  }

  // A reading for each operand of each quantity, so that metrics can be added up over targets.
  struct Lap {
    std::vector<std::vector<Reading>> so_far;  // from the start or the last reset
    std::vector<std::vector<Reading>> latest;  // from the lap before
    double busy_time = 0;                      // nanoseconds for which the target ran in the latest
  };
  // Unlike read(), it allocates.
  Lap lap();

  // As in Counters. Before a read.
  void freeze() noexcept { opened().counters().freeze(); }
  // The time in between is no part of any value, duration_time included.
  void switch_off() noexcept;
  void switch_on();
  // Reads sensors, so that they cannot wrap unseen.
  void poll() noexcept { opened().counters().read(); }
  // As in Counters.
  void hand_over() { opened().hand_over(); }

 private:
  // A handler may stop and start the set in the middle of a stop, which must then not call it off.
  enum class Switch : std::uint8_t { off, on, going_off };

  OpenSet& opened() const noexcept { return *current_.load(std::memory_order_acquire); }
  template <typename Action>
  void with_debug_registers(Action action);
  bool is_starved() const noexcept;
  void read_into(std::span<Reading> readings, std::span<Reading> operands, bool is_provisional) noexcept;
  bool can_have_spare() const;
  OpenSet* open_spare(const OpenSet& grouped) noexcept;
  bool make_current(OpenSet& spare, OpenSet& grouped) noexcept;
  bool change_to_spare_before_run(OpenSet& grouped) noexcept;
  void change_to_spare_in_run(OpenSet& grouped) noexcept;
  void recover(bool misses_turns = false);
  void plan_again();
  void enable();
  void disable() noexcept;
  void give_way() noexcept override { disable(); }
  bool name_quantity(Overflow& overflow) const noexcept;
  std::vector<std::vector<Reading>> by_quantity(std::span<const Reading> readings,
                                                std::span<const Reading> operands) const;

  Backend& backend_;
  const Machine& machine_;
  const std::shared_ptr<const Request> request_;
  const CountOptions options_;
  const bool has_breakpoints_;
  std::map<std::size_t, std::uint64_t> periods_;  // as in the options, but with the changes since
  std::shared_ptr<const SetPlan> plan_;
  std::unique_ptr<OpenSet> opened_;
  std::unique_ptr<OpenSet> spare_;
  std::atomic<OpenSet*> unused_spare_ = nullptr;
  std::atomic<OpenSet*> current_ = nullptr;  // one of the two
  Visitors* const visitors_;
  Retired<OpenSet> retired_;
  std::atomic<bool> is_open_ = false;
  std::atomic<Switch> switch_ = Switch::off;
  std::atomic<std::uint64_t> time_starved_ = 0;  // in the latest runs without a break
  bool stays_armed_ = false;
  std::atomic<bool> halts_early_ = false;
  bool is_switched_off_ = false;
  ArmedSlot armed_slot_{*this};
  std::vector<Reading> readings_;
  std::vector<Reading> operands_;
};

}  // namespace countwise
