#include <algorithm>
#include <cmath>
#include <numeric>

#include "collect/time_rows.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"
#include "machine/cpu_list.hpp"
#include "machine/topology.hpp"

namespace countwise {
namespace {

// A library's own threads, which hardly run, would pass for idle ones of the program.
constexpr double least_share_of_a_thread = 0.05;
// The time that a hypervisor takes looks the same as sleep.
constexpr double least_unseen_sleep = 0.25;

Id this_process(const Dataset& dataset) {
  return static_cast<Id>(dataset.processes.size() - 1);
}

void add_parts(Dataset& dataset, Row& row, const Ticks& seconds, const Blindness& blindness) {
  const auto add = [&](TimeMeasure part, double number, std::initializer_list<const std::string*> causes) {
    for (const std::string* const why : causes) {
      if (!why->empty()) return add_cell(dataset, row, part, missing_value(Reason::unavailable, *why));
    }
    add_cell(dataset, row, part, number);
  };
  const auto& [all, mpi, openmp] = blindness;
  add(TimeMeasure::computing, seconds[activity_computing], {&all, &mpi, &openmp});
  add(TimeMeasure::mpi, seconds[activity_mpi], {&all, &mpi});
  add(TimeMeasure::openmp_wait, seconds[activity_openmp], {&all, &openmp});
  add(TimeMeasure::idle, seconds[activity_idle] + seconds[activity_sleep], {&all, &openmp});
  add(TimeMeasure::io, seconds[activity_io], {&all});
}

// A machine may have several, such as mpiexec.mpich. "" on a host where the launcher is not an ancestor.
std::string launcher_as_typed() {
  std::string process = "self";
  for (int generation = 0; generation < 6; ++generation) {
    const std::string state = read_system_file(formatted("/proc/{}/stat", process)).value_or("");
    const std::vector<std::string_view> fields =
        split(std::string_view(state).substr(state.rfind(')') + 1), ' ');
    if (fields.size() < 3) break;
    process = fields[2];
    const std::string line = read_system_file(formatted("/proc/{}/cmdline", process)).value_or("");
    const std::vector<std::string_view> words = split(line, '\0');
    const std::string_view name = words.front().substr(words.front().rfind('/') + 1);
    if (!name.starts_with("mpirun") && !name.starts_with("mpiexec")) continue;
    const bool oversubscribes =
        std::ranges::count(words, "--oversubscribe") + std::ranges::count(words, "-oversubscribe") > 0;
    return formatted("{}{}", name, oversubscribes ? " --oversubscribe" : "");
  }
  return {};
}

class ThreadRows {
 public:
  ThreadRows(const ProfiledProgram& program, const ThreadCounts& counts, Dataset& dataset)
      : program_(program),
        ledger_(program.ledger),
        counts_(counts),
        dataset_(dataset),
        context_(time_context(dataset)) {
    for (const ledger_thread* const thread : ledger_.threads())
      take_if_it_works(ledger_.account_of(*thread, 0, program.ended));
  }

  void add_whole_run(const Machine& machine) {
    Row& whole = dataset_.rows.emplace_back(counts_.row_of(
        dataset_, dataset_.locations.id_of({.process = this_process(dataset_)}), root_context, accounts_));
    double busy = 0;
    for (const Account& account : accounts_) busy += static_cast<double>(account.thread->cpu_ns);
    whole.add(Role::busy_time, busy);

    std::vector<int> cpus;
    std::set<int> cores;
    for (const Cpu& cpu : cpus_of(machine)) {
      const auto may_run_there = [&](const Account& account) {
        return cpu.number < 64 * ledger_cpu_words &&
               (account.thread->cpus[cpu.number / 64] >> cpu.number % 64 & 1) != 0;
      };
      if (std::ranges::none_of(accounts_, may_run_there)) continue;
      cpus.push_back(cpu.number);
      cores.insert(cpu.core);
    }
    Row row{.location =
                dataset_.locations.id_of({.process = this_process(dataset_), .name = cpu_list_text(cpus)}),
            .context = context_};
    add_cell(dataset_, row, TimeMeasure::profiled, seconds(accounts_.front().elapsed));
    add_cell(dataset_, row, TimeMeasure::start_up, program_.start_up);
    if (ledger_.has(saw_mpi_init)) add_cell(dataset_, row, TimeMeasure::mpi_ranks, ledger_.program().ranks);
    if (ledger_.program().collective_io > 0)
      add_cell(dataset_, row, TimeMeasure::collective_io,
               seconds(static_cast<double>(ledger_.program().collective_io)));
    if (cores.size() == 1) add_cell(dataset_, row, TimeMeasure::core, *cores.begin());
    dataset_.rows.push_back(std::move(row));
  }

