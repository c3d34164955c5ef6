#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "output_options.hpp"
#include "profile/profile_side.hpp"
#include "report/comparison_report.hpp"
#include "report/destination.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

constexpr int exit_worse = 1;

std::pair<Side, Side> sides_in(const std::string& before, const std::string& after) {
  const bool is_profile = are_profiles(jobs_in(before));
  if (is_profile != are_profiles(jobs_in(after))) {
    // A file that cannot be read at all has a better message.
    side_of_results(is_profile ? after : before);
    throw Error(Cause::bad_request,
                formatted("{} is a profile, and {} holds counts.", is_profile ? before : after,
                          is_profile ? after : before),
                "Compare two results of \"countwise stat\", or two of \"countwise record\".");
  }
  if (is_profile) return sides_of_profiles(profile_runs_in(before), profile_runs_in(after));
  return {side_of_results(before), side_of_results(after)};
}

std::vector<std::string> only_patterns(const std::vector<std::string>& lists) {
  std::vector<std::string> patterns;
  for (const std::string& list : lists) {
    for (const std::string_view pattern : split(list, ',')) patterns.emplace_back(trimmed(pattern));
  }
  return patterns;
}

int run_compare(CommandLine& line) {
  std::vector<std::string> paths, only;
  std::string fail_above;
  line.positionals("BEFORE AFTER", paths,
                   "Each a result or profile, a job's folder, or a folder of runs or of jobs");
  line.option("--fail-above", "PERCENT", fail_above,
              "Exit 1 if a value is really worse by more than this, and 3 if one was not measured");
  line.repeated("--only", "PATTERNS", only, "Compare only these values, each as NAME or REGION/NAME");
  OutputOptions output(line);
  output.offer_html(line);
  line.parse();
  if (paths.size() != 2) {
    throw Error(Cause::bad_request,
                formatted("A comparison takes two files or folders, not {}.", paths.size()),
                "Give BEFORE and AFTER. Put the repeats of each in a folder.");
  }
  const double percent = fail_above.empty() ? 0 : percent_in(fail_above, "--fail-above", 10000);
  for (const std::string& path : paths) {
    if (!output.path.empty()) refuse_to_replace(jobs_in(path), output.path);
  }
  auto [before, after] = sides_in(paths[0], paths[1]);
  const Comparison comparison = compare(std::move(before), std::move(after), only_patterns(only));
  std::optional<Gate> gate;
  if (!fail_above.empty()) {
    if (std::ranges::none_of(comparison.changes, &Change::is_needed)) {
      throw Error(Cause::bad_request,
                  "None of these values is known to be better when higher or lower, so none can fail.",
                  "Add one that is to --only, such as time.");
    }
    gate = gate_of(comparison, percent);
  }
  output.write(forms_of(comparison, gate));
  if (gate && !gate->worse.empty()) return exit_worse;
  return gate && gate->is_undecided() ? exit_not_measured : exit_success;
}

const Subcommand compare_command("compare", "Show what changed between two results or profiles", run_compare);

}  // namespace
}  // namespace countwise
