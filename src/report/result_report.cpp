#include "report/result_report.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/format.hpp"
#include "core/text.hpp"
#include "report/result_file.hpp"
#include "report/sheet.hpp"

namespace countwise {
namespace {

constexpr double bar_width = 20;

Table with_tree(const Sheet& sheet) {
  Table table = sheet.table;
  const auto has_bar = [](const Node& node) { return node.share.has_value(); };
  const bool has_bars = std::any_of(sheet.nodes.begin(), sheet.nodes.end(), has_bar);
  if (has_bars) table.columns.push_back({"Share"});
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    const Node& node = sheet.nodes[index];
    std::vector<Cell>& row = table.rows[index];
    row.front().text.insert(0, 2 * node.depth, ' ');
    if (node.on_worst_path) row.front().style = Style::heading;
    if (!node.share) continue;
    std::string bar(static_cast<std::size_t>(std::lround(*node.share * bar_width)), '#');
    if (node.is_bottleneck) bar += " <- bottleneck";
    row.emplace_back(bar, node.on_worst_path ? Style::bad : Style::plain);
  }
  return table;
}

std::string line_text(std::string_view text, const Screen& screen) {
  return screen.is_terminal ? paragraph(text, screen) : printable(text) + '\n';
}

std::string timeline_lines(const std::vector<ValueDefinition>& definitions, double end, const Subtotal& part,
                           const Screen& screen) {
  std::string text;
  for (std::size_t index = 0; index < part.values.size(); ++index) {
    const ValueDefinition& definition = definitions[index];
    const Value& value = part.values[index];
    std::string status(name_of(value.status));
    if (value.status == Status::estimated) status += formatted(" from {:.3g}%", 100 * value.coverage);
    text += formatted("{:10.3f} s  {:>19}  {}{}{}{}\n", end, value_text(definition, value),
                      printable(definition.name),
                      definition.unit.empty() ? "" : " (" + printable(definition.unit) + ")",
                      part.name.empty() ? "" : "  " + printable(part.name),
                      value.status == Status::exact ? "" : "  " + styled(status, Style::warning, screen));
  }
  return text;
}

Json::Array merged_readings(const Report& report, const Values& values, const std::vector<Range>& ranges) {
  Json::Array readings;
  for (const Range& range : ranges) {
    const ValueDefinition& definition = report.result.definitions[readings.size()];
    Json::Object reading = value_json(definition, values[readings.size()]);
    if (!definition.unit.empty()) reading.emplace_back("unit", definition.unit);
    if (!definition.parent.empty()) reading.emplace_back("parent", definition.parent);
    const auto known = [&](auto number) { return range.measured == 0 ? Json() : Json(number); };
    reading.insert(reading.end(), {{"ranks", range.measured},
                                   {"min", known(range.minimum)},
                                   {"mean", known(range.mean)},
                                   {"max", known(range.maximum)},
                                   {"min_rank", known(range.lowest_rank)},
                                   {"max_rank", known(range.highest_rank)},
                                   {"outliers", range.outliers}});
    readings.emplace_back(std::move(reading));
  }
  return readings;
}

Json merged_json(const Report& report) {
  const Result& result = report.result;
  std::vector<int> cut_off;
  for (const RankSummary& rank : report.ranks) {
    if (!rank.cut_off.empty()) cut_off.push_back(rank.number);
  }
  Json::Array regions;
  for (const Region& region : result.regions) {
    regions.emplace_back(Json::Object{
        {"name", region.name},
        {"threads", region.thread},
        {"calls", region.calls},
        {"seconds", region.seconds},
        {"readings", merged_readings(report, region.values, report.region_ranges[regions.size()])}});
  }
  return Json::Object{{"format", result_format},
                      {"kind", "merged"},
                      {"subject", result.subject},
                      {"started", result.started},
                      {"seconds", result.seconds},
                      {"spread", result.spread},
                      {"ranks", report.ranks.size()},
                      {"missing", report.missing},
                      {"cut_off", cut_off},
                      {"notes", result.notes},
                      {"readings", merged_readings(report, result.values, report.ranges)},
                      {"regions", regions}};
}

// The cells that say what a row's value is of.
struct Scope {
  std::string part = {};
  std::string time = {};
  std::string region = {};
  std::string thread = {};
  std::string calls = {};
};

void add_rows(Table& table, const Report& report, const Scope& scope, const Values& values,
              const std::vector<Range>& ranges = {}) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    const ValueDefinition& definition = report.result.definitions[index];
    const Value& value = values[index];
    const std::string number = value.status == Status::not_measured ? ""
                               : definition.is_count                ? std::to_string(value.count)
                                                                    : formatted("{}", value.value);
    table.rows.push_back({definition.name, number, definition.unit, std::string(name_of(value.status)),
                          formatted("{:.6g}", value.coverage),
                          value.error ? formatted("{:.6g}", *value.error) : "", value.explanation(),
                          scope.part, scope.time, scope.region, scope.thread, scope.calls});
    if (ranges.empty() || ranges[index].measured == 0) continue;
    const Range& range = ranges[index];
    std::vector<Cell>& row = table.rows.back();
    row.emplace_back(std::to_string(range.measured));
    for (const double each : {range.minimum, range.mean, range.maximum})
      row.emplace_back(formatted("{}", each));
    std::string& outliers = row.emplace_back().text;
    for (const int rank : range.outliers) outliers += formatted("{}{}", outliers.empty() ? "" : " ", rank);
  }
}

}  // namespace

