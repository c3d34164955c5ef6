#include "collect/samples.hpp"

#include <algorithm>

#include "collect/command_regions.hpp"
#include "collect/data.hpp"
#include "collect/thread_watch.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "destination.hpp"
#include "machine/cpu_list.hpp"
#include "options.hpp"
#include "output_options.hpp"
#include "stat_options.hpp"
#include "subcommand.hpp"
#include "wrapper.hpp"

namespace countwise {
namespace {

constexpr std::size_t max_buffer_kb = std::size_t{1} << 20;
// A record's size has 16 bits.
constexpr std::size_t max_stack_bytes = 61440;

std::size_t in_range(const std::optional<std::size_t>& value, const char* option, std::size_t most) {
  if (!value || (*value > 0 && *value <= most)) return value.value_or(0);
  throw Error(Cause::bad_request, formatted("{} {} is out of range.", option, *value),
              formatted("Give a number from 1 to {}.", most));
}

void choose_call_graph(const std::string& text, RecordOptions& options) {
  const std::vector<std::string_view> parts = split(text, ',');
  const std::string method = lower_case(trimmed(parts.front()));
  const std::optional<std::uint64_t> bytes =
      parts.size() == 2 ? parse_unsigned(trimmed(parts[1])) : std::nullopt;
  if ((method != "fp" && method != "dwarf") || (parts.size() > 1 && (method != "dwarf" || !bytes))) {
    throw Error(Cause::bad_request, formatted("There is no --call-graph {}.", printable(text)),
                "Choose fp, dwarf, or dwarf,BYTES.");
  }
  options.call_graph = method == "fp" ? CallGraph::chain : CallGraph::dwarf;
  options.stack_bytes = (in_range(bytes, "The stack size", max_stack_bytes) + 7) / 8 * 8;
}

// As perf's -k takes it: a number, or a name with or without "CLOCK_".
bool is_clock_name(const std::string& text) {
  const std::string word = lower_case(text);
  return parse_unsigned(word) || has_word("mono monotonic raw monotonic_raw real realtime boot boottime tai",
                                          std::string_view(word).substr(word.starts_with("clock_") ? 6 : 0));
}

RecordOptions parse_record_options(CommandLine& line) {
  RecordOptions options;
  RunOptions& run = options.run;
  std::optional<std::size_t> frequency;
  std::optional<std::size_t> period;
  bool takes_stacks = false;
  std::string call_graph;
  std::string processes;
  std::string cpus;
  std::string timeout;
  std::string delay;
  std::string clock;
  line.repeated("-e,--event,--events", "EVENT[:PERIOD]", options.events,
                "Events to sample, with commas between; or @FILE");
  line.number("-F,--freq,--frequency", frequency,
              "Samples in a second, for events with no period (4000; 1000 if unwinding)");
  line.number("-c,--count", period, "The period, for events with none of their own");
  line.flag("-g,--stacks", takes_stacks, "Take call stacks");
  line.option("--call-graph", "fp|dwarf[,BYTES]", call_graph, "Take them by frame pointers, or by unwinding");
  line.flag("-k,--kernel", run.kernel, "Sample kernel mode as well as user mode");
  line.option("--clockid", "CLOCK", clock,
              "perf's, also as -k CLOCK. It changes nothing, since no sample's time is kept");
  line.respell("-k", is_clock_name, "--clockid");
  line.option("-D,--delay", "MS", delay, "Start sampling after this long; with -1, when --control says");
  line.option("--control", "fifo:CTL[,ACK]|fd:CTL[,ACK]", run.control,
              "Take enable and disable from there, as perf does");
  line.option("-p,--pid", "PIDS", processes, "Sample running processes, with all their threads");
  line.flag("-a,--all-cpus", run.all_cpus, "Sample all that runs on every CPU, or on those of -C");
  line.option("-C,--cpu", "CPUS", cpus, "Bind the command to these CPUs, such as 0-3,8");
  line.option("--timeout", "SECONDS", timeout, "Stop after this long, and end the command");
  line.number("--buffer", options.buffer_kb, "Kilobytes of samples that may wait, for each event and CPU");
  line.repeated("--debug-dir", "DIR", options.symbols.debug_folders,
                "Look for separate debug files here too");
  std::optional<std::size_t> repeats;
  line.number("-r,--repeat", repeats, "In front of a launcher, run the job N times");
  line.trailing_command(run.command);
  line.exclusive("--frequency", "--count");
  for (const char* const other : {"--cpu", "--all-cpus"}) line.exclusive("--pid", other);
  line.parse();

  run.repeats = repeats_in(repeats);
  run.processes = processes_in(processes);
  if (run.command.empty() && run.processes.empty() && !run.all_cpus) {
    throw Error(Cause::bad_request, "There is nothing to sample.",
                "Give a command after --, a process with -p, or every CPU with -a.");
  }
  if (!clock.empty() && !is_clock_name(clock))
    throw Error(Cause::bad_request, formatted("There is no clock {}.", printable(clock)),
                "Leave --clockid out.");
  run.delay = delay_in(delay);
  if (!cpus.empty()) run.cpus = parse_cpu_list(cpus);
  run.timeout = duration_in(timeout, "--timeout", "seconds", 1e9);
  options.rate = {.period = in_range(period, "--count", INT64_MAX),
                  .frequency = in_range(frequency, "--frequency", INT32_MAX)};
  in_range(options.buffer_kb, "--buffer", max_buffer_kb);
  if (takes_stacks) options.call_graph = usual_call_graph();
  if (!call_graph.empty()) choose_call_graph(call_graph, options);
  for (const std::string& folder : options.symbols.debug_folders) {
    if (!is_folder(folder))
      throw Error(Cause::bad_request, formatted("There is no folder {}.", folder), "Check --debug-dir.");
  }
  options.events = with_files_read(options.events);
  return options;
}

int run_record(CommandLine& line) {
  const DefinitionOptions definitions(line);
  OutputOptions output(line);
  ViewOptions view_options(line, output, true);
  view_options.offer_quiet(line);
  bool samples_data = false;
  line.flag("--data", samples_data, "Sample data addresses, and rank the arrays and other objects");
  RecordOptions options = parse_record_options(line);
  if (const auto status = wrap_command({line, output, view_options, options.run, ResultKind::profile}))
    return *status;
  allow_many_descriptors();

  const Session session({.library = definitions.library_options()});
  Dataset dataset;
  std::optional<SampleCollector> samples;
  const std::unique_ptr<Collector> data = samples_data ? data_collector(session, options, dataset) : nullptr;
  Collector* const collector = data ? data.get() : &samples.emplace(session, options, dataset);
  const ReportView view = view_options.view();
  Process& process = dataset.processes.front();
  Destination destination(output, process);
  ThreadWatch threads(options.run, dataset);
  std::vector<Collector*> collectors{&threads, collector};
  std::optional<RegionReceiver> regions;
  if (!options.run.command.empty() && !StatLink::is_overridden())
    collectors.push_back(&regions.emplace(dataset));
  const auto [ending, has_started] =
      run_once(samples ? samples->run_options() : options.run, collectors, process);
  if (!has_started) return explain_failed_start(options.run.command, ending);
  const bool is_measured =
      std::ranges::all_of(process.sampled, &std::string::empty, &Sampling::not_measured) &&
      !has_lost_regions(dataset, ending);
  const bool is_written = destination.write(std::move(dataset), view);
  if (ending.status != 0) return ending.status;
  if (!is_written) return exit_bad_request;
  return is_measured ? exit_success : exit_not_measured;
}

const Subcommand record("record", "Sample a command, and rank its functions, lines and callers", run_record);

}  // namespace
}  // namespace countwise
