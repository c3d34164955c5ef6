#pragma once

#include "core/error.hpp"
#include "plan/plan.hpp"

// The plan that a run would follow, made without running anything.
namespace countwise {

Error nothing_to_plan(const Request& request);
// Throws if the request is empty, or needs a PMU that the machine lacks.
void check_countable(const Request& request);

// What cannot be counted moves to the request's `unavailable`. The plan does not show the anchors.
Plan preview_plan(Request& request, const Machine& machine, const PlanOptions& options);

}  // namespace countwise
