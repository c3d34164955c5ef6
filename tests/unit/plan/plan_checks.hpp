#pragma once

#include <string>
#include <vector>

#include "plan/rotation.hpp"

namespace countwise::test {

// An event of the machine's first core PMU, named as in "r1d1".
Event raw_event(const Machine& machine, std::uint64_t config, std::uint64_t config1 = 0);
// From the arguments of -e and -M.
Request parsed(const Machine& machine, const std::string& events, const std::string& metrics = "");
PlanOptions without_rotation();

// The groups as text: "a@PMC1 b@PMC2 | c@PMC1".
std::string layout_of(const Plan& plan);
// Whether one group has all these events.
bool share_a_group(const Plan& plan, const std::vector<std::size_t>& events);

// Whether the fake kernel, whose rules were written apart from ours, opens the group and lets it count.
bool fake_kernel_runs(const Machine& machine, const std::vector<Encoding>& group);
// Asserts that each group runs beside the resident ones, and that all that can be together is.
void assert_valid(const Plan& plan, const Request& request, const Machine& machine);

}  // namespace countwise::test
