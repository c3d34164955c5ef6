#pragma once

#include "analysis/job_time.hpp"
#include "analysis/verdict.hpp"

namespace countwise {

// What costs a profiled job time. Each one's seconds are elapsed seconds of the job.
std::vector<Finding> time_findings(const JobTime& time);
// Those that come from where it ran: too few CPUs, shared cores and a slow host.
std::vector<Finding> placement_findings(const JobTime& time);

// "COMMAND" if it is not known.
std::string profiled_command(const JobTime& time);

}  // namespace countwise
