#pragma once

#include <string>

#include "backend/perf/attributes.hpp"
#include "backend/perf/kernel.hpp"
#include "core/error.hpp"

namespace countwise::perf {

// Why perf_event_open refused the event called `name` with the errno `number`, and what to do about it.
Error diagnose(int number, const std::string& name, const Opening& opening, Kernel& kernel,
               const Machine& machine);

// For an event of a shared PMU. A refusal does not name the event, so that a report says it once.
Error diagnose_shared(int number, const std::string& name, const Encoding& encoding, const Opening& opening,
                      Kernel& kernel, const Machine& machine);

}  // namespace countwise::perf
