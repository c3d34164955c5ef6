#pragma once

#include "run/counting.hpp"

// All that `countwise stat` does between its options and its output.
namespace countwise {

// Checks that the run can be counted, binds this process if that is asked for, and begins `result`. With no
// request it takes the usual events. The session must outlive the job.
StatJob prepare_stat(const Session& session, const RunOptions& options, std::optional<Request> request,
                     Result& result);

// Completes `result`.
Outcome run_stat(const StatJob& job, const Progress& progress, Result& result);

}  // namespace countwise
