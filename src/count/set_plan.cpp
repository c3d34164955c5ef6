#include "count/set_plan.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.hpp"
#include "count/pause_detector.hpp"
#include "count/placement.hpp"
#include "count/trial.hpp"
#include "plan/spread.hpp"
#include "pmu/rules.hpp"

namespace countwise {
namespace {

bool is_shortage(const Error& error) {
  return error.cause() == Cause::conflict || error.cause() == Cause::counters_taken;
}

PlanOptions planning_for(const CountOptions& options) {
  PlanOptions planning;
  planning.may_rotate = options.may_rotate;
  planning.anchors = options.anchors;
  planning.resident = options.exact;
  for (const auto& [quantity, period] : options.periods) {
    if (options.may_rotate) planning.resident.push_back(quantity);
  }
  return planning;
}

// A sampled event is multiplexed too, if another event needs its counter.
Plan plan_with_residents(Backend& backend, const Machine& machine, const Request& request,
                         const CountOptions& options) {
  PlanOptions planning = planning_for(options);
  try {
    return confirmed_plan(backend, machine, request, planning, options.target);
  } catch (const Error& error) {
    if (error.cause() != Cause::conflict || planning.resident.empty() || !options.exact.empty()) throw;
    planning.resident.clear();
    return confirmed_plan(backend, machine, request, planning, options.target);
  }
}

// On every kind of core if they fit there. A value says so if the thread then strays to a kind that lacks it.
Plan plan_on_one_kind(Backend& backend, const Machine& machine, const Request& request,
                      const CountOptions& options) {
  try {
    return plan_with_residents(backend, machine, request, options);
  } catch (const Error& conflict) {
    if (conflict.cause() != Cause::conflict) throw;
    const int cpu = options.target.cpu;
    const std::vector<int> cpus = cpu == Target::any_cpu ? options.binding() : std::vector{cpu};
    for (const Pmu& pmu : machine.core_pmus) {
      if (std::ranges::find_first_of(cpus, pmu.cpus) == cpus.end()) continue;
      Request narrowed = request;
      const auto narrow = [&](Quantity& quantity) { return narrow_to_kind(pmu.name, machine, quantity); };
      try {
        if (std::ranges::all_of(narrowed.quantities, narrow))
          return plan_with_residents(backend, machine, narrowed, options);
      } catch (const Error& error) {
        if (error.cause() != Cause::conflict) throw;
      }
    }
    throw;
  }
}

Machine with_free_counters(Machine machine) {
  machine.watchdog = false;
  for (Pmu& pmu : machine.core_pmus) pmu.held = 0;
  return machine;
}

// Some events open only behind another, such as Intel's top-down events behind slots.
bool needs_its_leader(const Group& group, const Machine& machine) {
  const std::unique_ptr<Rules> rules = rules_named(machine, group.pmu);
  return rules && std::ranges::any_of(group.members, [&](const Member& member) {
           return rules->demands(member.encoding).front().role == Demand::Role::follower;
         });
}

bool has_several_on_core(const Plan& plan, const Machine& machine) {
  std::size_t members = 0;
  for (const Group& group : plan.groups)
    members += find_core_pmu(machine, group.pmu) == nullptr ? 0 : group.members.size();
  return members > 1;
}

// A group of one event, with an encoding whose counter is free now if it has one.
Group with_free_encoding(Backend& backend, const Plan& plan, const Group& planned, const Target& target) {
  const Member& member = planned.members.front();
  const auto runs = [&](const Group& alone) {
    try {
      return backend.run_beside_others(plan.events, {&alone, 1}, target);
    } catch (const Error& error) {
      if (error.cause() != Cause::unsupported) throw;
      return false;
    }
  };
  for (const EventPart& part : plan.events[member.event].parts) {
    const std::vector<Encoding>& encodings = part.alternatives;
    if (encodings.size() == 1 || std::ranges::count(encodings, member.encoding) == 0 || runs(planned))
      continue;
    for (const Encoding& encoding : encodings) {
      Group other{planned.pmu, {{member.event, encoding, ""}}};
      if (encoding != member.encoding && runs(other)) return other;
    }
  }
  return planned;
}

// Each event in a group of its own, so that one whose counter is held keeps no other from counting.
Plan split_groups(Plan plan, const Machine& machine) {
  std::vector<Group> groups;
  std::set<std::pair<std::size_t, std::string>> seen;  // events, with their PMUs
  for (Group& group : plan.groups) {
    if (find_core_pmu(machine, group.pmu) == nullptr || group.resident || needs_its_leader(group, machine)) {
      if (!group.members.empty()) groups.push_back(std::move(group));
      continue;
    }
    for (const Member& member : group.members) {
      if (seen.emplace(member.event, group.pmu).second) groups.push_back({group.pmu, {member}});
    }
  }
  plan.groups = std::move(groups);
  return plan;
}

Plan plan_apart(Backend& backend, const Machine& machine, const Request& request, const Target& target) {
  Plan plan = make_plan(request, with_free_counters(machine));
  if (!has_several_on_core(plan, machine)) return plan;
  plan = split_groups(std::move(plan), machine);
  for (Group& group : plan.groups) {
    if (find_core_pmu(machine, group.pmu) != nullptr && group.members.size() == 1)
      group = with_free_encoding(backend, plan, group, target);
  }
  return plan;
}

// A trial runs now, and in the calling thread. Whoever holds a counter there may be the caller's own set.
std::optional<Plan> plan_past_holders(Backend& backend, const Machine& machine, const Request& request,
                                      const CountOptions& options) {
  if (!options.outlasts_holders || !options.exact.empty() || has_event_of_type(request, breakpoint_type))
    return std::nullopt;
  try {
    if (options.may_rotate) return plan_apart(backend, machine, request, options.target);
    const bool waits_for_company = options.has_company && options.target.thread == Target::every_thread;
    if (options.target.thread <= Target::calling_thread && !waits_for_company) return std::nullopt;
    PlanOptions planning;
    planning.may_rotate = false;
    Plan plan = make_plan(request, machine, planning);
    if (waits_for_company || gets_counters(*backend.open(plan, options.target, Scheduling::pinned)))
      return plan;
  } catch (const Error& error) {
    if (error.cause() == Cause::no_descriptors) throw;
    return std::nullopt;  // the trial's error says more
  }
  return std::nullopt;
}

// The usual trial is pinned, and so displaces a monitor that is not. A multiplexed group gets only what that
// leaves, and one member that finds no counter keeps the others from counting too.
Plan plan_among_others(Backend& backend, const Machine& machine, const Request& request,
                       const CountOptions& options) {
  try {
    Plan plan = make_plan(request, machine, planning_for(options));
    const auto takes_turns = [&](const Group& group) {
      return !group.resident && find_core_pmu(machine, group.pmu) != nullptr;
    };
    if (std::ranges::any_of(plan.groups, takes_turns) &&
        runs_beside_others(backend, machine, plan, options.target))
      return plan;
  } catch (const Error& error) {
    // The usual trial may need a descriptor fewer.
    if (!is_shortage(error) && (error.cause() != Cause::no_descriptors || request.quantities.size() > 1))
      throw;
  }
  Plan plan = plan_with_residents(backend, machine, request, options);
  if (!has_several_on_core(plan, machine) || runs_beside_others(backend, machine, plan, options.target))
    return plan;
  return plan_apart(backend, machine, request, options.target);
}

// An event takes a descriptor in each group that it is in. It stays where a formula has all its operands.
void keep_each_event_in_one_group(Plan& plan, const Machine& machine) {
  const std::set<std::vector<std::size_t>> formulas(plan.operands.begin(), plan.operands.end());
  for (const Rotation& rotation : rotations_of(plan)) {
    if (rotation.size() == 1) continue;
    std::map<std::size_t, std::size_t> homes;  // event -> group
    for (const std::vector<std::size_t>& operands : formulas) {
      const Rotation together = groups_with_all(plan, rotation, operands);
      if (operands.size() == 1 || together.empty()) continue;
      for (const std::size_t event : operands) homes.try_emplace(event, together.front());
    }
    for (const std::size_t position : rotation) {
      Group& group = plan.groups[position];
      if (needs_its_leader(group, machine)) continue;
      std::erase_if(group.members, [&](const Member& member) {
        return homes.try_emplace(member.event, position).first->second != position;
      });
    }
  }
  std::erase_if(plan.groups, [](const Group& group) { return group.members.empty(); });
}

// A PMU on which nothing has to take turns holds only exact values.
void pin_lone_groups(Plan& plan, const Machine& machine) {
  for (const Rotation& rotation : rotations_of(plan)) {
    Group& group = plan.groups[rotation.front()];
    if (rotation.size() == 1 && find_core_pmu(machine, group.pmu) != nullptr) group.resident = true;
  }
}

// A pinned group never waits, so software events lose nothing in it. One system call then serves them all.
void join_software_events(Plan& plan, const Machine& machine) {
  const auto is_plain = [](const Group& group) { return group.leader().cpu < 0; };
  const auto core = std::ranges::find_if(plan.groups, [&](const Group& group) {
    return is_plain(group) && find_core_pmu(machine, group.pmu) != nullptr;
  });
  const auto software = std::ranges::find_if(
      plan.groups, [&](const Group& group) { return is_plain(group) && group.pmu == "software"; });
  if (machine.core_pmus.size() != 1 || core == plan.groups.end() || software == plan.groups.end()) return;
  core->members.insert(core->members.end(), software->members.begin(), software->members.end());
  plan.groups.erase(software);
}

// A sampled event is stopped while its overflow is handled. A leader would stop its whole group.
void keep_sampled_events_from_leading(Plan& plan, const std::set<std::size_t>& sampled) {
  const auto is_sampled = [&](const Member& member) { return sampled.contains(member.event); };
  const std::size_t turns = turn_count(plan);
  std::vector<Group> groups;
  for (Group& group : plan.groups) {
    std::vector<Member>& members = group.members;
    const auto leader = std::ranges::find_if_not(members, is_sampled);
    if (leader != members.end()) std::rotate(members.begin(), leader, leader + 1);
    if (leader != members.end() || members.size() == 1 || (turns > 1 && !group.resident)) {
      groups.push_back(std::move(group));
      continue;
    }
    for (const Member& member : members) groups.push_back({group.pmu, {member}, true});
  }
  plan.groups = std::move(groups);
}

void arrange(Plan& plan, const Machine& machine, const CountOptions& options) {
  const Target& target = options.target;
  if (options.is_frugal && options.may_rotate) keep_each_event_in_one_group(plan, machine);
  if (!options.exact.empty()) pin_lone_groups(plan, machine);
  if (!options.may_rotate && target == Target{.modes = target.modes}) join_software_events(plan, machine);
  if (options.detects_pauses) separate_software_pmus(plan);
  std::set<std::size_t> sampled;
  for (const auto& [quantity, period] : options.periods) sampled.insert(plan.operands[quantity].front());
  if (!sampled.empty() && !target.inherit) keep_sampled_events_from_leading(plan, sampled);
}

// Whether all its groups take turns on the counters that other users leave.
bool shares_turns(const Backend& backend, const CountOptions& options) {
  return options.outlasts_holders && options.may_rotate && options.exact.empty() &&
         backend.capabilities().shares_counters;
}

Plan plan_for_set(Backend& backend, const Machine& machine, const Request& request,
                  const CountOptions& options) {
  Plan plan;
  try {
    const bool may_narrow = machine.core_pmus.size() > 1 && options.binding && !options.may_rotate;
    const auto find_plan = may_narrow                       ? plan_on_one_kind
                           : shares_turns(backend, options) ? plan_among_others
                                                            : plan_with_residents;
    plan = find_plan(backend, machine, request, options);
  } catch (const Error& error) {
    std::optional<Plan> untried = is_shortage(error) && backend.capabilities().shares_counters
                                      ? plan_past_holders(backend, machine, request, options)
                                      : std::nullopt;
    if (!untried) throw;
    plan = std::move(*untried);
  }
  const auto watches = [](const Group& group) { return group.leader().type == breakpoint_type; };
  if (std::ranges::count_if(plan.groups, watches) > 1) {
    throw Error(Cause::conflict,
                "There are more breakpoints than debug registers, and Linux cannot multiplex them.",
                "Watch fewer addresses in one run.");
  }
  arrange(plan, machine, options);
  return plan;
}

// The times do not show it for a sum over threads, or where groups cannot count for some of the time anyway.
Rotation rotation_to_watch(const Backend& backend, const Machine& machine, const Plan& plan,
                           const CountOptions& options) {
  const Target& target = options.target;
  if (!options.adds_intervals || !options.may_rotate || !backend.capabilities().shares_counters ||
      target.inherit || machine.core_pmus.size() != 1 ||
      (target.cpu != Target::any_cpu && target.thread != Target::every_thread))
    return {};
  Rotation rotation;
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    if (group.resident || group.pmu != machine.core_pmus.front().name) continue;
    if (group.leader().cpu >= 0) return {};
    rotation.push_back(position);
  }
  return rotation;
}

std::uint64_t turn_length(const Machine& machine, const Rotation& watched) {
  return watched.empty()
             ? 0
             : std::uint64_t{1'000'000} * std::max(1, machine.core_pmus.front().rotation_interval_ms);
}

std::shared_ptr<const SetPlan> fallback_for(const Backend& backend, const Machine& machine,
                                            const SetPlan& grouped, const CountOptions& options) {
  const auto can_be_split = [&](std::size_t position) {
    const Group& group = grouped.plan.groups[position];
    return group.members.size() > 1 && !needs_its_leader(group, machine);
  };
  if (!shares_turns(backend, options) || std::ranges::none_of(grouped.watched, can_be_split)) return nullptr;
  return std::make_shared<const SetPlan>(machine, grouped.request,
                                         split_groups(without_anchors(grouped.plan), machine), options);
}

Estimator estimator_for(const Request& request, const Plan& plan, const Machine& machine,
                        const CountOptions& options) {
  return {request,
          plan,
          machine,
          options.target,
          options.scheduling(),
          options.adds_intervals ? Intervals::added_up : Intervals::alone};
}

}  // namespace

