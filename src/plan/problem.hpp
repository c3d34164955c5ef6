#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/group_fitter.hpp"
#include "plan/plan.hpp"

namespace countwise {

// The events that compete for one set of counters: those of one PMU with one value of Encoding::cpu and
// of Encoding::instance.
struct Pool {
  std::string pmu;
  int cpu = -1;
  int instance = 0;
  bool is_shared = false;
  EventIndices events;                // those that were requested
  std::optional<GroupFitter> fitter;  // none if the PMU has no rules
  EventIndices anchors;
  std::vector<std::pair<std::size_t, std::size_t>> witnesses;  // each with the event that it is to be beside

  bool rotates = false;  // the events do not fit in one group
  std::vector<Seat> resident;
  // Sets to keep together, in ascending order. Each fits in one group, and each event is in one or resident.
  // None where the rules let one group hold all. Where there are no rules, these are the groups.
  std::vector<EventIndices> bundles;
};

// A request, checked and put in a form that does not depend on its order.
struct Problem {
  Plan plan;  // all but the groups and the bound
  std::vector<Pool> pools;
};

// Throws if no plan exists.
Problem make_problem(const Request& request, const Machine& machine, const PlanOptions& options);

// The event's part in the pool. None if it has no part there.
std::span<const Encoding> alternatives_in(const Pool& pool, const Event& event);

}  // namespace countwise
