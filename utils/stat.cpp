#include "run/stat.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "report/destination.hpp"
#include "report/forms.hpp"
#include "report/perf_columns.hpp"
#include "report/result_report.hpp"
#include "result/interval_log.hpp"
#include "stat_options.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

void show_passes(std::size_t done, std::size_t all) {
  show_progress("pass", done, all, screen_of(stdout).is_terminal);
}

int run_stat(CommandLine& line) {
  const RequestOptions request_options(line);
  const DefinitionOptions definitions(line);
  OutputOptions output(line);
  output.offer_html(line);
  std::string separator;
  line.option("-x,--field-separator", "SEP", separator, "Write perf's columns, with this between them");
  line.flag("--append", output.appends, "Add to the file of -o, as text or CSV");
  for (const char* const other : {"--json", "--csv", "--html"}) line.exclusive("--field-separator", other);
  const RunOptions options = parse_stat_options(line);
  if (separator == "\\t") separator = "\t";
  output.text = !separator.empty();
  allow_many_descriptors();

  const Session session({.library = definitions.library_options()});
  Report report;
  Result& result = report.result;
  StatJob job = prepare_stat(
      session, options,
      request_options.empty() ? std::nullopt : std::optional(request_options.request(session.library())),
      result);
  if (!request_options.empty() && separator.empty() && may_tell_regions(job)) {
    job.events = request_options.events();
    job.metrics = request_options.metrics();
    definitions.pass_to_commands();
  }
  choose_file(output, result.rank);
  if (output.appends && (output.form() == "json" || output.form() == "html"))
    throw Error(Cause::bad_request, "--append would make a JSON or HTML file that nothing can read.",
                "Use it with text, --csv or -x.");
  const bool has_live_lines = options.interval && !separator.empty();
  if (has_live_lines && !output.path.empty() && output.path != "-" && !std::exchange(output.appends, true))
    write_file(output.path, "");
  Destination destination(output, result, counts_kind);
  Progress progress{.interval_ended = {}, .passes_done = show_passes};
  std::optional<IntervalLog> log;
  if (has_live_lines && !output.path.empty()) {
    progress.interval_ended = [&](const Interval& interval) {
      const auto lines = [&](const Screen&) { return perf_lines(report, interval, true, separator); };
      static_cast<void>(destination.write({.text = lines, .json = {}, .csv = {}, .notes = {}}));
    };
  } else if (output.is_text() && output.path.empty()) {
    progress.interval_ended = [&](const Interval& interval) {
      const std::string text = has_live_lines
                                   ? perf_lines(report, interval, true, separator)
                                   : interval_text(result.definitions, interval, screen_of(stderr));
      // A closed pipe must not end the command. Writing the totals will report it.
      std::fputs(text.c_str(), stderr);
    };
  } else if (options.interval) {
    IntervalLog& kept = log.emplace(output.is_file() ? output.path : "", result);
    progress.interval_ended = [&kept](const Interval& interval) { kept.add(interval); };
    report.intervals = [&kept](const auto& action) { kept.for_each(action); };
  }
  const auto [ending, has_started] = repeat_stat(job, progress, report);
  if (!has_started) return explain_failed_start(options.command, ending);
  if (log && !log->failure().empty()) result.notes.push_back(log->failure());
  const bool is_written = destination.write(
      separator.empty() ? forms_of(report) : perf_forms(report, options.interval.has_value(), separator));
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  if (request_options.empty() || may_lack_values(result, request_options.metrics())) return exit_success;
  return lacks_a_value(result.values) ? exit_not_measured : exit_success;
}

const Subcommand stat("stat", "Count events for a command, running processes or whole CPUs", run_stat);

}  // namespace
}  // namespace countwise
