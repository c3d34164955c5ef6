#pragma once

#include <functional>

#include "count/session.hpp"
#include "result/result.hpp"
#include "run/process.hpp"
#include "run/run_options.hpp"

// Counting a request for the length of a run.
namespace countwise {

// Told how a run goes, while it does. Either may be unset.
struct Progress {
  // Takes each interval as it ends. If unset, they are kept in the result.
  std::function<void(const Interval&)> interval_ended;
  // Before each pass, and after the last.
  std::function<void(std::size_t done, std::size_t all)> passes_done;
};

struct StatJob {
  const Session& session;
  RunOptions options;
  Request request{};
  std::optional<Worker> worker{};  // for spreading
  // The arguments of -e and -M, for the command's regions. None if they are not to be told.
  std::vector<std::string> events{};
  std::vector<std::string> metrics{};
};

struct Outcome {
  Ending ending;
  bool has_started = true;  // otherwise the result has no values
};

// Adds what it measures to `result`, whose definitions are the request's.
Outcome count_once(const StatJob& job, const Progress& progress, Result& result);
Outcome count_in_passes(const StatJob& job, const Progress& progress, Result& result);

}  // namespace countwise
