#include "core/format.hpp"
#include "report/result_report.hpp"

namespace countwise {
namespace {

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
