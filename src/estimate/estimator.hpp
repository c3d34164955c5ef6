#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "core/reading.hpp"
#include "estimate/scale.hpp"
#include "estimate/trend.hpp"
#include "estimate/witnesses.hpp"

namespace countwise {

// What the caller does with the values of successive intervals.
enum class Intervals {
  alone,    // each is scaled by its own coverage, and is not measured if it had no turn
  added_up  // by region, so short ones are scaled by the long run's coverage, and are 0 if they had no turn
};

// Turns the groups' tallies, which are totals since they were opened, into readings. It never changes, so any
// number of threads and signal handlers may share it.
class Estimator {
 public:
  // The request and the plan must outlive it.
  Estimator(const Request& request, const Plan& plan, const Machine& machine, const Target& target,
            Scheduling scheduling, Intervals intervals = Intervals::alone);

  Estimator(const Estimator&) = delete;
  Estimator& operator=(const Estimator&) = delete;

  // When the tallies were read. Groups are read one after another, so their times disagree by up to `skew`.
  struct Moment {
    std::uint64_t nanoseconds = 0;
    std::uint64_t skew = 0;
    std::uint64_t switched_off = 0;  // nanoseconds since the start that the tallies know nothing of
    bool is_provisional = false;     // later reads will follow, and may not be lower
  };

  // The beginning of an interval, which other counters measured before these took their place.
  struct Earlier {
    std::vector<Reading> readings;
    std::vector<Reading> operands;
    double nanoseconds = 0;  // for which the target ran
  };

  struct Snapshot {
    std::span<const Tally> tallies;
    Moment moment;
    const Earlier* earlier = nullptr;  // only in an interval's first
  };

  // What the reads of one interval tell the next: a quantity's highest value, and an event's trend.
  struct Learnt {
    double highest = 0;
    Trend trend;
  };
  // The caller keeps it from one read to the next, and begins each interval with new Learnt.
  struct Progress {
    std::span<Learnt> learnt;
    bool has_committed = false;  // to a provisional value
  };
  std::size_t learnt_count() const noexcept { return learnt_count_; }

  // A reading for each quantity and, unless `operands` is empty, for each of their operands. Returns the
  // nanoseconds for which the target ran. Neither allocates nor locks.
  double estimate(const Snapshot& first, const Snapshot& now, Progress& progress, std::span<Reading> readings,
                  std::span<Reading> operands) const noexcept;
  std::size_t operand_count() const noexcept { return operand_count_; }
  std::size_t operand_position(std::size_t quantity, std::size_t index) const noexcept {
    return first_operands_[quantity] + index;
  }

  double planned_share(std::size_t quantity) const noexcept { return planned_shares_[quantity]; }

  // Whether a Moment is needed at all: reading the clock is not free.
  bool needs_clock() const noexcept { return needs_clock_; }

 private:
  class Interval;

  // About one turn on the counters. A rate from much less than that is noise.
  static constexpr double usual_turn_ns = 4'000'000;

  // Groups that compete for the same counters, and so between them see all the time on one kind of core.
  struct Pool {
    std::span<const std::size_t> groups;
    bool on_core = false;
    bool one_cpu = false;
    bool confined = false;          // the target's time is not all spent where these groups can count
    bool kept = false;              // one group, which is on the counters until it is lost
    bool has_instructions = false;  // in every group
    bool has_cycles = false;
    double turn_ns = 0;
    Work work;  // done where it counts, as far as its groups show. Only an Interval's copy has it

    // Cycles are a better measure than time, which also passes in modes that are not counted.
    WorkUnit unit() const noexcept { return has_cycles ? &Work::cycles : &Work::nanoseconds; }
  };

  // The anchors' positions among a group's members.
  struct Anchors {
    std::optional<std::size_t> instructions;
    std::optional<std::size_t> cycles;
  };

  struct Slot {
    std::size_t group;
    std::size_t member;
  };

  // Where one operand is counted on one kind of core.
  struct Addend {
    std::size_t pool;
    std::vector<Slot> slots;
    bool anchored = false;               // it takes turns, and counts in the anchors' modes
    bool adds_up = false;                // its quantity's values will be added up over intervals
    std::optional<std::size_t> trend{};  // position in Progress::learnt
  };

  struct Operand {
    std::vector<Addend> addends;  // none for duration_time
    bool on_every_kind = false;
    Reason doubt = Reason::none;
    bool is_shared = false;
    bool is_command_time = false;
    std::uint64_t update_ns = 0;
    Witnesses witnesses{};
  };

  void form_pools(const Machine& machine, const Target& target, Scheduling scheduling);
  void find_anchors();
  Operand locate(const Event& asked, std::size_t event, const std::vector<std::size_t>& siblings,
                 const Machine& machine) const;

  const Request& request_;
  const Plan& plan_;
  std::vector<Rotation> rotations_;  // for each pool
  std::vector<Pool> pools_;
  std::vector<std::size_t> pool_of_group_;
  std::vector<Anchors> anchors_;                // for each group
  std::vector<std::vector<Operand>> operands_;  // for each quantity
  std::vector<std::size_t> first_operands_;
  std::vector<double> planned_shares_;
  std::vector<std::size_t> trending_;  // the quantities that are one operand, which takes turns
  std::size_t operand_count_ = 0;
  std::size_t most_operands_ = 0;
  std::size_t learnt_count_;
  bool may_rotate_;
  bool is_inherited_;
  bool needs_clock_ = false;
};

}  // namespace countwise