bool has_event_of_type(const Request& request, std::uint32_t type) {
  return std::ranges::any_of(request.quantities, [&](const Quantity& quantity) {
    return std::ranges::any_of(quantity.operands,
                               [&](const Event& event) { return event.best().type == type; });
  });
}

bool gets_counters(Counters& counters) {
  counters.enable();
  const bool is_counting = std::ranges::all_of(
      counters.read_baseline(), [](const Tally& tally) { return tally.state == GroupState::counting; });
  counters.disable();
  return is_counting;
}

SetPlan::SetPlan(Backend& backend, const Machine& machine, std::shared_ptr<const Request> asked,
                 const CountOptions& options)
    : request(std::move(asked)),
      plan(plan_for_set(backend, machine, *request, options)),
      estimator(estimator_for(*request, plan, machine, options)),
      // On a hybrid machine one group may be for a kind of core that the target does not have.
      plain_terms(machine.core_pmus.size() > 1 || has_shared_operands(*request)
                      ? PlainTerms()
                      : plain_terms_of(*request, plan)),
      watched(rotation_to_watch(backend, machine, plan, options)),
      turn_ns(turn_length(machine, watched)),
      apart(fallback_for(backend, machine, *this, options)) {}

SetPlan::SetPlan(const Machine& machine, std::shared_ptr<const Request> asked, Plan given,
                 const CountOptions& options)
    : request(std::move(asked)),
      plan(std::move(given)),
      estimator(estimator_for(*request, plan, machine, options)) {}

}  // namespace countwise
