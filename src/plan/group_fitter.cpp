#include "plan/group_fitter.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace countwise {
namespace {

constexpr CounterMask even_counters = 0x5555555555555555;

// The counters among `free` on which the demand can start.
CounterMask starts(const Demand& demand, CounterMask free, CounterMask general) {
  const CounterMask usable = demand.counters & free;
  if (!demand.paired) return usable;
  return (usable & ~general) | (usable & even_counters & (free & general) >> 1);
}

}  // namespace

EventIndices union_of(const EventIndices& left, const EventIndices& right) {
  EventIndices both;
  both.reserve(left.size() + right.size());
  std::set_union(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both));
  return both;
}

bool includes(const EventIndices& whole, const EventIndices& part) {
  return std::includes(whole.begin(), whole.end(), part.begin(), part.end());
}

GroupFitter::GroupFitter(std::unique_ptr<Rules> rules, std::vector<std::vector<Encoding>> refused)
    : rules_(std::move(rules)),
      refused_(std::move(refused)),
      general_(rules_->general()),
      free_(~rules_->held()) {
  std::erase(refused_, std::vector<Encoding>());
}

Option GroupFitter::option_of(std::size_t event, const Encoding& encoding, Demand demand) const {
  Option option{event, encoding, std::move(demand), 0, nullptr};
  option.choices = std::popcount(starts(option.demand, ~CounterMask{0}, general_));
  if (option.demand.role == Demand::Role::follower) {
    const Encoding& leader = option.demand.leader;
    Demand leading = rules_->demands(leader).front();
    leading.leader_name = option.demand.leader_name;
    option.leader = std::make_shared<const Option>(option_of(added_leader, leader, std::move(leading)));
  }
  return option;
}

void GroupFitter::add(std::size_t event, const Encoding& encoding) {
  if (options_.size() <= event) options_.resize(event + 1);
  for (Demand& demand : rules_->demands(encoding)) {
    options_[event].push_back(option_of(event, encoding, std::move(demand)));
    reached_ |= options_[event].back().demand.counters;
  }
}

void GroupFitter::reserve(const std::vector<Seat>& seats) {
  reserved_.clear();
  for (const Seat& seat : seats) {
    reserved_.push_back(*seat.option);
    // A leader serves only its own group.
    reserved_.back().demand.role = Demand::Role::none;
  }
}

std::span<const Option> GroupFitter::options(std::size_t event) const {
  return event < options_.size() ? options_[event] : std::span<const Option>();
}

CounterMask GroupFitter::reach(std::size_t event) const {
  CounterMask counters = 0;
  for (const Option& option : options(event)) counters |= option.demand.counters;
  return counters;
}

// As Linux does it: those with the fewest choices first, each on a fixed counter or else the lowest free one.
bool GroupFitter::assign_counters() const {
  Seat* const seats = seats_.data();
  const std::size_t count = seats_.size();
  for (std::size_t i = 1; i < count; ++i) {
    const Seat seat = seats[i];
    std::size_t place = i;
    for (; place > 0 && seats[place - 1].option->choices > seat.option->choices; --place) {
      seats[place] = seats[place - 1];
    }
    seats[place] = seat;
  }
  CounterMask free = free_;
  for (std::size_t i = 0; i < count; ++i) {
    const Demand& demand = seats[i].option->demand;
    const CounterMask usable = starts(demand, free, general_);
    if (usable == 0) return false;
    const CounterMask fixed = usable & ~general_;
    seats[i].counter = std::countr_zero(fixed != 0 ? fixed : usable);
    free &= ~(CounterMask{demand.paired && fixed == 0 ? 3U : 1U} << seats[i].counter);
  }
  return true;
}

const Register* GroupFitter::overfull_register() const {
  values_.clear();
  for (const Seat& seat : seats_) {
    for (const RegisterValue& wanted : seat.option->demand.values) {
      int others = 0;
      bool present = false;
      for (const RegisterValue& held : values_) {
        if (held.where != wanted.where) continue;
        present = present || held.value == wanted.value;
        ++others;
      }
      if (present) continue;
      if (others == wanted.where->values) return wanted.where;
      values_.push_back(wanted);
    }
  }
  return nullptr;
}

