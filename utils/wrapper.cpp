#include "wrapper.hpp"

#include <cstdlib>

#include "core/format.hpp"
#include "destination.hpp"
#include "launched_job.hpp"
#include "machine/topology.hpp"
#include "store/this_process.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

struct RanksWork {
  std::vector<std::string> command;
  Output output;
  Process begun;
};
std::optional<RanksWork> ranks_work;

// hwloc's plug-ins are for devices, and loading them and their libraries is a third of a rank's CPU time.
void load_topology_quickly() {
#ifndef _WIN32
  constexpr const char* setting = "HWLOC_PLUGINS_PATH";
  if (std::getenv(setting) != nullptr) return;
  setenv(setting, "/dev/null", 0);
  // The command must not inherit it, even after a failure.
  const std::unique_ptr<const char, int (*)(const char*)> until_loaded(setting, unsetenv);
  thread_binding();
#endif
}

int run_unmeasured(RanksWork& work, std::string problem) {
  try {
    Process& begun = work.begun;
    begun.subject = work.command.front();
    if (problem.ends_with('.')) problem.pop_back();
    Destination(work.output, begun).give_up("it ran unmeasured. " + problem);
  } catch (const std::exception&) {
    // That may be the very trouble, which has been said.
  }
  const Ending ending = become_command(work.command);
  const bool has_started = ending.status != 126 && ending.status != 127;
  return has_started ? ending.status : explain_failed_start(work.command, ending);
}

}  // namespace

Process Invocation::begin_process() const {
  Process process = countwise::begin_process(kind);
  process.is_profiled = line.subcommand() == "profile";
  return process;
}

std::optional<int> wrap_command(const Invocation& invocation) {
  RunOptions& options = invocation.options;
  const std::string wrapper = "countwise " + invocation.line.subcommand();
  if (!rank_from_environment()) {
    // With these, the command only sets the duration.
    const bool is_measured = !options.is_attached() && !options.counts_cpus() && !own_program().empty();
    if (const auto launch = is_measured ? LaunchLine::of(options.command, wrapper) : std::nullopt)
      return measure_launched_job(*launch, invocation);
    if (options.repeats == 1 || invocation.line.subcommand() == "stat") return std::nullopt;
    throw Error(Cause::bad_request, formatted("{} repeats only a launcher's job.", wrapper),
                "Leave out -r, or use \"countwise stat -r\".");
  }
  if (options.repeats > 1) {
    throw Error(Cause::bad_request, "A rank cannot repeat its part of a job.",
                formatted("Put countwise in front of the launcher: {} -r {} -- srun ... PROGRAM", wrapper,
                          options.repeats));
  }
  invocation.output.is_jobs_folder = names_jobs_folder(invocation.output.path);
  if (options.command.empty()) return std::nullopt;
  // A launcher would also have looked for it in the rank's working folder.
  if (std::string& program = options.command.front();
      file_of_program(program).empty() && !file_of_program("./" + program).empty())
    program.insert(0, "./");
  invocation.view_options.view();
  ranks_work = RanksWork{options.command, invocation.output, invocation.begin_process()};
  // With no program to run, an earlier job's results must stay as they are.
  if (file_of_program(options.command.front()).empty())
    return explain_failed_start(options.command, become_command(options.command));
  load_topology_quickly();
  return std::nullopt;
}

int run_as_wrapper(const std::function<int()>& subcommand) {
  int status = exit_bad_request;
  try {
    status = subcommand();
  } catch (const std::exception& error) {
    const std::string message = error.what();
    const bool has_yet_to_run = ranks_work && !commands_status();
    print_message(has_yet_to_run ? message + "\nThis rank runs unmeasured." : message);
    if (has_yet_to_run) return run_unmeasured(*ranks_work, message.substr(0, message.find('\n')));
  }
  // A launcher would end the whole job for a status of countwise's own. "report" gives that later.
  if (const std::optional<int> own = commands_status(); own && (ranks_work || *own != 0)) status = *own;
  end_by_commands_signal(status);
  return status;
}

bool has_lost_regions(const Dataset& dataset, const Ending& ending) {
  return ending.cut_off.empty() &&
         !std::ranges::all_of(dataset.processes, &std::string::empty, &Process::cut_off);
}

}  // namespace countwise
