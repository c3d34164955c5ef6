#include "plan/rotation.hpp"

#include <algorithm>

namespace countwise {
namespace {

Rotation groups_with(const Plan& plan, Rotation groups, std::size_t event) {
  std::erase_if(groups, [&](std::size_t group) { return !plan.groups[group].position_of(event); });
  return groups;
}

}  // namespace

bool compete(const Group& one, const Group& other) {
  return one.pmu == other.pmu && one.leader().cpu == other.leader().cpu &&
         one.leader().instance == other.leader().instance;
}

std::vector<Rotation> rotations_of(const Plan& plan) {
  std::vector<Rotation> rotations;
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    if (group.resident) continue;
    // Competing groups are neighbours.
    if (rotations.empty() || !compete(plan.groups[rotations.back().front()], group)) rotations.emplace_back();
    rotations.back().push_back(position);
  }
  return rotations;
}

std::size_t turn_count(const Plan& plan) {
  std::size_t turns = 1;
  for (const Rotation& rotation : rotations_of(plan)) turns = std::max(turns, rotation.size());
  return turns;
}

std::size_t round_milliseconds(const Plan& plan, const Machine& machine) {
  std::size_t longest = 0;
  for (const Rotation& rotation : rotations_of(plan)) {
    if (rotation.size() == 1) continue;
    const Pmu pmu = find_pmu(machine, plan.groups[rotation.front()].pmu).value_or(Pmu());
    longest = std::max(longest, rotation.size() * static_cast<std::size_t>(pmu.rotation_interval_ms));
  }
  return longest;
}

Rotation groups_with_all(const Plan& plan, const Rotation& rotation, const std::vector<std::size_t>& events) {
  Rotation together = rotation;
  for (const std::size_t event : events) {
    // Otherwise it is resident, or on another PMU.
    if (!groups_with(plan, rotation, event).empty()) together = groups_with(plan, std::move(together), event);
  }
  return together;
}

double planned_share(const Plan& plan, const Group& group) {
  if (group.resident) return 1;
  const auto is_rival = [&](const Group& other) { return !other.resident && compete(group, other); };
  return 1 / static_cast<double>(std::count_if(plan.groups.begin(), plan.groups.end(), is_rival));
}

// If no group has all the operands, the least counted operand decides.
double planned_share(const Plan& plan, std::size_t quantity) {
  const std::vector<std::size_t>& operands = plan.operands.at(quantity);
  double share = 1;
  for (const Rotation& rotation : rotations_of(plan)) {
    std::size_t turns = groups_with_all(plan, rotation, operands).size();
    if (turns == 0) {
      turns = rotation.size();
      for (const std::size_t event : operands)
        turns = std::min(turns, groups_with_all(plan, rotation, {event}).size());
    }
    share = std::min(share, static_cast<double>(turns) / static_cast<double>(rotation.size()));
  }
  return share;
}

}  // namespace countwise
