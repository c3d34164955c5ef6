#pragma once

#include <memory>
#include <span>
#include <vector>

#include "pmu/rules.hpp"

namespace countwise {

// Positions in Plan::events, ascending.
using EventIndices = std::vector<std::size_t>;

EventIndices union_of(const EventIndices& left, const EventIndices& right);
bool includes(const EventIndices& whole, const EventIndices& part);

// One way to count an event.
struct Option {
  std::size_t event = 0;
  Encoding encoding;
  Demand demand;
  int choices = 0;  // how many counters it can choose from: the kernel's order of placing
  std::shared_ptr<const Option> leader;  // for a follower: what to add if the group has no leader
};

struct Seat {
  const Option* option;
  int counter;  // a bit of a CounterMask
};

// What to overlook, to find out why a set does not fit.
struct Waiver {
  bool registers = false;
  bool refusals = false;
};

// Decides exactly which sets of events fit in one group on one PMU. Not to be shared between threads.
class GroupFitter {
 public:
  // The Option::event of a leader that no one asked for.
  static constexpr std::size_t added_leader = ~std::size_t{0};

  GroupFitter(std::unique_ptr<Rules> rules, std::vector<std::vector<Encoding>> refused);

  // Adds the event's next best encoding. Throws as Rules::demands does.
  void add(std::size_t event, const Encoding& encoding);
  // From now on every group has to fit beside these. Replaces those of an earlier call.
  void reserve(const std::vector<Seat>& seats);

  const Rules& rules() const { return *rules_; }
  CounterMask free_counters() const { return free_; }
  std::span<const Option> options(std::size_t event) const;
  // The counters that any of the event's options can use, free or not.
  CounterMask reach(std::size_t event) const;

  bool fits(const EventIndices& events, Waiver waiver = {}) const;
  // The seats in the order to open them, with the earliest encodings that fit. Empty if none do.
  std::vector<Seat> seats(const EventIndices& events, Waiver waiver = {}) const;
  // The seats for every choice of encodings that fits, best first, up to `limit` choices.
  std::vector<std::vector<Seat>> seatings(const EventIndices& events, std::size_t limit) const;
  // A register that these seats would need to hold more values than it can, or null.
  const Register* overfull_register(const std::vector<Seat>& seats) const;

  // The number of sets tried so far: a measure of work that is the same on every machine.
  std::size_t attempts() const { return attempts_; }

 private:
  Option option_of(std::size_t event, const Encoding& encoding, Demand demand) const;
  bool start(const EventIndices& events, Waiver waiver) const;
  template <typename Accept>
  bool choose(std::size_t next, Accept accept) const;
  bool chosen_fit() const;
  bool assign_counters() const;
  const Register* overfull_register() const;
  bool is_refused() const;
  std::vector<Seat> seats_in_order() const;

  std::unique_ptr<Rules> rules_;
  std::vector<std::vector<Encoding>> refused_;
  CounterMask general_;
  CounterMask free_;
  CounterMask reached_ = 0;
  std::vector<std::vector<Option>> options_;  // by event
  std::vector<Option> reserved_;

  // The state of one search, kept to save allocations.
  mutable Waiver waiver_;
  mutable std::vector<const Option*> chosen_;
  mutable std::vector<std::size_t> undecided_;
  mutable std::vector<Seat> seats_;
  mutable std::vector<RegisterValue> values_;
  mutable std::size_t attempts_ = 0;
};

}  // namespace countwise
