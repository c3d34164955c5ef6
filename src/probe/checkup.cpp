#include "probe/checkup.hpp"

#include <algorithm>
#include <set>

#include "backend/host_backend.hpp"
#include "catalog/catalog.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "probe/doctor_file.hpp"
#include "probe/memory_room.hpp"
#include "probe/memory_sampling.hpp"
#include "probe/privacy.hpp"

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
          workloads_for(caches_of(machine, cpu->number), memory_room(machine));
      std::ranges::move(observe_workloads(session, pmu, workloads, progress), std::back_inserter(all));
    });
  }
  return all;
}

}  // namespace

// The built-in definitions are judged, whatever the user's files or an earlier verdict say.
Checkup judged(Checkup checkup) {
  checkup.meanings = judge_meanings(Library(checkup.machine, {}), checkup.machine, checkup.observations);
  std::ranges::copy(checkup.meanings.findings, std::back_inserter(checkup.findings));
  std::ranges::move(judge_papi_trials(checkup.papi_trials), std::back_inserter(checkup.findings));
  return checkup;
}

std::size_t Checkup::count_of(Verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(findings, verdict, &CheckResult::verdict));
}

std::string Checkup::summary() const {
  std::string text = formatted("{} ok, {} partly checked, {}, {} failed, {} skipped.", count_of(Verdict::ok),
                               count_of(Verdict::partial), counted(count_of(Verdict::warning), "warning"),
                               count_of(Verdict::failed), count_of(Verdict::skipped));
  const auto is_judged = [](const CheckResult& each) {
    return each.check == "meaning" && each.verdict != Verdict::skipped;
  };
  if (std::ranges::none_of(findings, is_judged)) return text + " No preset or metric was checked.";
  std::set<std::string> events;
  for (const BlindSpot& spot : meanings.blind_spots) {
    events.insert(spot.event);
    if (!spot.other.empty()) events.insert(spot.other);
  }
  return events.empty()
             ? text
             : formatted("{} A fault in {} could have passed.", text, counted(events.size(), "event"));
}

Checkup check_host(bool tries_papi, const CheckupProgress& progress) {
  Checkup checkup{.machine = counted_machine()};
  checkup.findings = examine(*host_backend(checkup.machine), checkup.machine, host_instruments());
  const bool counts = std::ranges::count(checkup.findings, "known-count", &CheckResult::check) > 0;
  if (counts && host_capabilities().follows_threads) {
    checkup.observations = observe_host(Session(SessionOptions()), [&](std::size_t done, std::size_t all) {
      progress("workload", done, all);
    });
  } else if (counts) {
    checkup.findings.push_back({.check = "meaning",
                                .subject = {},
                                .verdict = Verdict::skipped,
                                .seen = "A whole core's counts are too rough to check a meaning.",
                                .expected = {},
                                .remedy = {}});
  }
  std::ranges::move(check_memory_sampling(checkup.machine), std::back_inserter(checkup.findings));
  if (tries_papi)
    checkup.papi_trials =
        run_papi_trials([&](std::size_t done, std::size_t all) { progress("PAPI trial", done, all); });
  const std::vector<std::string> names = private_names();
  for (CheckResult& finding : checkup.findings) {
    for (std::string* const text : {&finding.seen, &finding.expected, &finding.remedy})
      *text = without_names(*text, names);
  }
  for (PapiTrial& trial : checkup.papi_trials) trial.error = without_names(trial.error, names);
  return judged(std::move(checkup));
}

Checkup replay_checkup(const std::string& path) {
  // Or a report from another vendor's CPU would lose the presets that use its events' names.
  enable_libpfm_for_other_machines();
  return judged(load_checkup(path));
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
