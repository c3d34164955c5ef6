#include "backend/wperf/layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "pmu/pmuv3.hpp"

namespace countwise::wperf {
namespace {

// SW_INCR, which counts only writes to a register that nobody writes.
constexpr std::uint16_t filler = 0;

struct Slot {
  std::uint16_t number;
  std::size_t* offset;
};

// Cycles get the cycle counter only where the general ones run out, since it cannot be stopped between ticks.
bool place_slots(std::vector<Slot> slots, Filter filter, std::size_t room, std::vector<std::uint16_t>& turn) {
  std::stable_partition(slots.begin(), slots.end(),
                        [&](const Slot& slot) { return !suits_cycle_counter(slot.number, filter); });
  for (const Slot& slot : slots) {
    if (turn.size() < room) {
      *slot.offset = turn.size();
      turn.push_back(slot.number);
    } else if (suits_cycle_counter(slot.number, filter)) {
      *slot.offset = Layout::cycle_counter;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::uint16_t event_number(const Encoding& encoding, const std::string& name) {
  constexpr std::uint64_t long_and_user_read_bits = 3;  // they make no difference here
  std::optional<std::uint64_t> number = encoding.config;
  if (encoding.type == generic_type || encoding.type == cache_type)
    number = pmuv3_event(encoding.type, encoding.config);
  if (!number || *number > UINT16_MAX || encoding.type == software_type || encoding.type == tracepoint_type ||
      encoding.type == breakpoint_type) {
    throw Error(Cause::unsupported, formatted("{} cannot be counted on Windows.", printable(name)),
                "Choose one of the core's own events: \"countwise list\" shows them.");
  }
  if (encoding.cpu >= 0 || encoding.precise_ip != 0 || (encoding.config1 & ~long_and_user_read_bits) != 0) {
    throw Error(Cause::unsupported,
                formatted("{} has a qualifier that the WindowsPerf driver cannot apply.", printable(name)),
                "Use only those for privilege levels: u, k and h.");
  }
  return static_cast<std::uint16_t>(*number);
}

Filter filter_of(const Encoding& encoding, const Target& target) {
  const Modes modes = encoding.modes != 0 ? encoding.modes : target.modes;
  return ((modes & user_mode) != 0 ? 0 : exclude_user) | ((modes & kernel_mode) != 0 ? 0 : exclude_kernel) |
         ((modes & hypervisor_mode) != 0 ? include_hypervisor : 0);
}

Filter filter_of(const Plan& plan, const Target& target) {
  const Event* first = nullptr;
  for (const std::vector<std::size_t>& operands : plan.operands) {
    for (const std::size_t operand : operands) {
      const Event& event = plan.events[operand];
      if (event.best().type == duration_type) continue;
      if (first == nullptr) first = &event;
      if (filter_of(event.best(), target) == filter_of(first->best(), target)) continue;
      throw Error(
          Cause::unsupported,
          formatted("{} and {} count at different privilege levels, and the WindowsPerf driver has one "
                    "setting for all of a core's events.",
                    printable(first->name), printable(event.name)),
          "Count them in separate runs.");
    }
  }
  return first != nullptr ? filter_of(first->best(), target) : user_only;
}

SampleSource source_for(const Event& event, std::uint64_t period, Modes modes) {
  if (period > counter_range) {
    throw Error(Cause::bad_request, formatted("The period of {} is too long for the driver.", event.name),
                formatted("Give at most {}.", counter_range));
  }
  Target target;
  target.modes = modes;
  const Encoding& encoding = event.best();
  return {event_number(encoding, event.name), static_cast<std::uint32_t>(period - 1),
          filter_of(encoding, target)};
}

std::optional<Layout> lay_out(const Plan& plan, Filter filter, std::size_t counters) {
  Layout layout;
  layout.width = counters;
  layout.places.resize(plan.groups.size());
  std::vector<Slot> residents;
  std::vector<std::vector<Slot>> turns;
  std::size_t resident_room = counters;
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const Group& group = plan.groups[index];
    Layout::Place& place = layout.places[index];
    place.first_turn = group.resident ? 0 : turns.size();
    place.offsets.resize(group.members.size());
    std::vector<Slot>& slots = group.resident ? residents : turns.emplace_back();
    for (std::size_t member = 0; member < group.members.size(); ++member) {
      const Member& each = group.members[member];
      slots.push_back({event_number(each.encoding, plan.events[each.event].name), &place.offsets[member]});
    }
    if (group.resident) continue;
    const auto general = std::count_if(slots.begin(), slots.end(), [&](const Slot& slot) {
      return !suits_cycle_counter(slot.number, filter);
    });
    resident_room = std::min(resident_room, counters - std::min(counters, static_cast<std::size_t>(general)));
  }
  if (turns.empty()) turns.emplace_back();
  layout.turns = turns.size();
  if (layout.turns * counters > max_events) {
    throw Error(
        Cause::conflict,
        formatted(
            "These events need {} groups to be multiplexed, and the WindowsPerf driver has room for {}.",
            layout.turns, max_events / counters),
        "Split them over several runs.");
  }
  std::vector<std::uint16_t> common;
  if (!place_slots(residents, filter, resident_room, common)) return std::nullopt;
  for (const std::vector<Slot>& slots : turns) {
    std::vector<std::uint16_t> turn = common;
    if (!place_slots(slots, filter, counters, turn)) return std::nullopt;
    turn.resize(counters, filler);
    layout.events.insert(layout.events.end(), turn.begin(), turn.end());
  }
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    if (plan.groups[index].resident) layout.places[index].turns = layout.turns;
  }
  return layout;
}

}  // namespace countwise::wperf
