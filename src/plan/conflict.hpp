#pragma once

#include <string>

#include "core/error.hpp"
#include "plan/group_fitter.hpp"
#include "plan/plan.hpp"

namespace countwise {

// Why a set of events has to be on the counters at one time.
enum class Need { bond, no_rotation, residence };

// Says why there is no plan, in the names of the request.
struct ConflictReport {
  const Request& request;
  const Plan& plan;

  // "PM_LD_MISS_L1", or if it was not asked for by itself, "PM_LD_MISS_L1 (in PAPI_L1_DCM)".
  std::string name_of(std::size_t event) const;
  // For an event that does not fit even alone.
  Error no_counter(const GroupFitter& fitter, std::size_t event) const;
  // For events that do not fit together: names a smallest set of them that clashes.
  Error conflict(const GroupFitter& fitter, const EventIndices& events, Need need) const;
  // For events of a PMU with no rules, which the kernel would not run as a group.
  Error refusal(const std::string& pmu, const EventIndices& events) const;
};

}  // namespace countwise
