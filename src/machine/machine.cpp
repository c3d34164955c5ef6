#include "machine/machine.hpp"

#include "core/files.hpp"
#include "core/format.hpp"
#include "machine/sysfs.hpp"
#include "machine/topology.hpp"

namespace countwise {
namespace {

bool has_sysfs(const Machine& machine) {
  return machine.is_host && machine.has_linux;
}

}  // namespace

const Pmu* find_core_pmu(const Machine& machine, std::string_view name) {
  for (const Pmu& pmu : machine.core_pmus) {
    if (pmu.name == name) return &pmu;
  }
  return nullptr;
}

std::optional<Pmu> find_pmu(const Machine& machine, std::string_view name) {
  if (const Pmu* const pmu = find_core_pmu(machine, name)) return *pmu;
  if (has_sysfs(machine)) return read_pmu(std::string(name));
  for (const Pmu& pmu : machine.other_pmus) {
    if (pmu.name == name) return pmu;
  }
  return std::nullopt;
}

std::vector<Pmu> all_pmus(const Machine& machine) {
  std::vector<Pmu> pmus = machine.core_pmus;
  pmus.insert(pmus.end(), machine.other_pmus.begin(), machine.other_pmus.end());
  if (!has_sysfs(machine)) return pmus;
  for (const std::string& name : list_folder(pmu_folder)) {
    if (find_core_pmu(machine, name) != nullptr) continue;
    if (std::optional<Pmu> pmu = read_pmu(name)) pmus.push_back(std::move(*pmu));
  }
  return pmus;
}

PmuFiles files_of(const Machine& machine, const std::string& pmu) {
  if (has_sysfs(machine)) return read_pmu_files(pmu);
  const auto found = machine.pmu_files.find(pmu);
  return found == machine.pmu_files.end() ? PmuFiles() : found->second;
}

MachineSize size_of(const Machine& machine) {
  return machine.is_host ? count_topology(machine) : machine.size;
}

std::vector<std::string> machine_notes(const Machine& machine) {
  std::vector<std::string> notes;
  if (machine.core_pmus.empty()) {
    notes.push_back(
        formatted("There are no hardware counters on {}, as is usual in a virtual machine.", machine.name));
  }
  for (const Pmu& pmu : machine.core_pmus) {
    if (!pmu.model.empty()) continue;
    notes.push_back(
        formatted("The CPU model is unknown ({} on the PMU {}), so what fits together is learned by "
                  "trial when counting starts.",
                  pmu.cpu_id, pmu.name));
  }
  return notes;
}

}  // namespace countwise
