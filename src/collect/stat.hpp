#pragma once

#include "collect/counts.hpp"

// All that `countwise stat` does between its options and its output.
namespace countwise {

// Checks that the run can be counted, binds this process if that is asked for, and gives the dataset its
// first process. With no request it takes the usual events. The session must outlive the job.
StatJob prepare_stat(const Session& session, const RunOptions& options, std::optional<Request> request,
                     Dataset& dataset);

// Whether the command's regions are to go into stat's result, and whether they may also be told its request.
bool may_gather_regions(const StatJob& job);
bool may_tell_regions(const StatJob& job);

// Runs it as often as -r says, each time as a process of the dataset.
Outcome run_stat(const StatJob& job, const Progress& progress, Dataset& dataset);

}  // namespace countwise
