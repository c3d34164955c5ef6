#include "unit/plan/plan_checks.hpp"

#include <algorithm>

#include "backend/perf/perf_backend.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "fakes/fake_kernel.hpp"
#include "metric/library.hpp"
#include "unit/harness.hpp"

namespace countwise::test {
namespace {

void assert_groups_run(const Plan& plan, const Machine& machine) {
  for (const Group& group : plan.groups) {
    std::vector<Encoding> encodings;
    for (const Member& member : group.members) encodings.push_back(member.encoding);
    for (const Group& other : plan.groups) {
      if (group.resident || !other.resident || other.pmu != group.pmu) continue;
      for (const Member& member : other.members) encodings.push_back(member.encoding);
    }
    ck_assert_msg(fake_kernel_runs(machine, encodings), "on %s, %s does not run", machine.name.c_str(),
                  layout_of({plan.events, {}, {}, {group}}).c_str());
    for (const Member& member : group.members) {
      const std::vector<Encoding>& allowed =
          plan.events.at(member.event).part_on(member.encoding.pmu)->alternatives;
      ck_assert(std::find(allowed.begin(), allowed.end(), member.encoding) != allowed.end());
    }
  }
}

// Those of the events that take a place on this core PMU.
std::vector<std::size_t> part_on(const Pmu& pmu, const Plan& plan, std::vector<std::size_t> events) {
  std::erase_if(events, [&](std::size_t event) { return plan.events[event].part_on(pmu.name) == nullptr; });
  return events;
}

void assert_together_if_possible(const Plan& plan, const std::vector<std::size_t>& operands,
                                 const Machine& machine) {
  for (const Pmu& pmu : machine.core_pmus) {
    const std::vector<std::size_t> part = part_on(pmu, plan, operands);
    if (part.empty() || share_a_group(plan, part)) continue;
    std::vector<Event> events;
    for (const std::size_t event : part) {
      ck_assert(share_a_group(plan, {event}));
      events.push_back(plan.events[event]);
    }
    ck_assert(!fit_together(events, machine));
  }
}

}  // namespace

Event raw_event(const Machine& machine, std::uint64_t config, std::uint64_t config1) {
  return {formatted("r{:x}", config) + (config1 == 0 ? "" : formatted(":{:x}", config1)),
          {raw_encoding(machine, config, config1)}};
}

Request parsed(const Machine& machine, const std::string& events, const std::string& metrics) {
  const auto list = [](const std::string& text) {
    return std::vector<std::string>(text.empty() ? 0 : 1, text);
  };
  return Library(machine, {}).parse_request(list(events), list(metrics));
}

PlanOptions without_rotation() {
  PlanOptions options;
  options.may_rotate = false;
  return options;
}

std::string layout_of(const Plan& plan) {
  std::vector<std::string> groups;
  for (const Group& group : plan.groups) {
    std::vector<std::string> members;
    for (const Member& member : group.members) {
      members.push_back(plan.events[member.event].name + (member.counter.empty() ? "" : "@") +
                        member.counter);
    }
    groups.push_back(joined(members, " "));
  }
  return joined(groups, " | ");
}

bool share_a_group(const Plan& plan, const std::vector<std::size_t>& events) {
  return std::any_of(plan.groups.begin(), plan.groups.end(), [&](const Group& group) {
    return std::all_of(events.begin(), events.end(), [&](std::size_t event) {
      return std::any_of(group.members.begin(), group.members.end(),
                         [&](const Member& member) { return member.event == event; });
    });
  });
}

bool fake_kernel_runs(const Machine& machine, const std::vector<Encoding>& encodings) {
  FakeKernel kernel(machine);
  Group group{encodings.front().pmu, {}};
  for (const Encoding& encoding : encodings) group.members.push_back({0, encoding, ""});
  const Pmu* const core = find_core_pmu(machine, group.pmu);
  if (core != nullptr && !core->cpus.empty()) kernel.move_to_cpu(core->cpus.front());
  try {
    return perf::PerfBackend(kernel, machine).runs({{"an event", {}}}, group, {});
  } catch (const Error&) {
    return false;
  }
}

void assert_valid(const Plan& plan, const Request& request, const Machine& machine) {
  assert_groups_run(plan, machine);
  ck_assert_uint_le(plan.lower_bound, turn_count(plan));
  for (std::size_t i = 0; i < request.quantities.size(); ++i) {
    for (std::size_t j = 0; j < request.quantities[i].operands.size(); ++j) {
      ck_assert(plan.events[plan.operands[i][j]].parts == request.quantities[i].operands[j].parts);
    }
    assert_together_if_possible(plan, plan.operands[i], machine);
  }
  for (const Bond& bond : request.bonds) {
    std::vector<std::size_t> operands;
    for (const std::size_t quantity : bond.quantities) {
      operands.insert(operands.end(), plan.operands[quantity].begin(), plan.operands[quantity].end());
    }
    assert_together_if_possible(plan, operands, machine);
  }
}

}  // namespace countwise::test
