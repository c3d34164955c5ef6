#include "render/comparison_report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/comparison_words.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "render/breakdown_report.hpp"
#include "render/markdown.hpp"
#include "render/page.hpp"
#include "render/section.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// Of a profile's functions or paths in the text. Every real change is shown besides.
constexpr std::size_t most_unchanged_rows = 10;
constexpr std::size_t most_unchanged_regions = 4;
constexpr BreakdownTitles change_titles{"Before", "After", "Difference"};

struct ChangeWords {
  const char* code;
  Style style;
};

const ChangeWords& words_for(const Change& change) {
  static constexpr std::array<ChangeWords, 7> verdicts{{{"noise", Style::faint},
                                                        {"better", Style::good},
                                                        {"worse", Style::bad},
                                                        {"changed", Style::warning},
                                                        {"not-measured", Style::warning},
                                                        {"one-side-only", Style::warning},
                                                        {"no-verdict", Style::warning}}};
  return verdicts.at(static_cast<std::size_t>(change.judgement));
}

bool is_real(const Change& change) {
  return change.is_real();
}

struct ChangeGroup {
  ChangeScope scope;
  std::vector<const Change*> changes{};
};

// By scope. Functions and paths have no order of their own, so the real changes lead, the largest first.
std::vector<ChangeGroup> change_groups(const Comparison& comparison) {
  std::vector<ChangeGroup> groups;
  std::map<ChangeScope, std::size_t> positions;
  for (const Change& change : comparison.changes) {
    const auto [entry, is_new] = positions.try_emplace(change.scope, groups.size());
    if (is_new) groups.push_back({.scope = change.scope});
    groups[entry->second].changes.push_back(&change);
  }
  for (ChangeGroup& group : groups) {
    if (!group.scope.is_sampled()) continue;
    std::ranges::stable_sort(group.changes, std::greater(), [](const Change* change) {
      return std::pair(is_real(*change), std::abs(change->difference()));
    });
  }
  return groups;
}

std::string group_title(const ChangeGroup& group) {
  constexpr std::array leads{"Whole run", "Region ", "Functions of ", "Paths of ", "Objects by "};
  return leads.at(static_cast<std::size_t>(group.scope.kind)) + group.scope.name;
}

std::string side_amount_text(const Change& change, const std::optional<double>& amount) {
  return amount ? amount_text(change.definition, *amount) : "-";
}

std::string difference_text(const Change& change) {
  return change.has_verdict() ? signed_text(change, change.difference()) : "-";
}

std::string interval_of(const Change& change) {
  return change.has_verdict() ? "+-" + relative_text(change, change.error) : "";
}

std::vector<std::string> comparison_findings(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<std::string> texts;
  for (Finding& finding : findings_of(comparison, gate)) texts.push_back(std::move(finding.text));
  return texts;
}

std::string side_text(const char* label, const Study& side) {
  return formatted(
      "{} {}, {}{} of {}{}", label, side.path, counted(side.timed_runs().size(), "run"),
      side.ranks() > 1 ? formatted(" in {} ranks", side.ranks()) : "", side.first_job().facts.subject,
      side.first_job().facts.platform.cpu.empty() ? "" : " on " + side.first_job().facts.platform.cpu);
}

std::string verdict_text(const Change& change) {
  std::string text(verdict_words(change.judgement));
  if (change.is_estimated()) text += ", estimated";
  if (!change.reason.empty()) text += ": " + change.reason;
  return change.note.empty() ? text : formatted("{} ({})", text, change.note);
}

// A path can be of any length, so a profile's names come last.
Table group_table(const ChangeGroup& group) {
  Table table{{{"Before", Content::number},
               {"After", Content::number},
               {"Unit"},
               {"Change", Content::number},
               {"Interval", Content::number},
               {"Verdict", group.scope.is_sampled() ? Content::words : Content::prose}},
              {}};
  table.columns.insert(group.scope.is_sampled() ? table.columns.end() : table.columns.begin(), {"Name"});
  std::size_t unchanged = 0;
  for (const Change* const change : group.changes) {
    if (group.scope.is_sampled() && !is_real(*change) && change->note.empty() &&
        ++unchanged > most_unchanged_rows)
      continue;
    const Style style = words_for(*change).style;
    std::vector<TableCell> row{side_amount_text(*change, change->before),
                               side_amount_text(*change, change->after),
                               change->definition.unit,
                               TableCell(difference_text(*change), style),
                               TableCell(interval_of(*change), Style::faint),
                               TableCell(verdict_text(*change), style)};
    row.emplace(group.scope.is_sampled() ? row.end() : row.begin(), change->definition.name);
    table.rows.push_back(std::move(row));
  }
  if (unchanged > most_unchanged_rows)
    table.rows.emplace_back(table.columns.size()).back() = {
        formatted("({} more within noise: see --csv)", unchanged - most_unchanged_rows), Style::faint};
  return table;
}