std::string interval_text(const std::vector<ValueDefinition>& definitions, const Interval& interval,
                          const Screen& screen) {
  std::string text = timeline_lines(definitions, interval.end, {"", {}, interval.values}, screen);
  for (const Subtotal& subtotal : interval.subtotals)
    text += timeline_lines(definitions, interval.end, subtotal, screen);
  return text;
}

std::string report_text(const Report& report, const Screen& screen) {
  std::string text;
  for (const Interval& interval : report.result.intervals) {
    text += interval_text(report.result.definitions, interval, screen);
  }
  text += '\n' + styled(headline_of(report), Style::heading, screen) + '\n';
  std::vector<std::string> notes = notes_of(report);
  std::set<std::string> said;
  for (const std::vector<Sheet>& sheets : {main_sheets(report), detail_sheets(report)}) {
    for (const Sheet& sheet : sheets) {
      text += '\n';
      if (!sheet.title.empty()) text += styled(sheet.title, Style::heading, screen) + '\n';
      text += table_text(with_tree(sheet), screen);
      std::string reasons;
      for (const std::string& reason : sheet.reasons) {
        if (said.insert(reason).second) reasons += line_text(reason, screen);
      }
      if (!reasons.empty()) text += '\n' + reasons;
    }
  }
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += line_text(note, screen);
  return text;
}

Json report_json(const Report& report) {
  return report.is_merged() ? merged_json(report) : Json(result_json(report.result));
}

Table report_table(const Report& report) {
  const Result& result = report.result;
  constexpr Content number = Content::number;
  Table table{{{"name"},
               {"value", number},
               {"unit"},
               {"status"},
               {"coverage", number},
               {"error", number},
               {"reason"},
               {"part"},
               {"time", number},
               {"region"},
               {"thread", number},
               {"calls", number}},
              {}};
  if (report.is_merged()) {
    for (const char* const title : {"ranks", "min", "mean", "max", "outliers"})
      table.columns.push_back({title, number});
  }
  add_rows(table, report, {}, result.values, report.ranges);
  for (const Subtotal& subtotal : result.subtotals)
    add_rows(table, report, {.part = subtotal.name}, subtotal.values);
  for (const Interval& interval : result.intervals) {
    const std::string time = formatted("{:.6f}", interval.end);
    add_rows(table, report, {.time = time}, interval.values);
    for (const Subtotal& subtotal : interval.subtotals) {
      add_rows(table, report, {.part = subtotal.name, .time = time}, subtotal.values);
    }
  }
  for (std::size_t index = 0; index < result.regions.size(); ++index) {
    const Region& region = result.regions[index];
    const std::string thread = report.is_merged() ? "" : std::to_string(region.thread);
    add_rows(table, report, {.region = region.name, .thread = thread, .calls = std::to_string(region.calls)},
             region.values, report.is_merged() ? report.region_ranges[index] : std::vector<Range>());
  }
  return table;
}

}  // namespace countwise
