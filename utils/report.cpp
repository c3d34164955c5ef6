#include "core/error.hpp"
#include "core/format.hpp"
#include "destination.hpp"
#include "export_option.hpp"
#include "output_options.hpp"
#include "render/forms.hpp"
#include "saved_results.hpp"
#include "store/members.hpp"
#include "store/ranks.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

int run_report(CommandLine& line) {
  std::vector<std::string> paths;
  line.positionals("FILE|DIR", paths, "Saved results or profiles, or folders of them");
  OutputOptions output(line);
  const ViewOptions view_options(line, output, true);
  const SelectionOptions selection(line);
  const ExportOption exporting(line);
  std::string ceilings;
  line.option("--ceilings", "FILE", ceilings, "Add a roofline, from the file of \"countwise ceilings -o\"");
  bool redacts = false;
  line.flag("--redact", redacts, "Leave out the commands' arguments and the lines of source");
  std::string launch;
  line.option("--launch", "NAME", launch,
              "Show this one of the jobs that wrote to the folder at the same time");
  line.parse();
  if (paths.empty()) {
    throw Error(Cause::bad_request, "There is nothing to report on.",
                "Name the files or the folder that \"countwise stat -o\" or \"countwise record -o\" wrote.");
  }
  const SavedResults saved(paths, redacts, launch);
  const std::vector<std::string> files = saved.files();
  ReportView view = view_options.view();
  view.selection = selection.selection();
  if (!ceilings.empty()) view.ceilings = load_ceilings(ceilings);
  if (!output.path.empty()) refuse_to_replace(files, output.path);
  if (!output.path.empty() && !ceilings.empty()) refuse_to_replace({ceilings}, output.path);

  const std::optional<Rank> rank =
      !exporting.is_wanted() && output.form() == dataset_extension && names_jobs_folder(output.path)
          ? rank_from_environment()
          : std::nullopt;
  if (rank && rank->size > 1) {
    saved.merge_share(*rank, view.selection, output.path);
    return exit_success;
  }
  if (exporting.is_wanted()) return exporting.write(saved, view, output);
  // What can be read back must keep every rank's rows.
  const bool keeps_rows = output.form() == "json" || output.form() == dataset_extension;
  Report report = saved.report(std::move(view), keeps_rows);
  if (output.form() == dataset_extension && saved.has_repeats() && !report.job.is_mean()) {
    throw Error(
        Cause::bad_request, "One file would keep only one of these repeated jobs.",
        formatted("Keep their folder, or save each job by itself, beginning with {}/run-0.", paths[0]));
  }
  if (report.job.is_mean() && paths.size() == 2) {
    report.notes.push_back(formatted("To see what changed between the two, run \"countwise compare {} {}\".",
                                     paths[0], paths[1]));
  }
  if (paths.size() > 1 && !report.dataset->stale.empty() && std::ranges::all_of(paths, is_folder))
    report.notes.emplace_back(
        "To set jobs side by side, give them to \"countwise compare\" or \"countwise scaling\".");
  std::set<std::string> kinds;
  for (const Process& process : report.dataset->processes) kinds.insert(stored_kind_of(process));
  if (output.is_file()) move_other_kinds_aside(output.path, kinds);
  output.write(forms_of(report));
  // A dataset is not read by people, who must still learn what it lacks.
  if (output.form() == dataset_extension) std::ranges::for_each(report.warnings, print_message);
  return report.is_incomplete() ? exit_not_measured : exit_success;
}

const Subcommand report("report", "Show a saved result or profile, or merge those of many ranks", run_report);

}  // namespace
}  // namespace countwise
