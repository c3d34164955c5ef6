#include "core/format.hpp"
#include "report/forms.hpp"
#include "report/result_report.hpp"

namespace countwise {
namespace {

constexpr int first_range_column = 12;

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
    table.rows.push_back({definition.name, number, definition.scale == 1 ? definition.unit : "",
                          std::string(name_of(value.status)), formatted("{:.6g}", value.coverage),
                          value.error ? formatted("{:.6g}", *value.error) : "", value.explanation(),
                          scope.part, scope.time, scope.region, scope.thread, scope.calls});
    if (definition.scale != 1) {
      table.rows.back().resize(table.columns.size());
      table.rows.back().end()[-2] = formatted("{}", definition.scale);
      table.rows.back().back() = definition.unit;
    }
    if (ranges.empty() || ranges[index].measured == 0) continue;
    const Range& range = ranges[index];
    table.rows.back().resize(table.columns.size());
    auto cell = table.rows.back().begin() + first_range_column;
    *cell++ = std::to_string(range.measured);
    for (const double each : {range.minimum, range.mean, range.maximum}) *cell++ = formatted("{}", each);
    std::string& outliers = cell->text;
    for (const int rank : range.outliers) outliers += formatted("{}{}", outliers.empty() ? "" : " ", rank);
  }
}

Table empty_table(const Report& report) {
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
  // Last, so that the other columns stay where they were.
  table.columns.insert(table.columns.end(), {{"scale", number}, {"scaled_unit"}});
  return table;
}

void add_interval(Table& table, const Report& report, const Interval& interval) {
  const std::string time = formatted("{:.6f}", interval.end);
  add_rows(table, report, {.time = time}, interval.values);
  for (const Subtotal& subtotal : interval.subtotals)
    add_rows(table, report, {.part = subtotal.name, .time = time}, subtotal.values);
}

}  // namespace

Table interval_table(const Report& report, const Interval& interval) {
  Table table = empty_table(report);
  add_interval(table, report, interval);
  return table;
}

Table report_table(const Report& report) {
  const Result& result = report.result;
  Table table = empty_table(report);
  add_rows(table, report, {}, result.values, report.ranges);
  for (const Subtotal& subtotal : result.subtotals)
    add_rows(table, report, {.part = subtotal.name}, subtotal.values);
  for (const Interval& interval : result.intervals) add_interval(table, report, interval);
  for (std::size_t index = 0; index < result.regions.size(); ++index) {
    const Region& region = result.regions[index];
    const std::string thread = report.is_merged() ? "" : std::to_string(region.thread);
    add_rows(table, report, {.region = region.name, .thread = thread, .calls = std::to_string(region.calls)},
             region.values, report.is_merged() ? report.region_ranges[index] : std::vector<Range>());
  }
  return table;
}

}  // namespace countwise
