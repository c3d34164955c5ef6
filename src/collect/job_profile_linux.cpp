#include <algorithm>
#include <cstring>

#include "collect/job_profile.hpp"
#include "collect/job_samples.hpp"
#include "collect/preload.hpp"
#include "collect/resources.hpp"
#include "collect/stat.hpp"
#include "collect/thread_watch.hpp"
#include "collect/time_rows.hpp"
#include "core/format.hpp"
#include "plan/rotation.hpp"
#include "store/this_process.hpp"
#include "symbols/defined_symbols.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_glances = 48;
// With fewer, one rank that is unlike the others would make a group's estimate.
constexpr std::size_t least_ranks_for_a_group = 4;

bool does_spreading_help(const StatJob& job, const Rank& rank) {
  if (job.session.anchors().empty() || rank.size < static_cast<int>(2 * least_ranks_for_a_group))
    return false;
  try {
    const std::size_t turns =
        turn_count(divide(job.request, job.session.anchors(), job.session.machine()).plan);
    return turns > 1 && static_cast<std::size_t>(rank.size) >= least_ranks_for_a_group * turns;
  } catch (const Error&) {
    return false;
  }
}

Blindness blindness_of(const std::vector<LedgerView>& programs, const Process& process) {
  const LedgerView& ledger = programs.front();
  const ledger_program& program = ledger.program();
  const std::string executable(program.executable, strnlen(program.executable, sizeof program.executable));
  const double all_cpu = process.user_seconds.value_or(0) + process.system_seconds.value_or(0);
  const auto is_another_rank = [&](const LedgerView& other) {
    return other.has(saw_mpi_init) && other.program().rank != program.rank;
  };
  if (std::ranges::any_of(programs, is_another_rank))
    return {.all =
                "the command started several ranks, and countwise must come between the launcher and the "
                "program"};
  if (!ledger.has(saw_mpi_init) && ledger.has(has_exited) && all_cpu > 0.1 &&
      static_cast<double>(program.cpu_ns) / 1e9 < all_cpu / 2)
    return {
        .all =
            "most of the command's CPU time was in other processes than any one that profile could follow"};

  Blindness blindness;
  const std::optional<std::set<std::string>> linked =
      ledger.has(saw_mpi_init) && ledger.has(saw_openmp)
          ? std::nullopt
          : defined_symbols(executable, {"MPI_Init", "PMPI_Init", "GOMP_parallel", "__kmpc_fork_call"});
  const auto is_linked = [&](const char* one, const char* other) {
    return linked && (linked->contains(one) || linked->contains(other));
  };
  const bool is_in_job = process.rank && process.rank->size != 1;
  if (!ledger.has(saw_mpi_init)) {
    if (is_linked("MPI_Init", "PMPI_Init")) {
      blindness.mpi = "MPI is linked statically, so its calls cannot be seen";
    } else if (ledger.has(has_unseen_mpi) || (is_in_job && (!linked || !ledger.has(has_exited)))) {
      blindness.mpi =
          "no call of MPI_Init was seen to return, so the program's MPI, if it has one, could not be "
          "followed";
    }
  }
  if (ledger.has(has_unseen_openmp)) {
    blindness.openmp = "the OpenMP runtime could not be followed, as when another tool uses its interface";
  } else if (!ledger.has(saw_openmp) && is_linked("GOMP_parallel", "__kmpc_fork_call")) {
    blindness.openmp = "the OpenMP runtime is linked statically, so its calls cannot be seen";
  }
  return blindness;
}

// Reads the ledger: now and then for the timeline, and in full at the end.
class TimeCollector final : public Collector {
 public:
  TimeCollector(const StatJob& job, const ProfileOptions& options, Dataset& dataset)
      : job_(job), options_(options), dataset_(dataset), shared_job_{job.session, job.options} {
    try {
      library_ = preload_into_commands("libcountwise-profile.so");
      counts_.emplace(job, ledger_.emplace().head());
    } catch (const Error& error) {
      if (error.cause() == Cause::bad_request || error.cause() == Cause::conflict) throw;
      dataset.processes.back().notes.push_back(formatted("{} {}", error.problem(), error.remedy()));
      ledger_.reset();
      return;
    }
    ledger_->head().ticks_per_second = ledger_->ticks_per_second();
    if (counts_->shared_request().quantities.empty()) return;
    shared_job_.request = counts_->shared_request();
    shared_job_.measures = shared_rows_.measures_of(definitions_of(shared_job_.request));
    shared_rows_.processes.push_back(dataset.processes.back());
    shared_.emplace(shared_job_, no_progress_, shared_rows_);
  }

  const std::string& library() const { return library_; }
  ForeignBytes foreign_bytes() const { return foreign_; }

  void open(Run& run) override {
    if (shared_) shared_->open(run);
  }
  std::vector<Chore> start() override { return shared_ ? shared_->start() : std::vector<Chore>(); }

  Run::Time work_until(Run::Time /*due*/) override {
    if (!ledger_) return Run::Time::max();
    if (Run::Time::clock::now() < next_glance_) return next_glance_;
    glance();
    return next_glance_ = Run::Time::clock::now() + period_;
  }

