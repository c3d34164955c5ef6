// A lower bound on the number of groups.
#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "plan/pack.hpp"

namespace countwise {
namespace {

std::size_t divide_up(std::size_t need, std::size_t room) {
  return room == 0 ? 0 : (need + room - 1) / room;
}

// The sets of free counters to which some events are confined, and their unions.
std::set<CounterMask> counter_classes(const GroupFitter& fitter, const EventIndices& events) {
  constexpr std::size_t max_classes = 64;
  std::set<CounterMask> own;
  for (const std::size_t event : events) own.insert(fitter.reach(event) & fitter.free_counters());
  std::set<CounterMask> classes = own;
  CounterMask all = 0;
  for (const CounterMask mask : own) {
    all |= mask;
    for (const CounterMask other : std::set<CounterMask>(classes)) {
      if (classes.size() < max_classes) classes.insert(mask | other);
    }
  }
  classes.insert(all);
  return classes;
}

class Bound {
 public:
  Bound(const GroupFitter& fitter, const std::vector<EventIndices>& bundles)
      : fitter_(fitter), bundles_(bundles), by_event_(sets_by_event(bundles)) {
    for (std::size_t event = 0; event < by_event_.size(); ++event) {
      if (!by_event_[event].empty()) events_.push_back(event);
    }
    classes_ = counter_classes(fitter, events_);
  }

  std::size_t value() const {
    std::vector<std::size_t> all(bundles_.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = i;
    std::size_t bound = std::max(mutually_clashing(all), register_bound());
    std::vector<std::size_t> copies(by_event_.size());
    for (const std::size_t event : events_) {
      copies[event] = least_copies(event);
      bound = std::max(bound, copies[event]);
    }
    for (const CounterMask counters : classes_) {
      std::size_t need = 0;
      for (const std::size_t event : events_) need += copies[event] * taken_from(counters, event);
      bound = std::max(bound, divide_up(need, std::popcount(counters)));
    }
    return bound;
  }

 private:
  // How many of `counters` the event is sure to take.
  std::size_t taken_from(CounterMask counters, std::size_t event) const {
    std::size_t taken = 2;
    for (const Option& option : fitter_.options(event)) {
      const CounterMask usable = option.demand.counters & fitter_.free_counters();
      if ((usable & ~counters) != 0) return 0;
      if (!option.demand.paired || (usable & ~general_) != 0) taken = 1;
    }
    return taken;
  }

  // The size of a set of these bundles of which no two fit together.
  std::size_t mutually_clashing(std::vector<std::size_t> candidates) const {
    constexpr std::size_t max_size = 256;  // keeps the work linear
    std::stable_sort(candidates.begin(), candidates.end(),
                     [&](std::size_t a, std::size_t b) { return bundles_[a].size() > bundles_[b].size(); });
    std::vector<std::size_t> clique;
    for (const std::size_t bundle : candidates) {
      const auto fits_with = [&](std::size_t other) {
        return fitter_.fits(union_of(bundles_[bundle], bundles_[other]));
      };
      if (clique.size() < max_size && std::none_of(clique.rbegin(), clique.rend(), fits_with)) {
        clique.push_back(bundle);
      }
    }
    return clique.size();
  }

  // The event is in every group that has one of its bundles, and those need room for their other events.
  std::size_t least_copies(std::size_t event) const {
    if (by_event_[event].size() == 1) return 1;
    std::set<std::size_t> partners;
    for (const std::size_t bundle : by_event_[event]) {
      partners.insert(bundles_[bundle].begin(), bundles_[bundle].end());
    }
    partners.erase(event);
    std::size_t copies = mutually_clashing(by_event_[event]);
    for (const CounterMask counters : classes_) {
      std::size_t need = 0;
      for (const std::size_t partner : partners) need += taken_from(counters, partner);
      copies = std::max(copies, divide_up(need, std::popcount(counters) - taken_from(counters, event)));
    }
    return copies;
  }

  // From the values that events need whichever encoding they get.
  std::size_t register_bound() const {
    std::map<const Register*, std::set<std::uint64_t>> values;
    for (const std::size_t event : events_) {
      const std::span<const Option> options = fitter_.options(event);
      for (const RegisterValue& wanted : options.front().demand.values) {
        const auto needs_it = [&](const Option& option) {
          const std::vector<RegisterValue>& own = option.demand.values;
          return std::find(own.begin(), own.end(), wanted) != own.end();
        };
        if (std::all_of(options.begin(), options.end(), needs_it)) values[wanted.where].insert(wanted.value);
      }
    }
    std::size_t bound = 0;
    for (const auto& [where, wanted] : values)
      bound = std::max(bound, divide_up(wanted.size(), where->values));
    return bound;
  }

  const GroupFitter& fitter_;
  const std::vector<EventIndices>& bundles_;
  std::vector<std::vector<std::size_t>> by_event_;
  CounterMask general_ = fitter_.rules().general();
  EventIndices events_;
  std::set<CounterMask> classes_;
};

}  // namespace

std::size_t least_groups(const GroupFitter& fitter, const std::vector<EventIndices>& bundles) {
  return Bound(fitter, bundles).value();
}

}  // namespace countwise
