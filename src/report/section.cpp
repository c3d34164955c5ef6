#include "report/section.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/format.hpp"
#include "core/text.hpp"
#include "result/merge_notes.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_listed = 6;

std::string with_commas(std::string digits) {
  const std::size_t first = digits.starts_with('-') ? 1 : 0;
  for (std::size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string first_few(std::vector<std::string> items) {
  if (items.size() > most_listed + 1) {
    const std::size_t more = items.size() - most_listed;
    items.resize(most_listed);
    items.push_back(formatted("{} more", more));
  }
  return listed(items);
}

std::string coverage_text(double coverage) {
  const double per_cent = 100 * coverage;
  if (coverage >= 1) return "100%";
  return per_cent < 1 ? formatted("{:.2g}%", per_cent) : formatted("{:.1f}%", std::min(per_cent, 99.9));
}

Style style_of(const Value& value) {
  if (value.is_elsewhere()) return Style::faint;
  if (value.status == Status::exact) return Style::good;
  return value.status == Status::estimated ? Style::warning : Style::bad;
}

void add_range(std::vector<Cell>& row, const ValueDefinition& definition, const Range& range) {
  for (const double number : {range.minimum, range.mean, range.maximum}) {
    row.emplace_back(range.measured == 0 ? "" : number_text(number, definition.is_count));
  }
  std::vector<std::string> outliers;
  outliers.reserve(range.outliers.size());
  for (const int rank : range.outliers) outliers.push_back(std::to_string(rank));
  row.emplace_back(first_few(outliers), Style::warning);
}

std::vector<Cell> row_of(const ValueDefinition& definition, const Value& value) {
  const bool has_value = value.status != Status::not_measured;
  return {definition.name,
          value_text(definition, value),
          value.error ? "+-" + number_text(*value.error, definition.is_count) : "",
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

std::vector<std::string> reasons_in(const std::vector<ValueDefinition>& definitions, const Values& values) {
  std::map<std::pair<Status, std::string>, std::vector<std::string>> names;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Value& value = values[index];
    if (value.reason != Reason::none)
      names[{value.status, value.explanation()}].push_back(definitions[index].name);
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

std::string number_text(double number, bool is_count) {
  const double size = std::abs(number);
  if (is_count || size >= 1000) return with_commas(formatted("{:.0f}", number));
  if (size > 0 && size < 0.001) return formatted("{:.2e}", number);
  return formatted("{:.{}f}", number, size >= 100 ? 1 : size >= 10 ? 2 : 3);
}

std::string value_text(const ValueDefinition& definition, const Value& value) {
  if (value.status == Status::not_measured) return "-";
  return definition.is_count ? with_commas(std::to_string(value.count)) : number_text(value.value, false);
}

Section section_of(const Report& report, std::string title, const Values& values,
                   const std::vector<Range>& ranges) {
  const std::vector<ValueDefinition>& definitions = report.result.definitions;
  Section section{.title = std::move(title),
                  .nodes = tree_of(definitions, values),
                  .table = {},
                  .reasons = reasons_in(definitions, values)};
  std::vector<Column>& columns = section.table.columns;
  columns = {{"Name"},
             {ranges.empty() ? "Value" : "Overall", Content::number},
             {"95%", Content::number},
             {"Unit"},
             {"Status"},
             {"Coverage", Content::number}};
  if (!ranges.empty()) {
    for (const char* const heading : {"Minimum", "Mean", "Maximum"})
      columns.push_back({heading, Content::number});
    columns.push_back({formatted("Outlying {}s", report.noun)});
  }
  for (const Node& node : section.nodes) {
    std::vector<Cell>& row =
        section.table.rows.emplace_back(row_of(definitions[node.index], values[node.index]));
    if (!ranges.empty()) add_range(row, definitions[node.index], ranges[node.index]);
  }
  drop_empty_columns(section.table);
  return section;
}

std::vector<Section> main_sections(const Report& report) {
  const Result& result = report.result;
  std::vector<Section> sections;
  if (!result.values.empty()) sections.push_back(section_of(report, "", result.values, report.ranges));
  const std::vector<Region> regions = report.is_merged() ? result.regions : regions_over_threads(result);
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const Region& region = regions[index];
    sections.push_back(section_of(report, region_title(region, counted(region.thread, "thread")),
                                  region.values,
                                  report.is_merged() ? report.region_ranges[index] : std::vector<Range>()));
  }
  return sections;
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
  return formatted("{}{}{}{:.3f} s", result.subject, result.subject.empty() ? "" : ": ", where,
                   result.seconds);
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