  void add_threads() {
    for (std::size_t thread = 0; thread < accounts_.size(); ++thread) {
      const Ticks parts = seconds_of(accounts_[thread].ticks, thread);
      Row row{.location = location_of(thread), .context = context_};
      add_parts(dataset_, row, parts, program_.blindness);
      add_cell(dataset_, row, TimeMeasure::sleep, parts[activity_sleep]);
      if (shares_asleep_[thread] > 0)
        add_cell(dataset_, row, TimeMeasure::inferred_sleep,
                 shares_asleep_[thread] * seconds(accounts_[thread].ticks[activity_computing]));
      add_cell(dataset_, row, TimeMeasure::queued,
               static_cast<double>(accounts_[thread].thread->queued_ns) / 1e9);
      dataset_.rows.push_back(std::move(row));
    }
  }

  void add_timeline() {
    Glance last{accounts_.front().elapsed};
    for (const Account& account : accounts_) last.threads[account.thread] = account.ticks;
    std::vector<Glance> glances = program_.glances;
    std::erase_if(glances, [&](const Glance& glance) {
      return seconds(last.elapsed - glance.elapsed) < 1e-3 || seconds(glance.elapsed) < 1e-3;
    });
    glances.push_back(last);
    // From the end, since a glance may have taken for computing what proved to be a wait.
    std::vector<Ticks> bins(glances.size());
    Ticks later = sum_at(last);
    for (std::size_t index = glances.size(); index-- > 0;) {
      const Glance before = index > 0 ? glances[index - 1] : Glance();
      const Ticks earlier = sum_at(before);
      const double width =
          seconds(glances[index].elapsed - before.elapsed) * static_cast<double>(accounts_.size());
      Ticks& bin = bins[index];
      for (std::size_t activity = 0; activity < activity_count; ++activity)
        bin[activity] = activity == activity_idle ? 0 : std::max(later[activity] - earlier[activity], 0.0);
      const double busy = std::accumulate(bin.begin(), bin.end(), 0.0);
      for (std::size_t activity = 0; activity < activity_count; ++activity)
        later[activity] -= bin[activity] *= busy > width ? width / busy : 1;
      bin[activity_idle] = std::max(width - busy, 0.0);
    }
    for (const Glance& glance : glances) {
      Row row{.location = dataset_.locations.id_of({.process = this_process(dataset_)}),
              .context = context_,
              .end = std::max<std::int64_t>(std::llround(seconds(glance.elapsed) * 1e6), 1)};
      add_parts(dataset_, row, bins[static_cast<std::size_t>(&glance - glances.data())], program_.blindness);
      dataset_.rows.push_back(std::move(row));
    }
  }

  void add_regions() {
    // A path is entered after the one around it, so it comes later.
    std::map<std::uint32_t, Id> contexts{{0, root_context}};
    std::map<std::pair<Id, Id>, std::size_t> rows_at;  // by context and location
    const char* const memory = reinterpret_cast<const char*>(&ledger_.program());
    for (const ledger_name* const name : ledger_.entries<ledger_name>(ledger_.program().buckets, kind_path)) {
      const auto path = static_cast<std::uint32_t>(reinterpret_cast<const char*>(name) - memory);
      const Id outer = contexts[name->parent];
      const Id context = contexts[path] =
          dataset_.context_of(outer, {Frame::Kind::region, as_utf8(ledger_.name_at(path))});
      for (std::size_t thread = 0; thread < accounts_.size(); ++thread) {
        const Account account = ledger_.account_of(*accounts_[thread].thread, path, program_.ended);
        if (account.elapsed <= 0) continue;
        Row row = counts_.row_of(dataset_, location_of(thread), context, {account});
        row.add(Role::calls, account.calls);
        row.add(Role::seconds, seconds(account.elapsed));
        row.add(Role::own_seconds, seconds(account.elapsed));
        if (const auto around = rows_at.find({outer, row.location}); around != rows_at.end()) {
          double& own = dataset_.rows[around->second].cells.back().number;
          own = std::max(own - seconds(account.elapsed), 0.0);
        }
        Row time{.location = row.location, .context = dataset_.context_of(context, {Frame::Kind::time})};
        add_parts(dataset_, time, seconds_of(account.ticks, thread), program_.blindness);
        rows_at[{context, row.location}] = dataset_.rows.size();
        dataset_.rows.push_back(std::move(row));
        dataset_.rows.push_back(std::move(time));
      }
    }
  }

