#include "store/this_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>

#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "count/placement.hpp"
#include "machine/cpu_list.hpp"
#include "machine/cpu_model.hpp"

namespace countwise {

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
