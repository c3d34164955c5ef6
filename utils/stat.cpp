#include <algorithm>

#include "core/format.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "report/destination.hpp"
#include "report/forms.hpp"
#include "report/result_report.hpp"
#include "run/stat.hpp"
#include "stat_options.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

constexpr std::size_t progress_width = 24;

// On the terminal's last line while the pass runs, or on a line of its own if the command may print there.
void show_progress(std::size_t done, std::size_t all) {
  if (!screen_of(stderr).is_terminal || all == 1) return;
  const bool shares_terminal = screen_of(stdout).is_terminal;
  std::string bar(progress_width * done / all, '#');
  bar.resize(progress_width, '.');
  const std::string line = formatted("[{}] pass {} of {}", bar, std::min(done + 1, all), all);
  if (done < all) write_stream(stderr, line + (shares_terminal ? '\n' : '\r'));
  if (done == all && !shares_terminal) write_stream(stderr, std::string(line.size(), ' ') + '\r');
}

int run_stat(CommandLine& line) {
  const RequestOptions request_options(line);
  const DefinitionOptions definitions(line);
  OutputOptions output(line);
  output.offer_html(line);
  const RunOptions options = parse_stat_options(line);
  allow_many_descriptors();

  const Session session({.library = definitions.library_options()});
  Report report;
  Result& result = report.result;
  const StatJob job = prepare_stat(
      session, options,
      request_options.empty() ? std::nullopt : std::optional(request_options.request(session.library())),
      result);
  choose_file(output, result.rank);
  Progress progress{.interval_ended = {}, .passes_done = show_progress};
  if (output.is_text() && output.path.empty()) {
    progress.interval_ended = [&](const Interval& interval) {
      // A closed pipe must not end the command. Writing the totals will report it.
      std::fputs(interval_text(result.definitions, interval, screen_of(stderr)).c_str(), stderr);
    };
  }
  Destination destination(output, result, counts_kind);

  const auto [ending, has_started] = run_stat(job, progress, result);
  if (!has_started) return explain_failed_start(options.command, ending);
  const bool is_written = destination.write(forms_of(report));
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  return !request_options.empty() && lacks_a_value(result.values) ? exit_not_measured : exit_success;
}

const Subcommand stat("stat", "Count events for a command, running processes or whole CPUs", run_stat);

}  // namespace
}  // namespace countwise
