#pragma once

#include "result/merge.hpp"
#include "run/counting.hpp"

// All that `countwise stat` does between its options and its output.
namespace countwise {

// Checks that the run can be counted, binds this process if that is asked for, and begins `result`. With no
// request it takes the usual events. The session must outlive the job.
StatJob prepare_stat(const Session& session, const RunOptions& options, std::optional<Request> request,
                     Result& result);

// Whether the command's regions are to be told the request.
bool may_tell_regions(const StatJob& job);
// Whether a value that was not measured leaves the exit status at 0. `metrics` are the arguments of -M.
bool may_lack_values(const Result& result, const std::vector<std::string>& metrics);

// Completes `result`.
Outcome run_stat(const StatJob& job, const Progress& progress, Result& result);

// Runs it as often as -r says. The report, whose result prepare_stat() began, then has their mean.
Outcome repeat_stat(const StatJob& job, const Progress& progress, Report& report);

}  // namespace countwise
