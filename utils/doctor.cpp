#include "diagnose/doctor.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "backend/host_backend.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "diagnose/doctor_file.hpp"
#include "machine/saved.hpp"
#include "output_options.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

using Findings = std::vector<Finding>;

std::size_t count_of(Verdict verdict, const Findings& findings) {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& each) { return each.verdict == verdict; });
}

std::string summary(const Findings& findings) {
  return formatted("{} ok, {}, {} failed, {} skipped.", count_of(Verdict::ok, findings),
                   counted(count_of(Verdict::warning, findings), "warning"),
                   count_of(Verdict::failed, findings), count_of(Verdict::skipped, findings));
}

std::string doctor_text(const Findings& findings, const Screen& screen) {
  constexpr std::array styles{Style::good, Style::warning, Style::bad, Style::faint};
  constexpr std::size_t indent = 9;
  std::set<std::string> remedies;
  std::string text;
  for (const Finding& finding : findings) {
    const std::string_view verdict = name_of(finding.verdict);
    const std::string title =
        finding.check + (finding.subject.empty() ? "" : formatted(" ({})", finding.subject));
    std::string lines = paragraph(formatted("{}: {}", title, finding.seen), screen, indent);
    text += lines.replace(0, verdict.size(),
                          styled(verdict, styles.at(static_cast<std::size_t>(finding.verdict)), screen));
    // A meaning's line has what was expected, and there may be dozens with one remedy.
    if (finding.check == "meaning" && !remedies.insert(finding.remedy).second) continue;
    if (finding.check != "meaning" &&
        (finding.verdict == Verdict::failed || finding.verdict == Verdict::warning)) {
      text += paragraph("Expected: " + finding.expected, screen, indent);
    }
    if (!finding.remedy.empty()) text += paragraph("Remedy: " + finding.remedy, screen, indent);
  }
  return text + '\n' + summary(findings) + '\n';
}

// On one allowed CPU of each kind.
std::vector<Observation> observe_host(const Session& session) {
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
      std::ranges::move(observe_workloads(session, pmu, workloads,
                                          [](std::size_t done, std::size_t whole) {
                                            show_progress("workload", done, whole);
                                          }),
                        std::back_inserter(all));
    });
  }
  return all;
}

void install_failures(const Machine& machine, const Meanings& meanings) {
  if (meanings.findings.empty())
    throw Error(Cause::unsupported, "No meaning was checked, so there is nothing to install.",
                "Mend what the doctor found first.");
  install_self_test(self_test_path(), machine, meanings.failures);
  print_message(formatted("{} now marks {} as suspect on this CPU model.", self_test_path(),
                          counted(meanings.failures.size(), "name")));
}

Table doctor_table(const Findings& findings) {
  Table table{{{"check"}, {"subject"}, {"verdict"}, {"seen"}, {"expected"}, {"remedy"}}, {}};
  for (const Finding& finding : findings) {
    table.rows.push_back({finding.check, finding.subject, std::string(name_of(finding.verdict)), finding.seen,
                          finding.expected, finding.remedy});
  }
  return table;
}

int run_doctor(CommandLine& line) {
  bool installs = false;
  std::string replayed;
  line.flag("--install", installs,
            "Mark the presets and metrics that fail as suspect, for every user of this CPU model");
  line.option("--replay", "FILE", replayed, "Judge the counts in another machine's file, and count nothing");
  const OutputOptions output(line);
  line.parse();
  Machine machine = replayed.empty() ? counted_machine() : load_machine(replayed);
  Findings findings;
  std::vector<Observation> observations;
  // The built-in definitions are judged, whatever the user's files or an earlier verdict say.
  if (replayed.empty()) {
    findings = examine(*host_backend(machine), machine, host_instruments());
    const bool counts = std::ranges::count(findings, "known-count", &Finding::check) > 0;
    if (counts && machine.has_linux) observations = observe_host(Session(SessionOptions()));
    if (counts && !machine.has_linux)
      findings.push_back({.check = "meaning",
                          .subject = {},
                          .verdict = Verdict::skipped,
                          .seen = "A whole core's counts are too rough to check a meaning.",
                          .expected = {},
                          .remedy = {}});
  } else {
    observations = load_observations(replayed);
  }
  const Meanings meanings = judge_meanings(Library(machine, {}), machine, observations);
  findings.insert(findings.end(), meanings.findings.begin(), meanings.findings.end());
  output.write({.text = [&](const Screen& screen) { return doctor_text(findings, screen); },
                .json = [&] { return doctor_json(findings, machine, observations); },
                .csv = [&] { return doctor_table(findings); },
                .notes = {}});
  if (!output.path.empty()) print_message(summary(findings));
  if (installs) install_failures(machine, meanings);
  return count_of(Verdict::failed, findings) > 0 ? exit_not_measured : exit_success;
}

const Subcommand doctor("doctor", "Find out why counting fails here, and whether presets mean what they say",
                        run_doctor);

}  // namespace
}  // namespace countwise
