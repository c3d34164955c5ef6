#include "store/ranks.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"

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

// Each word of a process's "cmdline" or "environ", between two zero bytes.
std::string words_of_process(std::uint64_t process, const char* file) {
  return '\0' + read_system_file(formatted("/proc/{}/{}", process, file)).value_or("") + '\0';
}

// This process and its ancestors, as far as /proc shows them.
std::vector<std::uint64_t> ancestry() {
  constexpr std::size_t most = 32;
  std::vector<std::uint64_t> processes;
  for (std::uint64_t process = getpid(); process > 1 && processes.size() < most;) {
    processes.push_back(process);
    const std::string stat = read_system_file(formatted("/proc/{}/stat", process)).value_or("");
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    process = fields.size() > 2 ? parse_unsigned(fields[2]).value_or(0) : 0;
  }
  return processes;
}

// The processes from this one up to the task that Slurm started, and then Slurm's daemon. None if Slurm did
// not start an ancestor.
std::vector<std::uint64_t> ancestry_in_slurm() {
  const std::optional<std::uint64_t> task = parse_unsigned(text_setting("SLURM_TASK_PID"));
  std::vector<std::uint64_t> processes = task ? ancestry() : std::vector<std::uint64_t>();
  const auto found = std::ranges::find(processes, task.value_or(0));
  processes.resize(processes.end() - found < 2 ? 0 : static_cast<std::size_t>(found - processes.begin()) + 2);
  return processes;
}

// Hydra names no job, but its proxies on all hosts are given the address at which mpiexec listens. It is ""
// with no proxy, and "unknown" if that has none.
std::string hydra_address(const std::vector<std::uint64_t>& processes) {
  for (const std::uint64_t process : processes) {
    const std::string line = words_of_process(process, "cmdline");
    const std::vector<std::string_view> words = split(line, '\0');
    if (!words[1].ends_with("pmi_proxy")) continue;
    const auto option = std::ranges::find(words, "--control-port");
    return option == words.end() ? "unknown" : std::string(option[1]);
  }
  return {};
}

bool is_set_by_hydra(const Variable& rank) {
  return rank.name == "PMI_ID" || (rank.name == "PMI_RANK" && first_set("MPI_LOCALRANKID"));
}

// Whether Slurm started this process with no launcher in between, so that the row's variables are Slurm's
// copies of its own, or are left from the job in which sbatch was called.
bool is_left_to_slurm(const TableRow& row, const Variable& rank) {
  if (rank.name == "COUNTWISE_RANK" || rank.name == "SLURM_PROCID" || !first_set("SLURM_PROCID"))
    return false;
  const std::vector<std::uint64_t> processes = ancestry_in_slurm();
  const std::string given = processes.empty() ? "" : words_of_process(processes.end()[-2], "environ");
  if (given.find("SLURM_PROCID=") == std::string::npos) {
    const std::string space = text_setting("PMIX_NAMESPACE");
    return rank.name == "PMI_RANK"
               ? !is_set_by_hydra(rank)
               : rank.name == "PMIX_RANK" && (space.empty() || space.starts_with("slurm."));
  }
  if (is_set_by_hydra(rank) && !hydra_address(processes).empty()) return false;
  const std::string names =
      formatted("{} {} {}", row.fields[rank_field], row.fields[size_field], row.fields[job_field]);
  return std::ranges::all_of(split(names, ' '), [&](std::string_view name) {
    const std::optional<Variable> own = name.starts_with("COUNTWISE_") ? std::nullopt : first_set(name);
    return !own || given.find('\0' + own->name + '=' + own->text + '\0') != std::string::npos;
  });
}

// Slurm calls a batch script or a user's shell rank 0, though it has started no job yet.
bool is_script_or_shell(const Rank& rank) {
  if (rank.number != 0) return false;
  if (rank.size == 1 || (text_setting("ENVIRONMENT") == "BATCH" && !first_set("SLURM_STEP_ID"))) return true;
  const std::vector<std::uint64_t> processes = ancestry_in_slurm();
  if (processes.empty()) return false;
  // A script may have inherited a step's variables. Its daemon is called "slurmstepd: [12.batch]".
  if (words_of_process(processes.back(), "cmdline").find(".batch]") != std::string::npos ||
      words_of_process(processes.end()[-2], "cmdline").find("/slurm_script") != std::string::npos)
    return true;
  return processes.size() > 2 && first_set("SLURM_PTY_PORT") &&
         std::unique_ptr<std::FILE, FileCloser>(std::fopen("/dev/tty", "r"));
}

// A hash, because one of the variables is a key that does not belong in a file.
std::string job_named_by(std::string_view names, const Variable& rank) {
  if (std::string given = text_setting("COUNTWISE_JOB"); given.starts_with(launched_job_prefix)) return given;
  std::string identity;
  for (const std::string_view name : split(names, ' ')) {
    if (const std::optional<Variable> variable = first_set(name)) identity += variable->text + '\n';
  }
  if (const std::string address = is_set_by_hydra(rank) ? hydra_address(ancestry()) : "";
      address != "unknown")
    identity += address;
  if (identity.empty()) return {};
  return formatted("{:016x}", hash_of(identity));
}

}  // namespace

std::optional<Rank> rank_from_environment() {
  for (const TableRow& row : table_rows(builtin_table("launchers.tsv"))) {
    const std::optional<Variable> number = first_set(row.fields[rank_field]);
    if (!number || is_left_to_slurm(row, *number)) continue;
    Rank rank;
    rank.number = number_in(*number);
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
    if (number->name == "SLURM_PROCID" && is_script_or_shell(rank)) return std::nullopt;
    rank.job = job_named_by(row.fields[job_field], *number);
    return rank;
  }
  return std::nullopt;
}

std::string array_task_name() {
  const std::optional<Variable> task = first_set("SLURM_ARRAY_TASK_ID PBS_ARRAY_INDEX PBS_ARRAYID");
  return task && parse_unsigned(task->text) ? "task-" + task->text : "";
}

}  // namespace countwise
