#include <algorithm>

#include "backend/host_backend.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"
#include "machine/cpu_list.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "profile/choice.hpp"
#include "profile/sampler.hpp"
#include "profile/symbols.hpp"
#include "report/destination.hpp"
#include "report/forms.hpp"
#include "report/machine_report.hpp"
#include "result/result_file.hpp"
#include "run/process.hpp"
#include "run/targets.hpp"
#include "stat_options.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

using Clock = std::chrono::steady_clock;

// With the buffer for mappings, it fits the memory that Linux lets any user lock for a CPU.
constexpr std::size_t default_buffer_kb = 256;
constexpr std::size_t least_default_buffer_kb = 32;
constexpr std::size_t max_buffer_kb = std::size_t{1} << 20;

struct RecordOptions {
  RunOptions run;  // its command, CPUs, modes and timeout
  std::vector<std::string> events;
  std::optional<std::size_t> frequency;
  std::optional<std::size_t> buffer_kb;
  SymbolOptions symbols;
};

void check_range(const std::optional<std::size_t>& value, const char* option, std::size_t most,
                 std::string_view advice = {}) {
  if (!value || (*value > 0 && *value <= most)) return;
  throw Error(Cause::bad_request, formatted("{} {} is out of range.", option, *value),
              formatted("Give a number from 1 to {}{}.", most, advice));
}

RecordOptions parse_options(CommandLine& line) {
  RecordOptions options;
  std::string cpus;
  std::string timeout;
  line.repeated("-e,--events", "EVENT[:PERIOD]", options.events,
                "Events to sample, with commas between; or @FILE");
  line.number("-F,--frequency", options.frequency, "Samples in a second, for events with no period (4000)");
  line.flag("-k,--kernel", options.run.kernel, "Sample kernel mode as well as user mode");
  line.option("-C,--cpu", "CPUS", cpus, "Bind the command to these CPUs, such as 0-3,8");
  line.option("--timeout", "SECONDS", timeout, "Stop after this long, and end the command");
  line.number("--buffer", options.buffer_kb, "Kilobytes of samples that may wait, for each event and CPU");
  line.repeated("--debug-dir", "DIR", options.symbols.debug_folders,
                "Look for separate debug files here too");
  line.trailing_command(options.run.command);
  line.parse();

  if (options.run.command.empty())
    throw Error(Cause::bad_request, "There is nothing to sample.", "Give a command after --.");
  if (!cpus.empty()) options.run.cpus = parse_cpu_list(cpus);
  options.run.timeout = duration_in(timeout, "--timeout", "seconds", 1e9);
  if (highest_sample_frequency() == 0 && (options.frequency || options.buffer_kb)) {
    throw Error(Cause::unsupported, "The WindowsPerf driver has no sampling frequency, and a fixed buffer.",
                "Leave out -F and --buffer, and give a period as in -e cycles:1000000.");
  }
  check_range(options.frequency, "--frequency", highest_sample_frequency(),
              ", the most that the system allows");
  check_range(options.buffer_kb, "--buffer", max_buffer_kb);
  for (const std::string& folder : options.symbols.debug_folders) {
    if (!is_folder(folder))
      throw Error(Cause::bad_request, formatted("There is no folder {}.", folder), "Check --debug-dir.");
  }
  options.events = with_files_read(options.events);
  return options;
}

// A node's ranks share one allowance of locked memory.
std::size_t buffer_bytes(const RecordOptions& options, const std::optional<Rank>& rank) {
  const auto sharers = static_cast<std::size_t>(rank ? std::max(rank->local_size, 1) : 1);
  return 1024 * options.buffer_kb.value_or(std::max(default_buffer_kb / sharers, least_default_buffer_kb));
}

// A sampled event keeps its counter: with turns, each would see only part of the program.
Plan plan_for(Backend& backend, const Machine& machine, const Request& request, Modes modes) {
  PlanOptions options;
  options.may_rotate = false;
  Target target;
  target.modes = modes;
  try {
    return confirmed_plan(backend, machine, request, options, target);
  } catch (const Error& error) {
    if (error.cause() != Cause::conflict) throw;
    throw Error(error.cause(), error.problem(),
                "A sampled event keeps its counter, so sample them in separate runs.");
  }
}

// A command that is held, and its sampler.
struct Sampling {
  Choice choice;
  std::unique_ptr<Run> run;
  std::unique_ptr<Sampler> sampler;
};

