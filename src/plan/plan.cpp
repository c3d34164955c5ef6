#include "plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "plan/pack.hpp"
#include "plan/problem.hpp"

namespace countwise {
namespace {

// The position of a leader that the hardware needs, which joins the events unless it is one of them.
std::size_t leader_event(Plan& plan, const Option& leader) {
  const std::vector<EventPart> parts = {leader.encoding};
  const auto found = std::find_if(plan.events.begin(), plan.events.end(),
                                  [&](const Event& event) { return event.parts == parts; });
  if (found != plan.events.end()) return found - plan.events.begin();
  plan.events.push_back({leader.demand.leader_name, parts});
  return plan.events.size() - 1;
}

void add_group(Plan& plan, const Pool& pool, const GroupFitter& fitter, const std::vector<Seat>& seats,
               bool resident) {
  Group group{pool.pmu, {}, resident};
  for (const auto& [option, counter] : seats) {
    const std::vector<Counter>& counters = fitter.rules().counters();
    group.members.push_back(
        {option->event == GroupFitter::added_leader ? leader_event(plan, *option) : option->event,
         option->encoding, counter < std::ssize(counters) ? counters[counter].name : ""});
  }
  plan.groups.push_back(std::move(group));
}

void add_groups_without_rules(Plan& plan, const Pool& pool) {
  for (const EventIndices& events : pool.bundles) {
    Group& group = plan.groups.emplace_back(Group{.pmu = pool.pmu, .members = {}, .resident = true});
    for (const std::size_t event : events)
      group.members.push_back({event, alternatives_in(pool, plan.events[event]).front(), ""});
  }
}

// An anchor is of use only in every group. It never takes the place of what would be counted all the time
// without it.
void add_anchors(const Pool& pool, const GroupFitter& fitter, std::vector<EventIndices>& groups) {
  std::vector<EventIndices> unanchored = groups;
  use_spare_counters(fitter, pool.bundles, unanchored);
  std::vector<EventIndices> everywhere = in_every_group(pool.bundles, unanchored);
  for (const std::size_t anchor : pool.anchors) everywhere.push_back({anchor});
  add_where_always_possible(fitter, everywhere, groups);
}

void add_witnesses(const Pool& pool, const GroupFitter& fitter, EventIndices& group) {
  for (const auto& [witness, event] : pool.witnesses) {
    EventIndices larger = union_of(group, {witness});
    if (includes(group, {event}) && fitter.fits(larger)) group = std::move(larger);
  }
}

void add_rotation(Plan& plan, const Pool& pool, const GroupFitter& fitter) {
  if (!pool.resident.empty()) add_group(plan, pool, fitter, pool.resident, true);
  const std::vector<EventIndices> bundles = maximal_bundles(pool.bundles);
  // They do not fit in one group, or they would not rotate.
  const std::size_t bound = std::max<std::size_t>(least_groups(fitter, bundles), 2);
  std::vector<EventIndices> groups = pack(fitter, bundles, bound);
  if (!pool.anchors.empty()) add_anchors(pool, fitter, groups);
  for (EventIndices& group : groups) add_witnesses(pool, fitter, group);
  use_spare_counters(fitter, pool.bundles, groups);
  for (const EventIndices& events : groups) add_group(plan, pool, fitter, fitter.seats(events), false);
  plan.lower_bound = std::max(plan.lower_bound, bound);
}

}  // namespace

Plan make_plan(const Request& request, const Machine& machine, const PlanOptions& options) {
  Problem problem = make_problem(request, machine, options);
  Plan& plan = problem.plan;
  for (const Pool& pool : problem.pools) {
    plan.lower_bound = std::max<std::size_t>(plan.lower_bound, 1);
    if (!pool.fitter) {
      add_groups_without_rules(plan, pool);
    } else if (pool.rotates) {
      add_rotation(plan, pool, *pool.fitter);
    } else {
      EventIndices events = pool.events;
      add_witnesses(pool, *pool.fitter, events);
      add_group(plan, pool, *pool.fitter, pool.fitter->seats(events), false);
    }
  }
  return std::move(plan);
}

Plan without_anchors(Plan plan) {
  std::vector<std::size_t> unasked = std::exchange(plan.anchors, {});
  for (const std::vector<std::size_t>& operands : plan.operands) {
    for (const std::size_t event : operands) std::erase(unasked, event);
  }
  for (Group& group : plan.groups)
    std::erase_if(group.members,
                  [&](const Member& member) { return std::ranges::count(unasked, member.event) > 0; });
  return plan;
}

void check_plannable(const Request& request, const Machine& machine, const PlanOptions& options) {
  make_problem(request, machine, options);
}

bool fit_together(const std::vector<Event>& events, const Machine& machine) {
  Request request;
  request.quantities.emplace_back().operands = events;
  try {
    const Problem problem = make_problem(request, machine, {});
    return std::none_of(problem.pools.begin(), problem.pools.end(),
                        [](const Pool& pool) { return pool.rotates; });
  } catch (const Error&) {
    return false;  // one of them cannot be counted even alone
  }
}

}  // namespace countwise
