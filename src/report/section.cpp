#include "report/section.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/format.hpp"
#include "core/text.hpp"
#include "result/merge_notes.hpp"

namespace countwise {
namespace {

void add_range(std::vector<Cell>& row, const ValueDefinition& definition, const Range& range, bool has_mean) {
  const auto add = [&](double number, bool is_shown) {
    row.emplace_back(is_shown && range.measured > 0 ? amount_text(definition, number) : "");
  };
  add(range.minimum, true);
  add(range.mean, has_mean);
  add(range.maximum, true);
  row.emplace_back(outliers_text(range), Style::warning);
}

std::vector<Cell> row_of(const ValueDefinition& definition, const Value& value, const Value* own) {
  const bool has_value = value.status != Status::not_measured;
  return {definition.name,
          value_text(definition, value),
          value.error ? "+-" + amount_text(definition, *value.error) : "",
          own == nullptr ? "" : exclusive_mark(value, *own) + value_text(definition, *own),
          definition.unit,
          {std::string(name_of(value.status)), style_of(value)},
          has_value ? coverage_text(value.coverage) : ""};
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 1;) {
    const auto is_empty = [&](const std::vector<Cell>& row) { return row[column].text.empty(); };
    if (!std::all_of(table.rows.begin(), table.rows.end(), is_empty)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<Cell>& row : table.rows) row.erase(row.begin() + offset);
  }
}

std::string region_title(const Region& region, const std::string& threads) {
  return formatted("region {}: {}, {}, {:.3f} s", region.name, threads, counted(region.calls, "call"),
                   region.seconds);
}

std::map<std::string_view, std::vector<std::pair<int, Work>>> threads_by_region(const Result& result) {
  std::map<std::string_view, std::vector<std::pair<int, Work>>> threads;
  for (const Region& region : result.regions) threads[region.name].emplace_back(region.thread, region.work);
  return threads;
}

}  // namespace

std::vector<std::string> reasons_in(const std::vector<ValueDefinition>& definitions, const Values& values) {
  std::map<std::pair<Status, std::string>, std::vector<std::string>> names;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Value& value = values[index];
    if (value.reason == Reason::none) continue;
    // So that one cause takes one line.
    std::string reason = value.explanation();
    if (reason.starts_with(definitions[index].name + " needs "))
      reason.replace(0, definitions[index].name.size(), "it");
    names[{value.status, reason}].push_back(definitions[index].name);
  }
  std::vector<std::string> reasons;
  for (const auto& [key, those] : names) {
    const auto& [status, reason] = key;
    const std::string_view verdict = status == Status::not_measured ? "not measured" : name_of(status);
    reasons.push_back(
        formatted("{}: {}: {}{}", first_few(those), verdict, reason, reason.ends_with('.') ? "" : "."));
  }
  return reasons;
}

Section section_of(const Report& report, std::string title, const Values& values,
                   const std::vector<Range>& ranges, const Values& own_values) {
  const std::vector<ValueDefinition>& definitions = report.result.definitions;
  Section section{.title = std::move(title),
                  .nodes = tree_of(definitions, values),
                  .table = {},
                  .reasons = reasons_in(definitions, values)};
  std::vector<Column>& columns = section.table.columns;
  columns = {{"Name"},
             {ranges.empty()     ? "Value"
              : report.is_mean() ? "Mean"
                                 : "Overall",
              Content::number},
             {"95%", Content::number},
             {"Exclusive", Content::number},
             {"Unit"},
             {"Status"},
             {"Coverage", Content::number}};
  if (!ranges.empty()) {
    for (const char* const heading : {"Minimum", "Mean", "Maximum"})
      columns.push_back({heading, Content::number});
    columns.push_back({formatted("Outlying {}s", report.noun)});
  }
  for (const Node& node : section.nodes) {
    std::vector<Cell>& row = section.table.rows.emplace_back(row_of(
        definitions[node.index], values[node.index], own_values.empty() ? nullptr : &own_values[node.index]));
    if (!ranges.empty()) add_range(row, definitions[node.index], ranges[node.index], !report.is_mean());
  }
  drop_empty_columns(section.table);
  return section;
}

std::vector<Section> main_sections(const Report& report, const RegionTree& tree) {
  const Result& result = report.result;
  std::vector<Section> sections;
  if (!result.values.empty()) sections.push_back(section_of(report, "", result.values, report.ranges));
  for (const RegionRow& row : tree.rows) {
    const Region& region = tree.regions[row.index];
    sections.push_back(section_of(
        report, region_title(region, counted(region.thread, "thread")), region.values,
        report.is_merged() ? report.region_ranges[row.index] : std::vector<Range>(), region.own_values));
  }
  return sections;
}

std::string outliers_text(const Range& range) {
  std::vector<std::string> outliers;
  outliers.reserve(range.outliers.size());
  for (const int rank : range.outliers) outliers.push_back(std::to_string(rank));
  return first_few(outliers);
}

Style style_of(const Value& value) {
  if (value.is_elsewhere()) return Style::faint;
  if (value.status == Status::exact) return Style::good;
  return value.status == Status::estimated ? Style::warning : Style::bad;
}

std::string exclusive_mark(const Value& inclusive, const Value& own) {
  if (own.status <= inclusive.status || own.status == Status::not_measured) return {};
  return formatted("({}) ", name_of(own.status));
}

std::vector<Section> detail_sections(const Report& report) {
  const Result& result = report.result;
  std::vector<Section> sections;
  sections.reserve(result.subtotals.size());
  for (const Subtotal& subtotal : result.subtotals)
    sections.push_back(section_of(report, subtotal.name, subtotal.values));
  auto threads = threads_by_region(result);
  for (const Region& region : result.regions) {
    if (threads[region.name].size() == 1) continue;
    sections.push_back(
        section_of(report, region_title(region, formatted("thread {}", region.thread)), region.values));
  }
  return sections;
}

std::string headline_of(const Report& report) {
  const Result& result = report.result;
  std::string where;
  if (report.is_merged()) {
    std::set<std::string_view> hosts;
    for (const RankSummary& rank : report.ranks) hosts.insert(rank.host);
    where = formatted("{}{} on {}, ", report.missing.empty() ? "" : formatted("{} of ", report.ranks.size()),
                      counted(report.ranks.size() + report.missing.size(), report.noun),
                      counted(hosts.size(), "host"));
  } else if (result.rank) {
    const std::string size = result.rank->size > 0 ? formatted(" of {}", result.rank->size) : "";
    where = formatted("rank {}{} on {}, ", result.rank->number, size, result.host);
  }
  std::string headline =
      formatted("{}{}{}{:.3f} s", result.subject, result.subject.empty() ? "" : ": ", where, result.seconds);
  if (result.user_seconds && result.system_seconds)
    headline += formatted(" ({:.3f} user, {:.3f} system)", *result.user_seconds, *result.system_seconds);
  return headline;
}

std::vector<std::string> notes_of(const Report& report) {
  const Result& result = report.result;
  std::vector<std::string> notes = result.notes;
  if (!result.cut_off.empty())
    notes.insert(notes.begin(), formatted("The run was cut off: {}.", result.cut_off));
  if (!result.spread) return notes;
  for (const auto& [name, threads] : threads_by_region(result)) {
    const std::string note = imbalance_note("thread", threads);
    if (!note.empty()) notes.push_back(formatted("Region {}: {}", name, note));
  }
  return notes;
}

}  // namespace countwise
