#include "store/this_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"
#include "count/placement.hpp"
#include "machine/cpu_list.hpp"
#include "machine/cpu_model.hpp"

namespace countwise {
namespace {

enum Field { launcher_field, rank_field, size_field, local_size_field, job_field, local_rank_field };

struct Variable {
  std::string name;
  std::string text;
};

// The first of a field's variables that is set.
std::optional<Variable> first_set(std::string_view names) {
  for (const std::string_view name : split(names, ' ')) {
    Variable variable{std::string(name), {}};
    variable.text = trimmed(text_setting(variable.name.c_str()));
    if (!variable.text.empty()) return variable;
  }
  return std::nullopt;
}

int number_in(const Variable& variable) {
  const std::optional<std::uint64_t> number = parse_unsigned(variable.text);
  if (number && *number <= max_ranks) return static_cast<int>(*number);
  throw Error(
      Cause::bad_request,
      formatted("{} is \"{}\", which is no number from 0 to {}.", variable.name, variable.text, max_ranks),
      "Unset it, or start the command with your MPI launcher.");
}

// Slurm writes "32(x3),16", of which the first number is the same for every rank.
int leading_number(const std::string& text) {
  const std::uint64_t number = parse_unsigned(text.substr(0, text.find_first_of("(,"))).value_or(0);
  return number <= max_ranks ? static_cast<int>(number) : 0;
}

// A hash, because one of the variables is a key that does not belong in a file.
std::string job_named_by(std::string_view names) {
  std::string identity;
  for (const std::string_view name : split(names, ' ')) {
    if (const std::optional<Variable> variable = first_set(name)) identity += variable->text + '\n';
  }
  if (identity.empty()) return {};
  return formatted("{:016x}", hash_of(identity));
}

// Slurm calls a batch script rank 0 of the job, though srun has started nothing yet.
bool is_batch_script(const Variable& rank) {
  return rank.name == "SLURM_PROCID" && text_setting("ENVIRONMENT") == "BATCH" &&
         text_setting("SLURM_STEP_ID").empty();
}

}  // namespace

std::optional<Rank> rank_from_environment() {
  for (const TableRow& row : table_rows(builtin_table("launchers.tsv"))) {
    const std::optional<Variable> number = first_set(row.fields[rank_field]);
    if (!number || is_batch_script(*number)) continue;
    Rank rank;
    rank.number = number_in(*number);
    rank.job = job_named_by(row.fields[job_field]);
    if (const auto local = first_set(row.fields[local_size_field]))
      rank.local_size = leading_number(local->text);
    if (const auto local = first_set(row.fields[local_rank_field]))
      rank.local_number = leading_number(local->text);
    const std::optional<Variable> size = first_set(row.fields[size_field]);
    if (size) rank.size = number_in(*size);
    if (size && rank.number >= rank.size) {
      throw Error(Cause::bad_request,
                  formatted("{} is {}, but {} is only {}.", number->name, rank.number, size->name, rank.size),
                  "Unset them, or start the command with your MPI launcher.");
    }
    return rank;
  }
  return std::nullopt;
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void renew_identity(Process& process) {
  // The clock may be too coarse to tell two runs apart.
  static std::atomic<int> earlier = 0;
  process.started = seconds_since_1970();
  process.id = process.run = formatted(
      "{:016x}", hash_of(formatted("{} {} {} {}", process.host, getpid(), process.started, earlier++)));
}

Process begin_process(ResultKind kind) {
  Process process{
      .kind = kind,
      .host = read_system_file("/proc/sys/kernel/hostname").value_or(text_setting("COMPUTERNAME")),
      .rank = rank_from_environment()};
  process.omp_threads = leading_number(text_setting("OMP_NUM_THREADS"));
  renew_identity(process);
  return process;
}

Platform platform_of(const Machine& machine) {
  std::vector<std::string> models;
  for (const Pmu& core : machine.core_pmus) {
    if (!core.model.empty()) models.push_back(core.model);
  }
  const MachineSize size = size_of(machine);
  const auto release = read_system_file("/proc/sys/kernel/osrelease");
  return {.cpu = machine.core_pmus.empty() ? cpu_model(machine.architecture, machine.cpu_id, "cpu")
                                           : joined(models, "+"),
          .cpu_id = machine.cpu_id,
          .kernel = machine.has_linux ? "Linux " + release.value_or("") : "Windows",
          .version = PACKAGE_VERSION,
          .packages = size.packages,
          .cores = size.cores,
          .cpus = size.cpus,
          .allowed_cpus = static_cast<int>(std::ranges::count(cpus_of(machine), true, &Cpu::allowed))};
}

void describe_events(const Catalog& catalog, std::vector<ValueDefinition>& definitions) {
  for (ValueDefinition& definition : definitions) {
    if (definition.description.empty() && definition.is_count)
      definition.description = catalog.description_of(definition.name);
  }
}

Worker worker_of(const Rank& rank, const Machine& machine) {
  Worker worker{static_cast<std::size_t>(rank.number), static_cast<std::size_t>(rank.size),
                static_cast<std::size_t>(rank.local_size), 1};
  for (const auto& [cpu, place] : places_of_cpus(machine)) worker.places = std::max(worker.places, place + 1);
  return worker;
}

void locate_rank(Rank& rank, const Machine& machine) {
  std::vector<int> binding;
  std::set<int> packages;
  for (const Cpu& cpu : cpus_of(machine)) {
    if (!cpu.allowed) continue;
    binding.push_back(cpu.number);
    packages.insert(cpu.package);
  }
  rank.cpus = cpu_list_text(binding);
  if (packages.size() == 1) rank.package = *packages.begin();
}

}  // namespace countwise
