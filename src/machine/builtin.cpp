// The machines that --machine knows by name.
#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_model.hpp"
#include "machine/machine.hpp"

namespace countwise {
namespace {

// Of a "machine" line in the index.
enum MachineField { model_field, key_field, name_field, id_field, threads_field, pmu_field, type_field };

constexpr int cores_of_a_kind = 8;
constexpr std::uint32_t first_other_type = 11;

std::uint32_t type_in(const TableRow& row) {
  return static_cast<std::uint32_t>(parse_unsigned(row.fields[type_field]).value_or(0));
}

std::vector<TableRow> machine_rows() {
  std::vector<TableRow> rows = table_rows(builtin_table("cpu-index"));
  std::erase_if(rows, [](const TableRow& row) { return row.fields[key_field] != "machine"; });
  std::ranges::stable_sort(rows, {}, type_in);
  return rows;
}

void add_kind_of_core(Machine& machine, const TableRow& row) {
  const CpuDescription description(row.fields[model_field]);
  machine.name = row.fields[name_field];
  machine.architecture = description.setting("architecture");
  machine.cpu_id = row.fields[id_field];
  const int threads_a_core = static_cast<int>(parse_unsigned(row.fields[threads_field]).value_or(1));
  machine.smt = machine.smt || threads_a_core > 1;

  Pmu& pmu = machine.core_pmus.emplace_back();
  pmu.name = row.fields[pmu_field];
  pmu.type = type_in(row);
  pmu.model = row.fields[model_field];
  pmu.cpu_id = machine.cpu_id;
  while (std::ssize(pmu.cpus) < cores_of_a_kind * threads_a_core) pmu.cpus.push_back(machine.size.cpus++);
  machine.size.cores += cores_of_a_kind;
  machine.pmu_files[pmu.name] = usual_files(description);
}

// The nearest file's sets come first, and replace those that it inherits for the same PMU.
void add_other_pmus(Machine& machine, std::string_view set) {
  std::map<std::string, PmuFiles> added;
  for (const TableRow& row : other_pmu_rows("examples")) {
    if (!has_word(row.fields[0], set)) continue;
    const std::vector<std::string_view> path = split(row.fields[2], '/');
    for (const std::string_view pmu : split(row.fields[1], ' ')) {
      PmuFiles& files = added[std::string(pmu)];
      (path[0] == "format" ? files.formats : files.events).emplace(path[1], row.fields[3]);
    }
  }
  for (auto& [name, files] : added) {
    if (!machine.pmu_files.emplace(name, std::move(files)).second) continue;
    Pmu pmu{.name = name, .type = first_other_type + static_cast<std::uint32_t>(machine.other_pmus.size())};
    if (name != "msr") pmu.cpus = {0};
    pmu.scope = scope_of(machine, pmu);
    machine.other_pmus.push_back(std::move(pmu));
  }
}

}  // namespace

Machine builtin_machine(std::string_view name) {
  Machine machine;
  machine.size.cpus = machine.size.cores = 0;
  for (const TableRow& row : machine_rows()) {
    if (equal_ignoring_case(row.fields[name_field], trimmed(name))) add_kind_of_core(machine, row);
  }
  if (machine.core_pmus.empty()) {
    throw Error(Cause::bad_request, formatted("There is no built-in machine called \"{}\".", name),
                formatted("The built-in machines are {}.", listed(builtin_machine_names())));
  }
  for (int cpu = 0; cpu < machine.size.cpus; ++cpu) machine.held_on_cpu[cpu] = 0;
  for (const auto& line : CpuDescription(machine.core_pmus.front().model).settings("other-pmus")) {
    for (const std::string_view set : split(line.front(), ' ')) add_other_pmus(machine, set);
  }
  return machine;
}

std::vector<std::string> builtin_machine_names() {
  std::set<std::string> names;
  for (const TableRow& row : machine_rows()) names.emplace(row.fields[name_field]);
  return {names.begin(), names.end()};
}

}  // namespace countwise
