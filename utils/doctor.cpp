#include "diagnose/doctor.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "backend/host_backend.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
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
  std::string text;
  for (const Finding& finding : findings) {
    const std::string_view verdict = name_of(finding.verdict);
    const std::string title =
        finding.check + (finding.subject.empty() ? "" : formatted(" ({})", finding.subject));
    std::string lines = paragraph(formatted("{}: {}", title, finding.seen), screen, indent);
    text += lines.replace(0, verdict.size(),
                          styled(verdict, styles.at(static_cast<std::size_t>(finding.verdict)), screen));
    if (finding.verdict == Verdict::failed || finding.verdict == Verdict::warning) {
      text += paragraph("Expected: " + finding.expected, screen, indent);
    }
    if (!finding.remedy.empty()) text += paragraph("Remedy: " + finding.remedy, screen, indent);
  }
  return text + '\n' + summary(findings) + '\n';
}

std::string doctor_json(const Findings& findings, const Machine& machine) {
  Json checks = Json::array();
  for (const Finding& finding : findings) {
    checks.push_back(Json{{"check", finding.check},
                          {"subject", finding.subject},
                          {"verdict", name_of(finding.verdict)},
                          {"seen", finding.seen},
                          {"expected", finding.expected},
                          {"remedy", finding.remedy}});
  }
  return json_text({{"format", 1},
                    {"version", PACKAGE_VERSION},
                    {"checks", std::move(checks)},
                    {"machine", Json::parse(saved_machine_text(machine))}});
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
  const OutputOptions output(line);
  line.parse();

  Machine machine = counted_machine();
  const Findings findings = examine(*host_backend(machine), machine, host_instruments());
  output.write({[&](const Screen& screen) { return doctor_text(findings, screen); },
                [&] { return doctor_json(findings, machine); },
                [&] { return doctor_table(findings); },
                {}});
  if (!output.path.empty()) print_message(summary(findings));
  return count_of(Verdict::failed, findings) > 0 ? exit_not_measured : exit_success;
}

const Subcommand doctor("doctor", "Find out why counting fails here, and check the counts of a known loop",
                        run_doctor);

}  // namespace
}  // namespace countwise
