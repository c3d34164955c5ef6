#pragma once

#include "core/files.hpp"
#include "dataset/dataset.hpp"

// A dataset in the formats of other tools. A value that was not measured is missing in each.
namespace countwise {

// CSV with one row for each cell. Each of `missing_ranks` has one row, for its time, with no value. The runs
// are numbered from `first_run`, and only run 0 has the heading. Returns the next number.
std::size_t export_table(const TextSink& sink, const Dataset& dataset, const std::vector<int>& missing_ranks,
                         std::size_t first_run = 0);
// pprof's profile.proto. It throws before it writes if there are no samples.
void export_pprof(const TextSink& sink, const Dataset& dataset);
// The Trace Event format.
void export_trace(const TextSink& sink, const Dataset& dataset);

}  // namespace countwise
