#pragma once

#include "run/launch_line.hpp"
#include "wrapper.hpp"

namespace countwise {

// Runs the launcher as often as -r says, with this subcommand in front of each rank, and gives the report on
// the ranks. Returns the exit status.
int measure_launched_job(const LaunchLine& launch, const Invocation& invocation);

}  // namespace countwise
