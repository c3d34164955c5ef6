#include "core/error.hpp"
#include "output_options.hpp"
#include "report/destination.hpp"
#include "report/forms.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int show_counts(const std::vector<std::string>& paths, const Output& output) {
  const Report report = report_of_files(paths);
  output.write(forms_of(report));
  return is_incomplete(report) ? exit_not_measured : exit_success;
}

int show_profile(const std::vector<std::string>& paths, const Output& output, const ProfileView& view) {
  const ProfileReport report = profile_of_files(paths);
  output.write(forms_of(report, view));
  return is_incomplete(report) ? exit_not_measured : exit_success;
}

int run_report(CommandLine& line) {
  std::vector<std::string> paths;
  line.positionals("FILE|DIR", paths, "Saved results or profiles, or folders of them");
  OutputOptions output(line);
  output.offer_html(line);
  const ViewOptions view_options(line);
  line.parse();
  const ProfileView view = view_options.view(output);
  if (paths.empty()) {
    throw Error(Cause::bad_request, "There is nothing to report on.",
                "Name the files or the folder that \"countwise stat -o\" or \"countwise record -o\" wrote.");
  }
  if (!output.path.empty()) refuse_to_replace(paths, output.path);
  return are_profiles(paths) ? show_profile(paths, output, view) : show_counts(paths, output);
}

const Subcommand report("report", "Show a saved result or profile, or merge those of many ranks", run_report);

}  // namespace
}  // namespace countwise
