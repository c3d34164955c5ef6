#include "collect/stat.hpp"

#include <algorithm>

#include "collect/command_regions.hpp"
#include "collect/resources.hpp"
#include "collect/targets.hpp"
#include "collect/thread_watch.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"
#include "store/this_process.hpp"

namespace countwise {
namespace {

constexpr const char* software_events = "task-clock,context-switches,cpu-migrations,page-faults";
constexpr const char* hardware_events = "cycles,instructions,branches,branch-misses";

bool has_software_events(const Session& session) {
  return session.backend().capabilities().software_events;
}

Request default_request(const Session& session) {
  const Library& library = session.library();
  if (!has_software_events(session)) return library.parse_request({hardware_events}, {"ipc"});
  if (session.machine().core_pmus.empty()) return library.parse_request({software_events}, {"cpus_utilised"});
  return library.parse_request({software_events, hardware_events}, {"ipc,cpus_utilised,clock_rate"});
}

// perf's -d.
void add_detail(const Session& session, std::size_t detail, Request& request) {
  constexpr std::array levels{
      "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
      "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
      "L1-dcache-prefetches,L1-dcache-prefetch-misses"};
  for (std::size_t level = 0; level < std::min(detail, levels.size()); ++level) {
    for (Quantity& quantity : session.library().parse_request({levels[level]}, {}).quantities)
      request.quantities.push_back(std::move(quantity));
  }
}

void check_spreading(const Process& process) {
  if (process.rank && process.rank->size > 0) return;
  throw Error(Cause::bad_request,
              "--spread needs a rank and the number of ranks, and no launcher gives both.",
              "Start it with mpirun or srun, or set COUNTWISE_RANK and COUNTWISE_RANKS.");
}

// Of values that are right, but easily misread.
void add_cautions(const StatJob& job, Process& process) {
  if (job.options.counts_cpus() && process.rank && process.rank->local_size > 1)
    process.notes.emplace_back(
        "Each rank counted whole CPUs, so a sum over a node's ranks may count a CPU many times.");
  for (const Quantity& quantity : job.request.quantities) {
    if (!quantity.caution.empty() && std::ranges::count(process.notes, quantity.caution) == 0)
      process.notes.push_back(quantity.caution);
    if (quantity.kind != QuantityKind::event) continue;
    const Encoding& encoding = quantity.operands.front().best();
    if (is_clock(encoding) && (encoding.modes == user_mode || encoding.modes == kernel_mode))
      process.notes.push_back(
          formatted("{} covers both modes: Linux does not divide its clocks.", quantity.name));
  }
}

// The command inherits stat's own binding, and the plan's trials then run where the command will.
Placement place(const StatJob& job) {
  const Session& session = job.session;
  return Placer(session.backend(), session.machine(), session.affinity())
      .place(job.worker
                 ? spread_subrequest(job.request, session.anchors(), session.machine(), *job.worker).request
                 : job.request);
}

// Linux will not rotate breakpoints, and a group that was asked for may be too large.
Outcome count_run(const StatJob& job, const Progress& progress, Dataset& dataset) {
  try {
    if (job.options.passes) return count_in_passes(job, progress, dataset);
    CountCollector counts(job, progress, dataset);
    ResourceCollector resources(dataset);
    ThreadWatch threads(job.options, dataset);
    if (!job.gathers_regions)
      return run_once(job.options, {&counts, &resources, &threads}, dataset.processes.back());
    RegionCollector regions(job, counts, dataset);
    return run_once(job.options, {&counts, &regions, &resources, &threads}, dataset.processes.back());
  } catch (const Error& error) {
    const bool passes_help =
        error.cause() == Cause::conflict && job.request.bonds.empty() && !job.options.passes;
    if (!passes_help || job.options.command.empty()) throw;
    throw Error(error.cause(), error.problem(),
                error.remedy() + " Or add --passes, to count them in several runs.");
  }
}

}  // namespace

StatJob prepare_stat(const Session& session, const RunOptions& options, std::optional<Request> request,
                     Dataset& dataset) {
  if (!options.command.empty() && !options.counts_cpus() && !options.is_attached())
    check_followable(options.command.front());
  const Machine& machine = session.machine();
  StatJob job{.session = session, .options = options};
  Process& process = dataset.processes.emplace_back(begin_process(ResultKind::counts));
  process.has_default_events = !request;
  process.is_repeat = options.repeats > 1;
  if (options.interval) process.interval = std::chrono::duration<double>(*options.interval).count();
  process.subject = subject_of(options);
  process.command = command_text(options);
  process.modes = options.kernel ? "uk" : "u";
  process.platform = platform_of(machine);
  process.spread = options.spread;
  if (!session.backend().capabilities().follows_threads) count_by_core(job.options, machine, process.notes);
  if (!machine.core_pmus.empty()) {
    for (const std::string& note : machine_notes(machine)) process.notes.push_back(note);
  } else if (!request) {
    process.notes.push_back(machine_notes(machine).front() + " Only software events were counted.");
  }
  job.request = request ? std::move(*request) : default_request(session);
  add_detail(session, options.detail, job.request);
  if (options.per == Per::package && !options.counts_cpus() && !has_shared_operands(job.request)) {
    throw Error(Cause::bad_request, "Totals by package need whole CPUs, or a shared PMU, to be counted.",
                "Add -a or -C.");
  }
  std::vector<ValueDefinition> definitions = definitions_of(job.request);
  describe_events(session.library().catalog(), definitions);
  job.measures = dataset.measures_of(definitions);
  // With no software events to fall back on, the command would run for nothing.
  if (!has_software_events(session)) check_opens(session.backend(), machine, session.anchors().front(), {});
  add_cautions(job, process);
  if (options.spread) check_spreading(process);
  if (options.spread && process.rank) job.worker = worker_of(*process.rank, machine);
  if (options.place) process.notes.push_back(place(job).note());
  if (process.rank) locate_rank(*process.rank, machine);
  return job;
}

bool may_gather_regions(const StatJob& job) {
  const RunOptions& options = job.options;
  const bool spread_on_their_own =
      !text_setting("COUNTWISE_SPREAD").empty() && job.events.empty() && job.metrics.empty();
  return !options.command.empty() && !options.passes && options.per != Per::thread && !spread_on_their_own &&
         job.session.backend().capabilities().follows_threads && !StatLink::is_overridden();
}

// Only of a plain run of a command, in which they would count the same as stat.
bool may_tell_regions(const StatJob& job) {
  const RunOptions& options = job.options;
  return !options.counts_cpus() && !options.is_attached() && !options.spread && !options.kernel &&
         !options.is_switched();
}

Outcome run_stat(const StatJob& job, const Progress& progress, Dataset& dataset) {
  const Process begun = dataset.processes.front();
  const RepeatedInput input;
  Outcome first_failure;
  while (true) {
    if (job.options.repeats > 1) input.begin_run();
    Outcome outcome = count_run(job, progress, dataset);
    if (!outcome.has_started) return outcome;
    if (first_failure.ending.status == 0) first_failure = outcome;
    if (outcome.ending.interrupted || dataset.processes.size() == job.options.repeats) return first_failure;
    renew_identity(dataset.processes.emplace_back(begun));
  }
}

}  // namespace countwise
