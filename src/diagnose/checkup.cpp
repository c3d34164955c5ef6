#include "diagnose/checkup.hpp"

#include <algorithm>

#include "backend/host_backend.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "diagnose/doctor_file.hpp"
#include "machine/saved.hpp"

namespace countwise {
namespace {

// On one allowed CPU of each kind.
std::vector<Observation> observe_host(const Session& session,
                                      const std::function<void(std::size_t, std::size_t)>& progress) {
  const Machine& machine = session.machine();
  const std::vector<Cpu> cpus = cpus_of(machine);
  std::vector<Observation> all;
  for (const Pmu& pmu : machine.core_pmus) {
    const auto cpu =
        std::ranges::find_if(cpus, [&](const Cpu& each) { return each.allowed && each.pmu == pmu.name; });
    if (cpu == cpus.end()) continue;
    run_on_cpu(cpu->number, [&] {
      const std::vector<Workload> workloads =
          workloads_for(caches_of(machine, cpu->number), memory_bytes_of(machine));
      std::ranges::move(observe_workloads(session, pmu, workloads, progress), std::back_inserter(all));
    });
  }
  return all;
}

// The built-in definitions are judged, whatever the user's files or an earlier verdict say.
Checkup judged(Checkup checkup) {
  checkup.meanings = judge_meanings(Library(checkup.machine, {}), checkup.machine, checkup.observations);
  std::ranges::copy(checkup.meanings.findings, std::back_inserter(checkup.findings));
  return checkup;
}

}  // namespace

std::size_t Checkup::count_of(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(findings, verdict, &Finding::verdict));
}

std::string Checkup::summary() const {
  return formatted("{} ok, {}, {} failed, {} skipped.", count_of(Verdict::ok),
                   counted(count_of(Verdict::warning), "warning"), count_of(Verdict::failed),
                   count_of(Verdict::skipped));
}

Checkup check_host(const std::function<void(std::size_t, std::size_t)>& progress) {
  Checkup checkup{.machine = counted_machine()};
  checkup.findings = examine(*host_backend(checkup.machine), checkup.machine, host_instruments());
  const bool counts = std::ranges::count(checkup.findings, "known-count", &Finding::check) > 0;
  if (counts && host_capabilities().follows_threads) {
    checkup.observations = observe_host(Session(SessionOptions()), progress);
  } else if (counts) {
    checkup.findings.push_back({.check = "meaning",
                                .subject = {},
                                .verdict = Verdict::skipped,
                                .seen = "A whole core's counts are too rough to check a meaning.",
                                .expected = {},
                                .remedy = {}});
  }
  return judged(std::move(checkup));
}

Checkup replay_checkup(const std::string& path) {
  return judged({.machine = load_machine(path), .observations = load_observations(path)});
}

std::string install_failures(const Checkup& checkup) {
  if (checkup.meanings.findings.empty())
    throw Error(Cause::unsupported, "No meaning was checked, so there is nothing to install.",
                "Mend what the doctor found first.");
  install_self_test(self_test_path(), checkup.machine, checkup.meanings.failures);
  return formatted("{} now marks {} as suspect on this CPU model.", self_test_path(),
                   counted(checkup.meanings.failures.size(), "name"));
}

}  // namespace countwise
