#pragma once

#include <vector>

#include "plan/plan.hpp"

// Which of a plan's groups take turns with each other, and what follows from that.
namespace countwise {

// The groups that take turns on one set of counters, as positions in Plan::groups.
using Rotation = std::vector<std::size_t>;

// Whether two groups want the same counters: those of one instance of a PMU, with one value of Encoding::cpu.
bool compete(const Group& one, const Group& other);

// In the plan's order. A resident group is in none, and a group that has a PMU to itself is one alone.
std::vector<Rotation> rotations_of(const Plan& plan);

// The number of groups in the longest rotation; 1 if nothing rotates.
std::size_t turn_count(const Plan& plan);

// The time in which every group gets a turn, as Linux moves on by one each interval. 0 if nothing rotates.
std::size_t round_milliseconds(const Plan& plan, const Machine& machine);

// The groups of a rotation that hold all those of `events` that it counts at all. Values from these cover the
// same time.
Rotation groups_with_all(const Plan& plan, const Rotation& rotation, const std::vector<std::size_t>& events);

// The share of the time, 0 to 1, that the plan gives a group, and a quantity of its request.
double planned_share(const Plan& plan, const Group& group);
double planned_share(const Plan& plan, std::size_t quantity);

}  // namespace countwise
