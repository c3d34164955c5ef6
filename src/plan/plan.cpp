#include "plan/plan.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "plan/pack.hpp"
#include "plan/problem.hpp"

namespace countwise {
namespace {

// The position of a leader that the hardware needs, which joins the events unless it is one of them.
std::size_t leader_event(Plan& plan, const Option& leader) {
  const std::vector<Encoding> encodings = {leader.encoding};
  const auto found = std::find_if(plan.events.begin(), plan.events.end(),
                                  [&](const Event& event) { return event.encodings == encodings; });
  if (found != plan.events.end()) return found - plan.events.begin();
  plan.events.push_back({leader.demand.leader_name, encodings});
  return plan.events.size() - 1;
}

void add_group(Plan& plan, const Pool& pool, const Fit& fit, const std::vector<Seat>& seats, bool resident) {
  Group group{pool.pmu, {}, resident};
  for (const auto& [option, counter] : seats) {
    const std::vector<Counter>& counters = fit.rules().counters();
    group.members.push_back({option->event == Fit::added_leader ? leader_event(plan, *option) : option->event,
                             option->encoding, counter < std::ssize(counters) ? counters[counter].name : ""});
  }
  plan.groups.push_back(std::move(group));
}

void add_groups_without_rules(Plan& plan, const Pool& pool) {
  // The kernel refuses a group whose values take more than 16 KiB.
  constexpr std::size_t max_software_group = 512;
  const std::size_t group_size = pool.pmu == "software" ? max_software_group : 1;
  for (std::size_t i = 0; i < pool.events.size(); ++i) {
    if (i % group_size == 0) plan.groups.push_back({pool.pmu, {}, true});
    const std::vector<Encoding>& encodings = plan.events[pool.events[i]].encodings;
    const auto encoding = std::find_if(encodings.begin(), encodings.end(), [&](const Encoding& candidate) {
      return belongs_to(candidate, pool);
    });
    plan.groups.back().members.push_back({pool.events[i], *encoding, ""});
  }
}

void add_rotation(Plan& plan, const Pool& pool, const Fit& fit) {
  if (!pool.resident.empty()) add_group(plan, pool, fit, pool.resident, true);
  const std::vector<EventSet> bundles = maximal_bundles(pool.bundles);
  // They do not fit in one group, or they would not rotate.
  const std::size_t bound = std::max<std::size_t>(least_groups(fit, bundles), 2);
  std::vector<EventSet> groups = pack(fit, bundles, bound);
  use_spare_counters(fit, pool.bundles, pool.anchors, groups);
  for (const EventSet& events : groups) add_group(plan, pool, fit, fit.seats(events), false);
  plan.lower_bound = std::max(plan.lower_bound, bound);
}

}  // namespace

Plan make_plan(const Request& request, const Machine& machine, const PlanOptions& options) {
  Problem problem = pose(request, machine, options);
  Plan& plan = problem.plan;
  for (const Pool& pool : problem.pools) {
    plan.lower_bound = std::max<std::size_t>(plan.lower_bound, 1);
    if (!pool.fit) {
      add_groups_without_rules(plan, pool);
    } else if (pool.rotates) {
      add_rotation(plan, pool, *pool.fit);
    } else {
      add_group(plan, pool, *pool.fit, pool.fit->seats(pool.events), false);
    }
  }
  return std::move(plan);
}

void check_plannable(const Request& request, const Machine& machine, const PlanOptions& options) {
  pose(request, machine, options);
}

bool fit_together(const std::vector<Event>& events, const Machine& machine) {
  Request request;
  request.quantities.emplace_back().operands = events;
  try {
    const Problem problem = pose(request, machine, {});
    return std::none_of(problem.pools.begin(), problem.pools.end(),
                        [](const Pool& pool) { return pool.rotates; });
  } catch (const Error&) {
    return false;  // one of them cannot be counted even alone
  }
}

}  // namespace countwise
