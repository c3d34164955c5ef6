#pragma once

#include "output_options.hpp"
#include "run/run_loop.hpp"

// What keeps countwise invisible to the command that it runs, and to that command's launcher.
namespace countwise {

// A subcommand that runs a command, once its options are parsed.
struct Invocation {
  const CommandLine& line;
  Output& output;
  const ViewOptions& view_options;
  RunOptions& options;
  ResultKind kind;
  std::string separator{};  // of -x

  // What a result of this subcommand begins as.
  Process begin_process() const;
};

// To be called before anything else is done. If it gives an exit status the work is over, as when the command
// is a launcher, whose ranks have then been measured.
std::optional<int> wrap_command(const Invocation& invocation);

// Runs a subcommand, prints its error if it has one, and ends as its command did. In a rank, the command runs
// whatever goes wrong after wrap_command(), and the status is always the command's.
int run_as_wrapper(const std::function<int()>& subcommand);

// Whether a result is cut off although its command was not.
bool has_lost_regions(const Dataset& dataset, const Ending& ending);

}  // namespace countwise
