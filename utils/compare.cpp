#include "core/error.hpp"
#include "core/format.hpp"
#include "studies.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int run_compare(CommandLine& line) {
  std::vector<std::string> paths;
  line.positionals("BEFORE AFTER", paths,
                   "Each a result or profile, a job's folder, or a folder of runs or of jobs");
  const ComparisonCommand command(line);
  const SelectionOptions selection(line);
  line.parse();
  if (paths.size() != 2) {
    throw Error(Cause::bad_request,
                formatted("A comparison takes two files or folders, not {}.", paths.size()),
                "Give BEFORE and AFTER. Put the repeats of each in a folder, or have \"countwise alternate\" "
                "run them.");
  }
  // A mistyped limit is found before the files are read.
  static_cast<void>(command.limit());
  refuse_to_replace_studies(paths, command.output_path());
  Study before = study_at(paths[0], selection.selection());
  Study after = study_at(paths[1], selection.selection());
  return command.write(compare(std::move(before), std::move(after), {.patterns = command.patterns()}));
}

const Subcommand compare_command("compare", "Show what changed between two results or profiles", run_compare);

}  // namespace
}  // namespace countwise