  void finish() override {
    const std::int64_t ended = ledger_ ? ledger_->now() : 0;
    const std::vector<LedgerView> programs = ledger_ ? ledger_->programs() : std::vector<LedgerView>();
    if (programs.empty())
      return add_blind_rows(
          "the program did not load countwise's library, as happens when it is linked statically or runs in "
          "a container",
          job_, dataset_);
    Process& process = dataset_.processes.back();
    ProfiledProgram program{programs.front(), ended, ledger_->ticks_per_second(),
                            blindness_of(programs, process)};
    if (!program.blindness.all.empty()) return add_blind_rows(program.blindness.all, job_, dataset_);
    if (watched_ == window_of(program.ledger)) program.glances = std::move(glances_);
    const double profiled_since =
        static_cast<double>(ended - window_of(program.ledger)) / program.ticks_per_second;
    program.start_up = process.seconds - profiled_since;
    add_facts(programs, program.blindness, process);
    Values shared;
    if (shared_) {
      shared_->finish();
      for (const Cell& cell : shared_rows_.rows.front().cells) shared.push_back(cell.value());
    }
    counts_->learn(program.ledger, program.ticks_per_second, std::move(shared), process.seconds);
    add_thread_rows(program, *counts_, job_.session.machine(), dataset_);
    add_site_rows(program, options_.symbols, dataset_);
    foreign_ = {static_cast<double>(program.ledger.program().foreign_read),
                static_cast<double>(program.ledger.program().foreign_written)};
  }

 private:
  // MPI_Init begins it anew, and so does another program.
  static std::int64_t window_of(const LedgerView& ledger) {
    const ledger_span* const window = ledger.span_of(*ledger.threads().front(), 0);
    return window == nullptr ? 0 : window->began;
  }

  // When there are too many, every other one goes, and they come half as often.
  void glance() {
    const std::vector<LedgerView> programs = ledger_->programs();
    if (programs.empty() || programs.front().threads().empty()) return;
    const LedgerView& ledger = programs.front();
    if (std::exchange(watched_, window_of(ledger)) != window_of(ledger)) {
      glances_.clear();
      period_ = first_period;
    }
    Glance seen;
    const std::int64_t now = ledger_->now();
    for (const ledger_thread* const thread : ledger.threads()) {
      const Account account = ledger.account_of(*thread, 0, now);
      seen.elapsed = account.elapsed;
      seen.threads[thread] = account.ticks;
    }
    if (!glances_.empty() && seen.elapsed <= glances_.back().elapsed) return;
    glances_.push_back(std::move(seen));
    if (glances_.size() < most_glances) return;
    for (std::size_t index = 0; index < most_glances / 2; ++index)
      glances_[index] = std::move(glances_[2 * index + 1]);
    glances_.resize(most_glances / 2);
    period_ *= 2;
  }

  static void add_facts(const std::vector<LedgerView>& programs, const Blindness& blindness,
                        Process& process) {
    const LedgerView& ledger = programs.front();
    const ledger_program& program = ledger.program();
    if (process.rank && process.rank->size == 0 && program.rank == process.rank->number)
      process.rank->size = program.ranks;
    if (ledger.has(saw_mpi_init) && !ledger.has(saw_mpi_finalize) && process.cut_off.empty())
      process.cut_off = "it ended without MPI_Finalize";
    if (ledger.has(is_full))
      process.notes.emplace_back(
          "The program has more threads or regions than profile has room for, so some are left out.");
    if (!blindness.mpi.empty() || !blindness.openmp.empty())
      process.notes.emplace_back("The counts include the spinning of waits that could not be seen.");
    const double others = process.user_seconds.value_or(0) + process.system_seconds.value_or(0) -
                          static_cast<double>(program.cpu_ns) / 1e9;
    if (ledger.has(has_exited) && others > 0.1 + static_cast<double>(program.cpu_ns) / 1e10)
      process.notes.emplace_back(
          "The command ran other processes too. The split and the counts are only its main program's.");
  }

  static constexpr std::chrono::nanoseconds first_period = std::chrono::milliseconds(20);

  const StatJob& job_;
  const ProfileOptions& options_;
  Dataset& dataset_;
  std::string library_;
  std::optional<LedgerFile> ledger_;
  std::optional<ThreadCounts> counts_;
  ForeignBytes foreign_;

  StatJob shared_job_;
  const Progress no_progress_{};
  Dataset shared_rows_;
  std::optional<CountCollector> shared_;

  std::int64_t watched_ = 0;
  std::vector<Glance> glances_;
  std::chrono::nanoseconds period_ = first_period;
  Run::Time next_glance_{};
};

}  // namespace

StatJob prepare_profile(const Session& session, const RunOptions& options, std::optional<Request> request,
                        Dataset& dataset) {
  const bool is_default = !request;
  const bool has_counters = !session.machine().core_pmus.empty();
  if (is_default) {
    request = has_counters
                  ? session.library().parse_request({"task-clock,page-faults,instructions"}, {"overview"})
                  : session.library().parse_request({"task-clock,page-faults"}, {});
  }
  StatJob job = prepare_stat(session, options, std::move(request), dataset);
  Process& process = dataset.processes.back();
  process.is_profiled = true;
  process.has_default_events = is_default;
  if (is_default && !has_counters)
    process.notes.push_back(machine_notes(session.machine()).front() + " Only software events were counted.");
  process.spread = process.rank && does_spreading_help(job, *process.rank);
  if (process.spread && process.rank) job.worker = worker_of(*process.rank, session.machine());
  return job;
}

Outcome run_profile(const StatJob& job, const ProfileOptions& options, Dataset& dataset) {
  TimeCollector time(job, options, dataset);
  ResourceCollector resources(dataset, [&] { return time.foreign_bytes(); });
  ThreadWatch threads(job.options, dataset);
  std::vector<Collector*> collectors{&time, &resources, &threads};
  std::optional<JobSampleCollector> samples;
  if (options.frequency > 0) {
    RecordOptions sampling;
    sampling.run = job.options;
    sampling.rate.frequency = options.frequency;
    sampling.symbols = options.symbols;
    collectors.push_back(&samples.emplace(job.session, std::move(sampling), time.library(), dataset));
  }
  return run_once(job.options, collectors, dataset.processes.back());
}

}  // namespace countwise