using TitledTables = std::vector<std::pair<std::string, Table>>;

TitledTables breakdown_tables(const Comparison& comparison) {
  TitledTables tables;
  for (const Breakdown& breakdown : comparison.breakdowns)
    tables.emplace_back(formatted("The time by {}", noun_of(breakdown.kind)),
                        breakdown_table(breakdown, change_titles));
  return tables;
}

// The whole run's comes first. The last has no rows if it only says what is left out.
TitledTables value_tables(const Comparison& comparison) {
  TitledTables tables;
  std::size_t unchanged = 0;
  const auto is_noise = [](const Change* change) { return change->judgement == Judgement::noise; };
  for (const ChangeGroup& group : change_groups(comparison)) {
    const bool is_unchanged =
        group.scope.kind == ChangeScope::Kind::region && std::ranges::all_of(group.changes, is_noise);
    if (!is_unchanged || ++unchanged <= most_unchanged_regions)
      tables.emplace_back(group_title(group), group_table(group));
  }
  if (unchanged > most_unchanged_regions) {
    tables.emplace_back(
        formatted("({} within noise: see --csv)", counted(unchanged - most_unchanged_regions, "more region")),
        Table());
  }
  return tables;
}

std::string comparison_text(const Comparison& comparison, const std::optional<Gate>& gate,
                            const Screen& screen) {
  std::string text;
  for (const std::string& line : comparison_findings(comparison, gate)) text += line_text(line, screen);
  text += '\n' + printable(side_text("Before:", comparison.before)) + '\n' +
          printable(side_text("After: ", comparison.after)) + '\n';
  for (const std::string& line : comparison.warnings) text += line_text(line, screen);
  for (const TitledTables& tables : {breakdown_tables(comparison), value_tables(comparison)}) {
    for (const auto& [title, table] : tables)
      text += '\n' + styled(title, Style::heading, screen) + '\n' + table_text(table, screen);
  }
  return text;
}

// What the forms for programs give of a change.
using ChangeFigures = std::array<std::pair<const char*, std::optional<double>>, 6>;

ChangeFigures figures_of(const Change& change) {
  const auto if_known = [&](double amount) {
    return change.has_verdict() ? std::optional(amount) : std::nullopt;
  };
  return {{{"before", change.before},
           {"after", change.after},
           {"difference", if_known(change.difference())},
           {"error", if_known(change.error)},
           {"percent", change.has_verdict() ? change.percent(change.difference()) : std::nullopt},
           {"percent_error", change.has_verdict() ? change.percent(change.error) : std::nullopt}}};
}

Json gate_json(const Comparison& comparison, const Gate& gate) {
  const auto code_of = [](GateOutcome outcome) {
    return std::array{"passed", "failed", "undecided"}.at(static_cast<std::size_t>(outcome));
  };
  const auto runs_json = [](const std::optional<std::size_t>& runs) { return runs ? Json(*runs) : Json(); };
  Json values = Json::array();
  for (const JudgedValue& value : gate.values) {
    const Change& change = *value.change;
    const auto bound = [&](double amount) {
      return json_if_known(change.has_verdict() ? change.percent(amount) : std::nullopt);
    };
    values.push_back({{"scope", as_utf8(scope_text(change.scope))},
                      {"name", as_utf8(change.definition.name)},
                      {"outcome", code_of(value.outcome)},
                      {"worse_by_at_least", bound(value.at_least)},
                      {"worse_by_at_most", bound(value.at_most)},
                      {"runs_needed", runs_json(value.runs_needed)}});
  }
  return {{"percent", gate.percent},
          {"outcome", code_of(gate.outcome)},
          {"text", as_utf8(gate_text(comparison, gate))},
          {"runs_needed", runs_json(gate.runs_needed)},
          {"values", std::move(values)}};
}

