#include "collect/stat.hpp"
#include "destination.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "render/perf_columns.hpp"
#include "render/report_forms.hpp"
#include "stat_options.hpp"
#include "store/timeline_log.hpp"
#include "subcommand.hpp"
#include "wrapper.hpp"

namespace countwise {
namespace {

void show_passes(std::size_t done, std::size_t all) {
  show_progress("pass", done, all, screen_of(stdout).is_terminal);
}

bool lacks_a_count(const Dataset& dataset) {
  return std::ranges::any_of(dataset.rows, [&](const Row& row) {
    return dataset.is_whole_run(row) && std::ranges::any_of(values_in(dataset, row), is_lacking);
  });
}

int stat_command(CommandLine& line) {
  const RequestOptions request_options(line);
  const DefinitionOptions definitions(line);
  OutputOptions output(line);
  ViewOptions view_options(line, output, false);
  view_options.offer_quiet(line);
  std::string separator;
  line.option("-x,--field-separator", "SEP", separator, "Write perf's columns, with this between them");
  line.flag("--append", output.appends, "Add to the file of -o, as text or CSV");
  for (const char* const other : {"--json", "--csv", "--html"}) line.exclusive("--field-separator", other);
  RunOptions options = parse_stat_options(line);
  if (separator == "\\t") separator = "\t";
  output.text = !separator.empty();
  if (output.appends && (output.form() == "json" || output.form() == "html"))
    throw Error(Cause::bad_request, "--append would make a JSON or HTML file that nothing can read.",
                "Use it with text, --csv or -x.");
  if (const auto status = wrap_command({line, output, view_options, options, ResultKind::counts, separator}))
    return *status;
  allow_many_descriptors();

  const Session session({.library = definitions.library_options()});
  Dataset dataset;
  StatJob job = prepare_stat(
      session, options,
      request_options.empty() ? std::nullopt : std::optional(request_options.request(session.library())),
      dataset);
  if (may_tell_regions(job)) {
    job.events = request_options.events();
    job.metrics = request_options.metrics();
  }
  // perf's columns have no place for regions.
  job.gathers_regions = separator.empty() && may_gather_regions(job);
  if (job.gathers_regions) definitions.pass_to_commands();
  ReportView view = view_options.view();
  // A timeline that was not shown as it went is shown at the end.
  view.shows_all = view.shows_all || (options.interval && !output.path.empty());
  const bool has_live_lines = options.interval && !separator.empty();
  const bool begins_a_file = has_live_lines && !std::exchange(output.appends, true);
  Destination destination(output, dataset.processes.front());
  if (!begins_a_file) output.check_heading(csv_heading(options.repeats > 1));
  // An earlier file stays until the first interval replaces it, in case the command cannot start.
  if (begins_a_file) output.appends = false;
  Progress progress{.interval_ended = {}, .passes_done = show_passes};
  std::optional<TimelineLog> log;
  if (has_live_lines && !output.path.empty()) {
    progress.interval_ended = [&](const std::vector<Row>& rows) {
      static_cast<void>(destination.write(perf_lines(interval_of(dataset, rows), separator)));
      output.appends = true;
    };
  } else if (output.is_text() && output.path.empty()) {
    progress.interval_ended = [&](const std::vector<Row>& rows) {
      const Interval interval = interval_of(dataset, rows);
      const std::string text =
          has_live_lines ? perf_lines(interval, separator) : interval_text(interval, screen_of(stderr));
      // A closed pipe must not end the command. Writing the totals will report it.
      std::fputs(text.c_str(), stderr);
    };
  } else if (options.interval) {
    progress.interval_ended = std::bind_front(&TimelineLog::add, &log.emplace(destination.file(), dataset));
  }
  const auto [ending, has_started] = run_stat(job, progress, dataset);
  if (!has_started) return explain_failed_start(options.command, ending);
  if (log && !log->failure().empty()) dataset.processes.front().notes.push_back(log->failure());
  const bool lacks_one =
      (!request_options.empty() && lacks_a_count(dataset)) || has_lost_regions(dataset, ending);
  // As in perf, no totals follow the lines of a timeline.
  const bool is_written =
      !separator.empty()
          ? destination.write(has_live_lines ? "" : perf_totals(report_of(std::move(dataset)), separator))
      : log ? destination.write(std::move(dataset), view, std::bind_front(&TimelineLog::for_each, &*log))
            : destination.write(std::move(dataset), view);
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  return lacks_one ? exit_not_measured : exit_success;
}

const Subcommand stat("stat", "Count events for a command, running processes or whole CPUs", stat_command);

}  // namespace
}  // namespace countwise