 private:
  double seconds(double ticks) const { return ticks / program_.ticks_per_second; }

  // A thread can block in ways that no call shows, such as on a mutex. What the kernel says of it bounds
  // that.
  void take_if_it_works(Account account) {
    const ledger_thread& thread = *account.thread;
    const double computing = seconds(account.ticks[activity_computing]);
    const double awake = static_cast<double>(thread.cpu_ns + thread.queued_ns) / 1e9;
    const bool is_in_team = thread.position >= 0;
    const double work = static_cast<double>(thread.cpu_ns) / 1e9 + seconds(account.ticks[activity_mpi]);
    if (!is_in_team && work < least_share_of_a_thread * seconds(account.elapsed)) return;
    const double asleep = thread.has_schedule != 0 && computing > awake + 0.02 ? 1 - awake / computing : 0;
    shares_asleep_.push_back(asleep >= least_unseen_sleep || !is_in_team ? asleep : 0);
    accounts_.push_back(std::move(account));
  }

  Ticks seconds_of(Ticks ticks, std::size_t thread) const {
    ticks[activity_sleep] += shares_asleep_[thread] * ticks[activity_computing];
    ticks[activity_computing] *= 1 - shares_asleep_[thread];
    for (double& part : ticks) part = seconds(part);
    return ticks;
  }

  Ticks sum_at(const Glance& glance) const {
    Ticks sum{};
    for (std::size_t thread = 0; thread < accounts_.size(); ++thread) {
      const auto found = glance.threads.find(accounts_[thread].thread);
      if (found != glance.threads.end())
        std::ranges::transform(sum, seconds_of(found->second, thread), sum.begin(), std::plus());
    }
    return sum;
  }

  Id location_of(std::size_t thread) {
    return dataset_.locations.id_of({this_process(dataset_), Location::Kind::thread, static_cast<int>(thread),
                                     accounts_[thread].thread->position < 0 ? other_thread_name : ""});
  }

  const ProfiledProgram& program_;
  const LedgerView& ledger_;
  const ThreadCounts& counts_;
  Dataset& dataset_;
  const Id context_;
  std::vector<Account> accounts_;  // in the time that is profiled
  std::vector<double> shares_asleep_;
};

}  // namespace

Id time_context(Dataset& dataset) {
  constexpr std::array launchers{
      std::pair("JSM_NAMESPACE_RANK", "jsrun"), std::pair("OMPI_COMM_WORLD_RANK", "mpirun"),
      std::pair("MPI_LOCALRANKID", "mpiexec"),  std::pair("PALS_RANKID", "mpiexec"),
      std::pair("FLUX_TASK_RANK", "flux run"),  std::pair("SLURM_STEP_ID", "srun")};
  const auto found =
      std::ranges::find_if(launchers, [](const auto& each) { return !text_setting(each.first).empty(); });
  const char* const name = !dataset.processes.back().rank ? ""
                           : found == launchers.end()     ? "mpiexec"
                                                          : found->second;
  return dataset.context_of(root_context, {Frame::Kind::time, name, *name == 0 ? "" : launcher_as_typed()});
}

void add_thread_rows(const ProfiledProgram& program, const ThreadCounts& counts, const Machine& machine,
                     Dataset& dataset) {
  ThreadRows rows(program, counts, dataset);
  rows.add_whole_run(machine);
  rows.add_threads();
  rows.add_timeline();
  rows.add_regions();
}

void add_blind_rows(const std::string& why, const StatJob& job, Dataset& dataset) {
  const Id process = dataset.locations.id_of({.process = this_process(dataset)});
  dataset.rows.push_back(
      dataset.row_of(process, root_context, job.measures,
                     Values(job.measures.size(), missing_value(Reason::unavailable, why))));
  Row whole{.location = process, .context = time_context(dataset)};
  add_cell(dataset, whole, TimeMeasure::profiled, dataset.processes.back().seconds);
  Row thread{.location = dataset.locations.id_of({this_process(dataset), Location::Kind::thread}),
             .context = whole.context};
  add_parts(dataset, thread, {}, {.all = why});
  dataset.rows.insert(dataset.rows.end(), {whole, thread});
}

}  // namespace countwise