Sampling open_sampling(Backend& backend, const Machine& machine, Choice choice, const RecordOptions& options,
                       const std::optional<Rank>& rank) {
  SamplingJob job{plan_for(backend, machine, choice.request, options.run.modes()),
                  {},
                  0,
                  options.run.cpus,
                  options.run.modes(),
                  buffer_bytes(options, rank)};
  for (const EventProfile& event : choice.sampled) {
    const std::size_t position = job.plan.operands[job.events.size()].front();
    job.events.push_back({position, {job.plan.events[position].best().period, event.rate.frequency}});
  }
  Sampling sampling{std::move(choice), run_of_command(options.run.command), {}};
  job.command = sampling.run->thread();
  sampling.run->keep_on(job.cpus);
  sampling.sampler = host_sampler(backend, machine, job);
  return sampling;
}

Sampling begin_sampling(Backend& backend, const Machine& machine, const Library& library,
                        const RecordOptions& options, const std::optional<Rank>& rank) {
  const std::uint64_t frequency =
      options.frequency.value_or(std::min(highest_sample_frequency(), default_frequency));
  const auto open_with = [&](const std::string& why_no_counters) {
    return open_sampling(backend, machine, choose_events(library, options.events, frequency, why_no_counters),
                         options, rank);
  };
  const bool has_cpu_clock = backend.capabilities().software_events;
  if (has_cpu_clock && machine.core_pmus.empty()) return open_with(machine_notes(machine).front());
  try {
    return open_with("");
  } catch (const Error& error) {
    // Some machines have counters that cannot interrupt, or none that is free.
    const bool is_the_counters_fault =
        error.cause() == Cause::unsupported || error.cause() == Cause::counters_taken;
    if (!has_cpu_clock || !options.events.empty() || !is_the_counters_fault) throw;
    return open_with(error.problem());
  }
}

Ending sample_to_the_end(Run& run, Sampler& sampler, const RunOptions& options, Result& result) {
  using namespace std::chrono_literals;
  const Run::Time limit = options.timeout ? Clock::now() + *options.timeout : Run::Time::max();
  bool is_sampling = true;
  while (is_sampling && Clock::now() < limit) {
    // Short enough that signals are passed on soon.
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(limit - Clock::now());
    is_sampling = sampler.collect(std::clamp(left, 0ms, 100ms));
    const Run::Time deadline = is_sampling ? Clock::now() : std::min<Run::Time>(Clock::now() + 2s, limit);
    if (const std::optional<Ending> ending = run.wait_until(deadline)) return *ending;
  }
  if (Clock::now() < limit) {
    result.notes.emplace_back(
        "Sampling ended before the command did, as happens when it runs a set-user-ID program.");
    if (const std::optional<Ending> ending = run.wait_until(limit)) return *ending;
  }
  Ending ending = run.end();
  ending.cut_off = "--timeout ended it";
  return ending;
}

int run_record(CommandLine& line) {
  const DefinitionOptions definitions(line);
  const ViewOptions view(line);
  OutputOptions output(line);
  output.offer_html(line);
  RecordOptions options = parse_options(line);
  check_followable(options.run.command.front());
  allow_many_descriptors();

  const Machine machine = host_machine();
  const std::unique_ptr<Backend> backend = host_backend(machine);
  const Library library(machine, definitions.library_options());
  ProfileReport report;
  Result& result = report.run.result = begin_result();
  RunOptions command_alone;
  command_alone.command = options.run.command;
  result.subject = subject_of(command_alone);
  choose_profile_file(output, result.rank);
  if (!backend->capabilities().follows_threads) count_by_core(options.run, machine, result.notes);
  Sampling sampling = begin_sampling(*backend, machine, library, options, result.rank);
  Destination destination(output, result, profile_kind);
  for (const std::vector<std::string>& notes : {sampling.choice.notes, backend->notes()})
    result.notes.insert(result.notes.end(), notes.begin(), notes.end());

  sampling.sampler->start();
  const Run::Time start = Clock::now();
  if (const std::optional<Ending> failure = sampling.run->release())
    return explain_failed_start(options.run.command, *failure);
  const Ending ending = sample_to_the_end(*sampling.run, *sampling.sampler, options.run, result);
  result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  result.exit_status = ending.status;
  result.cut_off = ending.cut_off;
  const Recording recording = sampling.sampler->finish();
  sampling.sampler.reset();

  result.notes.insert(result.notes.end(), recording.notes.begin(), recording.notes.end());
  report.profile = std::move(sampling.choice.sampled);
  name_samples(recording, options.symbols, report.profile, result.notes);
  report.profile.insert(report.profile.end(), sampling.choice.refused.begin(), sampling.choice.refused.end());
  const bool is_written = destination.write(forms_of(report, view));
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  const auto is_measured = [](const EventProfile& event) { return event.not_measured.empty(); };
  return std::all_of(report.profile.begin(), report.profile.end(), is_measured) ? exit_success
                                                                                : exit_not_measured;
}

const Subcommand record("record", "Sample a command, and rank its functions and lines", run_record);

}  // namespace
}  // namespace countwise
