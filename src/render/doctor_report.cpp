// What the doctor and the ceilings found.
#include <array>
#include <set>

#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "probe/doctor_file.hpp"
#include "render/forms.hpp"

namespace countwise {
namespace {

std::string unchecked_text(const std::vector<BlindSpot>& spots, const Screen& screen) {
  constexpr std::array leads{"Nothing showed whether these events count",
                             "A double count of these would have passed", "These could have been swapped"};
  std::array<std::vector<std::string>, leads.size()> names;
  for (const BlindSpot& spot : spots)
    names.at(static_cast<std::size_t>(spot.fault))
        .push_back(spot.other.empty() ? spot.event : spot.event + " with " + spot.other);
  std::string text;
  for (std::size_t fault = 0; fault < leads.size(); ++fault) {
    if (!names[fault].empty())
      text +=
          '\n' + paragraph(formatted("Unchecked. {}: {}.", leads[fault], listed(names[fault])), screen, 0);
  }
  return text;
}

std::string doctor_text(const Checkup& checkup, const Screen& screen) {
  constexpr std::array styles{Style::good, Style::warning, Style::bad, Style::faint, Style::faint};
  constexpr std::size_t indent = 9;
  std::set<std::string> remedies;
  std::string text;
  for (const CheckResult& finding : checkup.findings) {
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
  return text + unchecked_text(checkup.meanings.blind_spots, screen) + '\n' + checkup.summary() + '\n';
}

Table doctor_table(const std::vector<CheckResult>& findings) {
  Table table{{{"check"}, {"subject"}, {"verdict"}, {"seen"}, {"expected"}, {"remedy"}}, {}};
  for (const CheckResult& finding : findings) {
    table.rows.push_back({finding.check, finding.subject, std::string(name_of(finding.verdict)), finding.seen,
                          finding.expected, finding.remedy});
  }
  return table;
}

Table ceilings_table(const Ceilings& ceilings, bool is_for_people) {
  Table table{{{"name"}, {"one_core", Content::number}, {"all_cores", Content::number}, {"unit"}, {"kernel"}},
              {}};
  if (is_for_people)
    table.columns = {{"Ceiling"},
                     {"One core", Content::number},
                     {"All " + counted(ceilings.cores, "core"), Content::number},
                     {"Unit"},
                     {"Kernel"}};
  const auto text_of = [&](double rate) {
    return is_for_people ? number_text(rate, false) : formatted("{}", rate);
  };
  for (const Ceiling& each : ceilings.ceilings)
    table.rows.push_back(
        {each.name, text_of(each.one_core), text_of(each.all_cores), each.unit, each.kernel});
  return table;
}

}  // namespace

Forms forms_of(const Checkup& checkup) {
  return {.text = [&](const Screen& screen) { return doctor_text(checkup, screen); },
          .json = [&] { return doctor_json(checkup); },
          .csv = [&] { return doctor_table(checkup.findings); },
          .notes = {}};
}

Forms forms_of(const Ceilings& ceilings) {
  const auto text = [&](const Screen& screen) {
    std::string lines = table_text(ceilings_table(ceilings, true), screen);
    for (const std::string& note : notes_on(ceilings)) lines += '\n' + note + '\n';
    return lines;
  };
  return {.text = text,
          .json = [&] { return ceilings_json(ceilings); },
          .csv = [&] { return ceilings_table(ceilings, false); },
          .notes = notes_on(ceilings)};
}

}  // namespace countwise