Json side_json(const Study& side) {
  return {{"path", as_utf8(side.path)},
          {"subject", side.first_job().facts.subject},
          {"host", side.first_job().facts.host},
          {"runs", side.timed_runs().size()},
          {"ranks", side.ranks()},
          {"whole", side.is_whole()},
          {"platform", side.first_job().facts.platform.version.empty()
                           ? Json()
                           : platform_json(side.first_job().facts.platform)}};
}

Json comparison_document(const Comparison& comparison, const std::optional<Gate>& gate) {
  Json document{{"format", 1},
                {"kind", "comparison"},
                {"before", side_json(comparison.before)},
                {"after", side_json(comparison.after)},
                {"warnings", comparison.warnings}};
  if (gate) document["fail_above"] = gate_json(comparison, *gate);
  document["findings"] = study_findings_json(findings_of(comparison, gate));
  document["breakdowns"] = breakdowns_json(comparison.breakdowns, change_titles);
  Json changes = Json::array();
  for (const ChangeGroup& group : change_groups(comparison)) {
    for (const Change* const change : group.changes) {
      Json object{{"scope", as_utf8(scope_text(change->scope))}, {"name", as_utf8(change->definition.name)}};
      for (const auto& [name, figure] : figures_of(*change)) object[name] = figure ? Json(*figure) : Json();
      object["verdict"] = words_for(*change).code;
      if (change->is_estimated()) object["status"] = name_of(Status::estimated);
      if (!change->reason.empty()) object["reason"] = change->reason;
      put_text(object, "note", as_utf8(change->note));
      if (change->scope.kind == ChangeScope::Kind::run && change->has_difference())
        object.update({{"before_runs", change->before_runs}, {"after_runs", change->after_runs}});
      put_description(object, change->definition);
      changes.push_back(std::move(object));
    }
  }
  document["changes"] = std::move(changes);
  return document;
}

Table comparison_table(const Comparison& comparison) {
  Table table{{{"scope"}, {"name"}, {"unit"}}, {}};
  for (const auto& [name, figure] : figures_of(Change())) table.columns.push_back({name, Content::number});
  table.columns.insert(table.columns.end(), {{"verdict"}, {"reason"}});
  for (const ChangeGroup& group : change_groups(comparison)) {
    for (const Change* const change : group.changes) {
      std::vector<TableCell> row{scope_text(change->scope), change->definition.name, change->definition.unit};
      for (const auto& [name, figure] : figures_of(*change))
        row.emplace_back(figure ? formatted("{}", *figure * (std::string_view(name).starts_with("percent")
                                                                 ? 1
                                                                 : change->definition.scale))
                                : "");
      row.insert(row.end(),
                 {words_for(*change).code, change->reason.empty() ? change->note : change->reason});
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace

std::string comparison_markdown(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::string text;
  for (const Finding& finding : findings_of(comparison, gate)) {
    const char* const mark = finding.code == (gate ? "gate" : "time") ? "**" : "";
    text += formatted("{0}{1}{0}\n\n", mark, markdown_text(finding.text));
  }
  for (const std::string& line :
       {side_text("Before:", comparison.before), side_text("After:", comparison.after)})
    text += formatted("- {}\n", markdown_text(line));
  for (const std::string& warning : comparison.warnings)
    text += formatted("- Warning: {}\n", markdown_text(warning));
  const auto add = [&](const TitledTables& tables) {
    for (const auto& [title, table] : tables)
      text +=
          formatted("\n#### {}\n\n{}", markdown_text(title), table.rows.empty() ? "" : markdown_table(table));
  };
  add(breakdown_tables(comparison));
  text += "\n<details><summary>The values</summary>\n";
  add(value_tables(comparison));
  return text + "\n</details>\n";
}

Forms forms_of(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<std::string> notes = comparison.warnings;
  if (gate) notes.push_back(gate_text(comparison, *gate));
  return {.text = [&](const Screen& screen) { return comparison_text(comparison, gate, screen); },
          .json = [&] { return json_text(comparison_document(comparison, gate)); },
          .csv = [&] { return comparison_table(comparison); },
          .notes = std::move(notes),
          .html = [&] { return page_with(comparison_document(comparison, gate)); }};
}

}  // namespace countwise
