#include "plan/conflict.hpp"

#include <algorithm>
#include <bit>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// Enough to try every subset of 14 events, or every pair of 200. Past it, a clash from which no event can be
// dropped has to do.
constexpr std::size_t max_fit_attempts = 20000;

EventIndices irreducible_clash(const GroupFitter& fitter, const EventIndices& events) {
  EventIndices clash;
  for (const std::size_t event : events) {
    clash.push_back(event);
    if (!fitter.fits(clash)) break;
  }
  for (std::size_t i = clash.size(); i-- > 0;) {
    EventIndices rest = clash;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(i));
    if (!fitter.fits(rest)) clash = std::move(rest);
  }
  return clash;
}

// Extends `clash` by `missing` of the events from `first` on, so that it does not fit.
bool complete_clash(const GroupFitter& fitter, const EventIndices& events, std::size_t first,
                    std::size_t missing, std::size_t last_attempt, EventIndices& clash) {
  if (missing == 0) return !fitter.fits(clash);
  for (std::size_t i = first; i + missing <= events.size() && fitter.attempts() < last_attempt; ++i) {
    clash.push_back(events[i]);
    if (complete_clash(fitter, events, i + 1, missing - 1, last_attempt, clash)) return true;
    clash.pop_back();
  }
  return false;
}

EventIndices smallest_clash(const GroupFitter& fitter, const EventIndices& events) {
  EventIndices clash = irreducible_clash(fitter, events);
  const std::size_t last_attempt = fitter.attempts() + max_fit_attempts;
  // Pairs first, since they are the likeliest. After that, if no set of one size clashes, no smaller one
  // does.
  for (EventIndices smaller; clash.size() > 2; smaller.clear()) {
    if (complete_clash(fitter, events, 0, 2, last_attempt, smaller)) return smaller;
    if (!complete_clash(fitter, events, 0, clash.size() - 1, last_attempt, smaller)) break;
    clash = irreducible_clash(fitter, smaller);
  }
  return clash;
}

// Of the named counters, those that the events or their leaders can use.
CounterMask counters_wanted(const GroupFitter& fitter, const EventIndices& events) {
  CounterMask wanted = 0;
  for (const std::size_t event : events) {
    for (const Option& option : fitter.options(event)) {
      wanted |= option.demand.counters | (option.leader ? option.leader->demand.counters : 0);
    }
  }
  return wanted & ((CounterMask{1} << fitter.rules().counters().size()) - 1);
}

std::string held_note(const GroupFitter& fitter, CounterMask wanted) {
  const std::vector<std::string> held = fitter.rules().names_of(wanted & ~fitter.free_counters());
  constexpr std::size_t max_names = 8;
  if (held.empty()) return {};
  if (held.size() > max_names) return " The other counters are held by others, or do not exist.";
  return formatted(" {} {} held by the NMI watchdog, another event set or another program.", listed(held),
                   held.size() == 1 ? "is" : "are");
}

std::string shortage(const GroupFitter& fitter, const EventIndices& clash, const std::string& names) {
  const CounterMask wanted = counters_wanted(fitter, clash);
  const std::vector<std::string> counters = fitter.rules().names_of(wanted & fitter.free_counters());
  const std::string held = held_note(fitter, wanted);
  if (clash.size() == 2 && counters.size() == 1) {
    return formatted("{} both need {}{}.{}", names, counters.front(),
                     held.empty() ? ", and neither has another encoding" : "", held);
  }
  const bool pairs = std::any_of(clash.begin(), clash.end(), [&](std::size_t event) {
    return fitter.options(event).front().demand.paired;
  });
  return formatted("{} need more counters than the {} that they can use: {}.{}{}", names, counters.size(),
                   listed(counters), pairs ? " An event that is merged or chained takes two." : "", held);
}

std::string contention(const GroupFitter& fitter, const EventIndices& clash, const std::string& names) {
  // Only resident events get here: each choice of their encodings shuts out some other event.
  if (fitter.fits(clash)) return formatted("{} leave no room for the other events.", names);
  if (fitter.fits(clash, {.refusals = true}))
    return formatted("The kernel would not run {} together.", names);
  const std::vector<Seat> seats = fitter.seats(clash, {.registers = true, .refusals = true});
  const Register* const contested = seats.empty() ? nullptr : fitter.overfull_register(seats);
  if (contested == nullptr) return shortage(fitter, clash, names);
  return formatted("{} need different values in {}, which all counters share.", names, contested->name);
}

const char* remedy_for(Need need) {
  if (need == Need::bond) return "Drop the braces, or add :W after them, to let the events be multiplexed.";
  if (need == Need::residence)
    return "A sampled event keeps its counter, so count the others in another run.";
  return "Allow multiplexing, or count them in separate runs.";
}

}  // namespace

std::string ConflictReport::name_of(std::size_t event) const {
  std::pair<bool, std::string> best = {true, {}};  // whether it is only an operand, and the name
  for (std::size_t i = 0; i < plan.operands.size(); ++i) {
    const auto found = std::find(plan.operands[i].begin(), plan.operands[i].end(), event);
    if (found == plan.operands[i].end()) continue;
    const Quantity& quantity = request.quantities[i];
    const std::string& operand = quantity.operands[found - plan.operands[i].begin()].name;
    const bool inside = quantity.kind != QuantityKind::event;
    std::pair<bool, std::string> name = {inside,
                                         inside ? formatted("{} (in {})", operand, quantity.name) : operand};
    if (best.second.empty() || name < best) best = std::move(name);
  }
  return printable(best.second);
}

Error ConflictReport::no_counter(const GroupFitter& fitter, std::size_t event) const {
  const std::string name = name_of(event);
  const char* const remedy =
      "Stop the other users of the counters, such as perf, or turn the NMI watchdog off with "
      "\"sysctl kernel.nmi_watchdog=0\".";
  if (fitter.fits({event}, {.refusals = true})) {
    return {Cause::counters_taken, formatted("The kernel would not run {}, even by itself.", name), remedy};
  }
  const std::string held = held_note(fitter, counters_wanted(fitter, {event}));
  if (held.empty()) {
    return {Cause::unsupported, formatted("{} needs a counter that this machine lacks.", name),
            "\"countwise topology\" shows its counters."};
  }
  return {Cause::counters_taken, formatted("No counter is free for {}.{}", name, held), remedy};
}

Error ConflictReport::refusal(const std::string& pmu, const EventIndices& events) const {
  std::vector<std::string> names;
  for (const std::size_t event : events) names.push_back(name_of(event));
  std::sort(names.begin(), names.end());
  if (names.size() == 1) {
    return {Cause::counters_taken, formatted("The kernel would not run {}, even by itself.", names.front()),
            formatted("Stop the other users of {}, such as perf or a monitoring agent.", printable(pmu))};
  }
  return {Cause::conflict,
          formatted("The kernel would not run {} together: {} has too few free counters.", listed(names),
                    printable(pmu)),
          remedy_for(Need::bond)};
}

Error ConflictReport::conflict(const GroupFitter& fitter, const EventIndices& events, Need need) const {
  const EventIndices clash = smallest_clash(fitter, events);
  std::vector<std::string> names;
  for (const std::size_t event : clash) names.push_back(name_of(event));
  std::sort(names.begin(), names.end());
  return {Cause::conflict, contention(fitter, clash, listed(names)), remedy_for(need)};
}

}  // namespace countwise
