#include "core/error.hpp"
#include "output_options.hpp"
#include "report/destination.hpp"
#include "report/forms.hpp"
#include "report/roofline.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int show_counts(const std::vector<std::string>& paths, const Output& output, const std::string& ceilings) {
  const Report report = report_of_files(paths);
  if (ceilings.empty()) {
    output.write(forms_of(report));
  } else {
    output.write(forms_of(report, roofline_of(report, load_ceilings(ceilings))));
  }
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
  std::string ceilings;
  line.option("--ceilings", "FILE", ceilings, "Add a roofline, from the file of \"countwise ceilings -o\"");
  line.parse();
  const ProfileView view = view_options.view(output);
  if (paths.empty()) {
    throw Error(Cause::bad_request, "There is nothing to report on.",
                "Name the files or the folder that \"countwise stat -o\" or \"countwise record -o\" wrote.");
  }
  if (!output.path.empty()) refuse_to_replace(paths, output.path);
  if (!output.path.empty() && !ceilings.empty()) refuse_to_replace({ceilings}, output.path);
  if (!are_profiles(paths)) return show_counts(paths, output, ceilings);
  if (!ceilings.empty())
    throw Error(Cause::bad_request, "A profile has no roofline.",
                "Give --ceilings a result of \"countwise stat -M roofline\".");
  return show_profile(paths, output, view);
}

const Subcommand report("report", "Show a saved result or profile, or merge those of many ranks", run_report);

}  // namespace
}  // namespace countwise
