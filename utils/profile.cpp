#include "collect/job_profile.hpp"
#include "core/error.hpp"
#include "destination.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "stat_options.hpp"
#include "subcommand.hpp"
#include "wrapper.hpp"

namespace countwise {
namespace {

ProfileOptions parse_profile_options(CommandLine& line) {
  constexpr std::size_t highest_frequency = 10'000;
  ProfileOptions options;
  std::optional<std::size_t> frequency;
  std::string timeout;
  line.number("-F,--frequency", frequency, "Samples of each thread's stack in a second (97); 0 for none");
  line.option("--timeout", "SECONDS", timeout, "Stop after this long, and end the command");
  line.repeated("--debug-dir", "DIR", options.symbols.debug_folders,
                "Look for separate debug files here too");
  std::optional<std::size_t> repeats;
  line.number("-r,--repeat", repeats, "In front of a launcher, run the job N times");
  line.trailing_command(options.run.command);
  line.parse();
  if (options.run.command.empty())
    throw Error(Cause::bad_request, "There is nothing to profile.",
                "Give a command after --, as in \"mpirun -n 4 countwise profile -o job -- ./solver\".");
  options.run.repeats = repeats_in(repeats);
  options.frequency = frequency.value_or(options.frequency);
  if (options.frequency > highest_frequency)
    throw Error(Cause::bad_request, "--frequency is out of range.",
                "Give a number from 0 to 10000, or use \"countwise record\".");
  options.run.timeout = duration_in(timeout, "--timeout", "seconds", 1e9);
  return options;
}

int profile_command(CommandLine& line) {
  const RequestOptions request_options(line);
  const DefinitionOptions definitions(line);
  OutputOptions output(line);
  ViewOptions view_options(line, output, true);
  view_options.offer_quiet(line);
  ProfileOptions options = parse_profile_options(line);
  if (const auto status = wrap_command({line, output, view_options, options.run, ResultKind::counts}))
    return *status;
  allow_many_descriptors();

  const Session session({.library = definitions.library_options()});
  Dataset dataset;
  const StatJob job = prepare_profile(
      session, options.run,
      request_options.empty() ? std::nullopt : std::optional(request_options.request(session.library())),
      dataset);
  const ReportView view = view_options.view();
  Destination destination(output, dataset.processes.front());
  const auto [ending, has_started] = run_profile(job, options, dataset);
  if (!has_started) return explain_failed_start(options.run.command, ending);
  const bool is_incomplete = !dataset.processes.front().rank && report_of(dataset).is_incomplete();
  const bool is_written = destination.write(std::move(dataset), view);
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  return is_incomplete ? exit_not_measured : exit_success;
}

const Subcommand profile("profile", "Say where an MPI or OpenMP job's time goes, from one run",
                         profile_command);

}  // namespace
}  // namespace countwise