const Register* GroupFitter::overfull_register(const std::vector<Seat>& seats) const {
  seats_ = seats;
  for (const Option& option : reserved_) seats_.push_back({&option, 0});
  return overfull_register();
}

bool GroupFitter::is_refused() const {
  const auto is_seated = [&](const Encoding& encoding) {
    return std::any_of(seats_.begin(), seats_.end(), [&](const Seat& seat) {
      return seat.option->encoding.config == encoding.config && seat.option->encoding == encoding;
    });
  };
  return std::any_of(refused_.begin(), refused_.end(), [&](const std::vector<Encoding>& set) {
    return set.size() <= seats_.size() && std::all_of(set.begin(), set.end(), is_seated);
  });
}

// Whether the options chosen so far fit. If they do not, no more can make them: the search relies on it.
bool GroupFitter::chosen_fit() const {
  seats_.clear();
  const Option* missing_leader = nullptr;
  bool has_leader = false;
  for (const Option* const option : chosen_) {
    seats_.push_back({option, 0});
    if (option->demand.role == Demand::Role::follower) missing_leader = option->leader.get();
    has_leader = has_leader || option->demand.role == Demand::Role::leader;
  }
  if (missing_leader != nullptr && !has_leader) seats_.push_back({missing_leader, 0});
  return assign_counters() && (waiver_.registers || overfull_register() == nullptr) &&
         (waiver_.refusals || refused_.empty() || !is_refused());
}

// Takes the options of the events that have only one, and leaves the other events undecided.
bool GroupFitter::start(const EventIndices& events, Waiver waiver) const {
  ++attempts_;
  if (std::ssize(events) > std::popcount(reached_ & free_)) return false;
  waiver_ = waiver;
  chosen_.clear();
  undecided_.clear();
  for (const Option& option : reserved_) chosen_.push_back(&option);
  for (const std::size_t event : events) {
    const std::vector<Option>& options = options_[event];
    if (options.size() == 1) {
      chosen_.push_back(options.data());
    } else {
      undecided_.push_back(event);
    }
  }
  return chosen_fit();
}

template <typename Accept>
bool GroupFitter::choose(std::size_t next, Accept accept) const {
  if (next == undecided_.size()) return accept();
  for (const Option& option : options_[undecided_[next]]) {
    chosen_.push_back(&option);
    if (chosen_fit() && choose(next + 1, accept)) return true;
    chosen_.pop_back();
  }
  return false;
}

bool GroupFitter::fits(const EventIndices& events, Waiver waiver) const {
  return start(events, waiver) && choose(0, [] { return true; });
}

// The leader, its followers, then the rest as they were placed: Arm's driver places events in group order.
std::vector<Seat> GroupFitter::seats_in_order() const {
  std::vector<Seat> seats;
  for (const Demand::Role role : {Demand::Role::leader, Demand::Role::follower, Demand::Role::none}) {
    std::copy_if(seats_.begin(), seats_.end(), std::back_inserter(seats), [&](const Seat& seat) {
      const auto is_seat = [&](const Option& option) { return &option == seat.option; };
      return seat.option->demand.role == role && std::none_of(reserved_.begin(), reserved_.end(), is_seat);
    });
  }
  return seats;
}

std::vector<Seat> GroupFitter::seats(const EventIndices& events, Waiver waiver) const {
  return fits(events, waiver) ? seats_in_order() : std::vector<Seat>();
}

std::vector<std::vector<Seat>> GroupFitter::seatings(const EventIndices& events, std::size_t limit) const {
  std::vector<std::vector<Seat>> found;
  if (!start(events, {})) return found;
  choose(0, [&] {
    found.push_back(seats_in_order());
    return found.size() == limit;
  });
  return found;
}

}  // namespace countwise
