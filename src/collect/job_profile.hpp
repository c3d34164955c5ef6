#pragma once

#include "collect/counts.hpp"
#include "symbols/symbols.hpp"

// All that `countwise profile` does between its options and its output.
namespace countwise {

struct ProfileOptions {
  RunOptions run;  // its command, modes, timeout and repeats
  // Samples in a second of each thread. A prime, so that it falls in step with no timer of the program's.
  std::uint64_t frequency = 97;
  SymbolOptions symbols{};
};

// As prepare_stat. With no request it takes the overview, where there are counters.
StatJob prepare_profile(const Session& session, const RunOptions& options, std::optional<Request> request,
                        Dataset& dataset);

// Runs the command once, as the dataset's last process.
Outcome run_profile(const StatJob& job, const ProfileOptions& options, Dataset& dataset);

}  // namespace countwise
