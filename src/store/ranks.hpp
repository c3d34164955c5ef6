#pragma once

#include <optional>
#include <string>

#include "dataset/process.hpp"

// A process's place in a job, as launchers and batch systems give it.
namespace countwise {

// Begins the name that countwise, in front of a launcher, gives the job. It knows its ranks by that name.
inline constexpr std::string_view launched_job_prefix = "countwise-";

// Nothing if there is no launcher, or only Slurm with one task. Throws if the variables make no sense.
std::optional<Rank> rank_from_environment();

// "task-3" in that task of a job array, and otherwise "".
std::string array_task_name();

}  // namespace countwise
