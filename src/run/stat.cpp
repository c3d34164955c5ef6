#include "run/stat.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"
#include "region/stat_link.hpp"
#include "run/targets.hpp"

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

void check_spreading(const Result& result) {
  if (result.rank && result.rank->size > 0) return;
  throw Error(Cause::bad_request,
              "--spread needs a rank and the number of ranks, and no launcher gives both.",
              "Start it with mpirun or srun, or set COUNTWISE_RANK and COUNTWISE_RANKS.");
}

// Of values that are right, but easily misread.
void add_cautions(const StatJob& job, Result& result) {
  if (job.options.counts_cpus() && result.rank && result.rank->local_size > 1)
    result.notes.emplace_back(
        "Each rank counted whole CPUs, so a sum over a node's ranks may count a CPU many times.");
  for (const Quantity& quantity : job.request.quantities) {
    if (!quantity.caution.empty() && std::ranges::count(result.notes, quantity.caution) == 0)
      result.notes.push_back(quantity.caution);
    if (quantity.kind != QuantityKind::event) continue;
    const Encoding& encoding = quantity.operands.front().best();
    if (is_clock(encoding) && (encoding.modes == user_mode || encoding.modes == kernel_mode))
      result.notes.push_back(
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
Outcome count_run(const StatJob& job, const Progress& progress, Result& result) {
  try {
    return job.options.passes ? count_in_passes(job, progress, result) : count_once(job, progress, result);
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
                     Result& result) {
  if (!options.command.empty() && !options.counts_cpus() && !options.is_attached())
    check_followable(options.command.front());
  const Machine& machine = session.machine();
  StatJob job{.session = session, .options = options};
  result = begin_result();
  result.subject = subject_of(options);
  result.command = command_text(options);
  result.modes = options.kernel ? "uk" : "u";
  result.platform = platform_of(machine);
  result.spread = options.spread;
  if (!session.backend().capabilities().follows_threads) count_by_core(job.options, machine, result.notes);
  if (!machine.core_pmus.empty()) {
    for (const std::string& note : machine_notes(machine)) result.notes.push_back(note);
  } else if (!request) {
    result.notes.push_back(machine_notes(machine).front() + " Only software events were counted.");
  }
  job.request = request ? std::move(*request) : default_request(session);
  add_detail(session, options.detail, job.request);
  if (options.per == Per::package && !options.counts_cpus() && !has_shared_operands(job.request)) {
    throw Error(Cause::bad_request, "Totals by package need whole CPUs, or a shared PMU, to be counted.",
                "Add -a or -C.");
  }
  if (options.repeats > 1 && result.rank) {
    throw Error(Cause::bad_request, "A rank cannot repeat its part of a job.",
                "Launch the job several times, each with its own folder inside one, and give that to "
                "\"countwise compare\".");
  }
  result.definitions = definitions_of(job.request);
  describe_events(session.library().catalog(), result.definitions);
  // With no software events to fall back on, the command would run for nothing.
  if (!has_software_events(session)) check_opens(session.backend(), machine, session.anchors().front(), {});
  add_cautions(job, result);
  if (options.spread) check_spreading(result);
  if (options.spread && result.rank) job.worker = worker_of(*result.rank, machine);
  if (options.place) result.notes.push_back(place(job).note());
  if (result.rank) locate_rank(*result.rank, machine);
  return job;
}

// Regions are told only of a plain run of a command, in which stat can leave the counters to them.
bool may_tell_regions(const StatJob& job) {
  const RunOptions& options = job.options;
  return !options.command.empty() && !options.counts_cpus() && !options.is_attached() && !options.passes &&
         !options.spread && !options.interval && !options.kernel && !options.is_switched() &&
         job.session.backend().capabilities().follows_threads && !StatLink::is_overridden();
}

// These groups have the same traffic from two sources, so a machine or a user usually lacks one. A launcher
// would end the whole job for that status, and "report" gives it in any case.
bool may_lack_values(const Result& result, const std::vector<std::string>& metrics) {
  return result.rank && std::ranges::any_of(metrics, [](const std::string& list) {
           return std::ranges::any_of(split(list, ','), [](std::string_view name) {
             return has_word("overview roofline", lower_case(trimmed(name)));
           });
         });
}

Outcome run_stat(const StatJob& job, const Progress& progress, Result& result) {
  Outcome outcome = count_run(job, progress, result);
  if (!job.options.command.empty()) result.exit_status = outcome.ending.status;
  if (!outcome.ending.cut_off.empty()) result.cut_off = outcome.ending.cut_off;
  if (!job.options.passes) {
    result.user_seconds = outcome.ending.user_seconds;
    result.system_seconds = outcome.ending.system_seconds;
  }
  return outcome;
}

Outcome repeat_stat(const StatJob& job, const Progress& progress, Report& report) {
  if (job.options.repeats == 1) return run_stat(job, progress, report.result);
  const InputPosition input;
  std::vector<Result> runs;
  Outcome first_failure;
  while (runs.size() < job.options.repeats) {
    input.restore();
    Result& run = runs.emplace_back(report.result);
    run.started = begin_result().started;
    Outcome outcome = run_stat(job, progress, run);
    if (!outcome.has_started) return outcome;
    if (first_failure.ending.status == 0) first_failure = outcome;
    if (outcome.ending.interrupted) break;
  }
  report = mean_of_runs(std::move(runs));
  return first_failure;
}

}  // namespace countwise
