#include "render/comparison_report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/text.hpp"
#include "render/page.hpp"
#include "render/section.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_changes_named = 3;
// Of a profile's functions or paths in the text. Every real change is shown besides.
constexpr std::size_t most_unchanged_rows = 10;
constexpr std::size_t most_unchanged_regions = 4;

struct ChangeWords {
  const char* code;
  const char* words;
  Style style;
};

const ChangeWords& words_for(const Change& change) {
  static constexpr std::array<ChangeWords, 6> verdicts{{{"noise", "within noise", Style::faint},
                                                        {"better", "better", Style::good},
                                                        {"worse", "worse", Style::bad},
                                                        {"changed", "changed", Style::warning},
                                                        {"not-measured", "not measured", Style::warning},
                                                        {"one-side-only", "one side only", Style::warning}}};
  return verdicts.at(static_cast<std::size_t>(change.judgement));
}

bool is_real(const Change& change) {
  return change.has_difference() && change.judgement != Judgement::noise;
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

std::string scope_text(const ChangeScope& scope) {
  constexpr std::array leads{"", "region ", "functions of ", "paths of "};
  return leads.at(static_cast<std::size_t>(scope.kind)) + scope.name;
}

std::string group_title(const ChangeGroup& group) {
  constexpr std::array leads{"Whole run", "Region ", "Functions of ", "Paths of "};
  return leads.at(static_cast<std::size_t>(group.scope.kind)) + group.scope.name;
}

std::string side_amount_text(const Change& change, const std::optional<double>& amount) {
  return amount ? amount_text(change.definition, *amount) : "-";
}

// As a percentage, unless the value was 0 before.
std::string relative_text(const Change& change, double amount) {
  const std::optional<double> percent = change.percent(amount);
  return percent ? formatted("{:.1f}%", *percent) : side_amount_text(change, amount);
}

std::string difference_text(const Change& change) {
  if (!change.has_difference()) return "-";
  const double difference = change.difference();
  return (difference > 0 ? "+" : difference < 0 ? "-" : "") + relative_text(change, std::abs(difference));
}

std::string interval_of(const Change& change) {
  return change.has_difference() ? "+-" + relative_text(change, change.error) : "";
}

std::string change_name(const Change& change) {
  const bool is_in_region = change.scope.kind == ChangeScope::Kind::region;
  return is_in_region ? formatted("{} in {}", change.short_name, scope_text(change.scope))
                      : change.short_name;
}

std::string some_changes(std::vector<const Change*> changes) {
  std::ranges::stable_sort(changes, std::greater(), [](const Change* change) {
    return std::pair(change->scope.kind == ChangeScope::Kind::run,
                     change->percent(std::abs(change->difference())).value_or(INFINITY));
  });
  std::vector<std::string> names;
  for (const Change* const change : changes) {
    if (names.size() == most_changes_named) {
      names.push_back(formatted("{} more", changes.size() - most_changes_named));
      break;
    }
    names.push_back(change_name(*change) +
                    (change->has_difference() ? formatted(" ({})", difference_text(*change)) : ""));
  }
  return listed(names);
}

std::string gate_text(const Gate& gate) {
  if (!gate.worse.empty())
    return formatted("Failed: worse by more than {:g}%: {}.", gate.percent, some_changes(gate.worse));
  if (!gate.unmeasured.empty())
    return formatted("Undecided: a side lacks {}. Choose other values with --only.",
                     some_changes(gate.unmeasured));
  if (!gate.is_whole) return "Undecided: a side lacks a rank, or has a run that failed or was cut off.";
  return formatted("Passed: no real change for the worse of more than {:g}%.", gate.percent);
}

std::vector<std::string> comparison_findings(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<std::string> findings;
  if (std::ranges::none_of(comparison.changes, is_real))
    findings.emplace_back(std::ranges::any_of(comparison.changes, &Change::has_difference)
                              ? "No change stands out from the noise."
                              : "No value was measured on both sides.");
  for (const auto& [judgement, label] :
       {std::pair(Judgement::worse, "Worse"), std::pair(Judgement::better, "Better"),
        std::pair(Judgement::changed, "Changed"), std::pair(Judgement::not_measured, "Not measured")}) {
    std::vector<const Change*> changes;
    for (const Change& change : comparison.changes) {
      if (change.judgement == judgement) changes.push_back(&change);
    }
    if (!changes.empty()) findings.push_back(formatted("{}: {}.", label, some_changes(std::move(changes))));
  }
  if (gate) findings.push_back(gate_text(*gate));
  return findings;
}

std::string side_text(const char* label, const Study& side) {
  return formatted(
      "{} {}, {}{} of {}{}", label, side.path, counted(side.timed_runs(), "run"),
      side.ranks() > 1 ? formatted(" in {} ranks", side.ranks()) : "", side.first_job().facts.subject,
      side.first_job().facts.platform.cpu.empty() ? "" : " on " + side.first_job().facts.platform.cpu);
}

std::string verdict_text(const Change& change) {
  if (change.is_estimated()) return formatted("{}, estimated: {}", words_for(change).words, change.reason);
  return change.reason.empty() ? words_for(change).words
                               : formatted("{}: {}", words_for(change).words, change.reason);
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
    if (group.scope.is_sampled() && !is_real(*change) && ++unchanged > most_unchanged_rows) continue;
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

std::string comparison_text(const Comparison& comparison, const std::optional<Gate>& gate,
                            const Screen& screen) {
  std::string text = printable(side_text("Before:", comparison.before)) + '\n' +
                     printable(side_text("After: ", comparison.after)) + '\n';
  std::size_t unchanged = 0;
  const auto is_noise = [](const Change* change) { return change->judgement == Judgement::noise; };
  for (const ChangeGroup& group : change_groups(comparison)) {
    const bool is_unchanged =
        group.scope.kind == ChangeScope::Kind::region && std::ranges::all_of(group.changes, is_noise);
    if (is_unchanged && ++unchanged > most_unchanged_regions) continue;
    text += '\n' + styled(group_title(group), Style::heading, screen) + '\n' +
            table_text(group_table(group), screen);
  }
  if (unchanged > most_unchanged_regions)
    text += formatted("\n({} within noise: see --csv)\n",
                      counted(unchanged - most_unchanged_regions, "more region"));
  const auto add_lines = [&](const std::vector<std::string>& lines) {
    if (!lines.empty()) text += '\n';
    for (const std::string& line : lines) text += line_text(line, screen);
  };
  add_lines(comparison.warnings);
  add_lines(comparison_findings(comparison, gate));
  return text;
}

// What the forms for programs give of a change.
using ChangeFigures = std::array<std::pair<const char*, std::optional<double>>, 6>;

ChangeFigures figures_of(const Change& change) {
  const auto if_known = [&](double amount) {
    return change.has_difference() ? std::optional(amount) : std::nullopt;
  };
  return {{{"before", change.before},
           {"after", change.after},
           {"difference", if_known(change.difference())},
           {"error", if_known(change.error)},
           {"percent", change.percent(change.difference())},
           {"percent_error", change.percent(change.error)}}};
}

Json side_json(const Study& side) {
  return {{"path", as_utf8(side.path)},
          {"subject", side.first_job().facts.subject},
          {"host", side.first_job().facts.host},
          {"runs", side.timed_runs()},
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
  if (gate)
    document["fail_above"] = {{"percent", gate->percent},
                              {"outcome", gate->is_undecided()  ? "undecided"
                                          : gate->worse.empty() ? "passed"
                                                                : "failed"}};
  Json changes = Json::array();
  for (const ChangeGroup& group : change_groups(comparison)) {
    for (const Change* const change : group.changes) {
      Json object{{"scope", as_utf8(scope_text(change->scope))}, {"name", as_utf8(change->definition.name)}};
      for (const auto& [name, figure] : figures_of(*change)) object[name] = figure ? Json(*figure) : Json();
      object["verdict"] = words_for(*change).code;
      if (change->is_estimated()) object["status"] = name_of(Status::estimated);
      if (!change->reason.empty()) object["reason"] = change->reason;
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
      row.insert(row.end(), {words_for(*change).code, change->reason});
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

// The page shows the JSON document itself.
std::string comparison_page(const Comparison& comparison, const std::optional<Gate>& gate) {
  Json document = comparison_document(comparison, gate);
  document["summary"] = comparison_findings(comparison, gate);
  return page_with(std::move(document));
}

}  // namespace

Forms forms_of(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<std::string> notes = comparison.warnings;
  if (gate) notes.push_back(gate_text(*gate));
  return {.text = [&](const Screen& screen) { return comparison_text(comparison, gate, screen); },
          .json = [&] { return json_text(comparison_document(comparison, gate)); },
          .csv = [&] { return comparison_table(comparison); },
          .notes = std::move(notes),
          .html = [&] { return comparison_page(comparison, gate); }};
}

}  // namespace countwise
