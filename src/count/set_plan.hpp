#pragma once

#include <memory>

#include "backend/plain_counts.hpp"
#include "count/count_options.hpp"
#include "estimate/estimator.hpp"

namespace countwise {

// How one set is counted. It never changes, so sets with the same request and options may share it.
struct SetPlan {
  // Tries the plan on the counters, and arranges its groups as they are to be opened. Throws if there is
  // none.
  SetPlan(Backend& backend, const Machine& machine, std::shared_ptr<const Request> asked,
          const CountOptions& options);
  // With a plan that is given.
  SetPlan(const Machine& machine, std::shared_ptr<const Request> asked, Plan given,
          const CountOptions& options);

  const std::shared_ptr<const Request> request;
  const Plan plan;
  const Estimator estimator;
  const PlainTerms plain_terms;
  // The groups that take turns on the counters, if intervals are added up and the groups' times show how the
  // rounds went. Otherwise none.
  const Rotation watched;
  const std::uint64_t turn_ns = 0;
  // The same events, each in a group of its own. Null unless a monitor that arrives later could leave too few
  // counters for one of the plan's groups, and still enough for these.
  const std::shared_ptr<const SetPlan> apart;
};

// Whether each pinned group gets its counters now. The counters must be disabled, and are left so.
bool gets_counters(Counters& counters);

bool has_event_of_type(const Request& request, std::uint32_t type);

}  // namespace countwise
