#include "core/format.hpp"
#include "render/data_report.hpp"
#include "render/profile_report.hpp"
#include "render/report_forms.hpp"
#include "render/section.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// The cells that say what a row's value is of.
struct CsvScope {
  std::string part = {};
  std::string time = {};
  std::string region = {};
  std::string thread = {};
  std::string calls = {};
};

Table empty_table(bool is_merged) {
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
  if (is_merged) {
    for (const char* const title : {"ranks", "min", "mean", "max", "outliers"})
      table.columns.push_back({title, number});
  }
  // Last, so that the other columns stay where they were.
  table.columns.insert(table.columns.end(), {{"scale", number}, {"scaled_unit"}});
  return table;
}

class CsvRows {
 public:
  CsvRows(const TextSink& sink, bool is_merged)
      : sink_(sink), is_merged_(is_merged), table_(empty_table(is_merged)) {}

  void add(const CsvScope& scope, const NamedValues& values) {
    table_.rows.clear();
    for (const NamedValue& named : values) table_.rows.push_back(row_of(scope, named));
    sink_(csv_rows(table_));
  }

  void add_number(const CsvScope& scope, const char* name, const char* unit, double number,
                  const Job& job = {}, const Range* range = nullptr) {
    const ValueDefinition definition{.name = name, .unit = unit, .is_count = false};
    add(scope, {{&definition, value_from_members(number, job),
                 range == nullptr ? nullptr : std::make_shared<Range>(*range)}});
  }

 private:
  std::vector<TableCell> row_of(const CsvScope& scope, const NamedValue& named) const {
    const auto& [definition, value, range, own] = named;
    const std::string number = value.status == Status::not_measured ? ""
                               : definition->is_count               ? std::to_string(value.count)
                                                                    : formatted("{}", value.value);
    const bool is_scaled = definition->scale != 1;
    std::vector<TableCell> row{definition->name,
                               number,
                               is_scaled ? "" : definition->unit,
                               std::string(name_of(value.status)),
                               formatted("{:.6g}", value.coverage),
                               value.error ? formatted("{:.6g}", *value.error) : "",
                               value.explanation(),
                               scope.part,
                               scope.time,
                               scope.region,
                               scope.thread,
                               scope.calls};
    if (is_merged_ && range && !range->by_member.empty()) {
      row.emplace_back(std::to_string(range->by_member.size()));
      for (const double each : {range->minimum, range->mean, range->maximum})
        row.emplace_back(formatted("{}", each));
      std::string& outliers = row.emplace_back().text;
      for (const int rank : range->outliers) outliers += formatted("{}{}", outliers.empty() ? "" : " ", rank);
    }
    row.resize(table_.columns.size() - 2);
    if (is_scaled) row.insert(row.end(), {formatted("{}", definition->scale), definition->unit});
    return row;
  }

  const TextSink& sink_;
  bool is_merged_;
  Table table_;
};

std::string part_name(const Part& part) {
  return part.location->kind == Location::Kind::process ? "" : name_of(*part.location);
}

void add_region_rows(CsvRows& rows, const Report& report, const Region& region) {
  const Dataset& dataset = *report.dataset;
  const auto calls_in = [](const Row& row) { return formatted("{:.0f}", row.number(Role::calls)); };
  if (report.regions.job.is_merged)
    return rows.add({.region = region.label, .calls = std::to_string(region.calls)}, region.values);
  for (const Row* const row : region.by_thread) {
    rows.add({.region = region.label,
              .thread = std::to_string(dataset.locations[row->location].number),
              .calls = calls_in(*row)},
             values_in(dataset, *row));
  }
}

// After the rest, so that a script which takes a name's first row still gets the whole job's.
void add_times_and_ranks(CsvRows& rows, const Report& report) {
  const Dataset& dataset = *report.dataset;
  const auto rank_name = [](int number) { return formatted("rank {}", number); };
  rows.add_number({}, "elapsed_seconds", "s", report.job.facts.seconds, report.job, &report.elapsed);
  for (const Region& region : report.regions.regions) {
    if (region.threads == 0) continue;
    const Job& job = report.regions.job;
    const CsvScope scope{.region = region.label, .calls = std::to_string(region.calls)};
    rows.add_number(scope, "thread_seconds", "s", region.thread_seconds, job);
    rows.add_number(scope, "exclusive_thread_seconds", "s", region.own_thread_seconds, job);
    rows.add_number(scope, "slowest_thread_seconds", "s", region.slowest, job, &region.slowest_by_member);
    if (region.share) rows.add_number(scope, "share", "", *region.share, job);
  }
  if (report.job.has_ranks()) {
    for (const auto& [number, seconds] : report.elapsed.by_member)
      rows.add_number({.part = rank_name(number)}, "elapsed_seconds", "s", seconds);
    for (const auto& [number, row] : report.by_member)
      rows.add({.part = rank_name(number)}, values_in(dataset, row));
  }
  if (!report.regions.job.has_ranks()) return;
  for (const Region& region : report.regions.regions) {
    for (const auto& [number, row] : region.by_member) {
      const CsvScope scope{.part = rank_name(number),
                           .region = region.label,
                           .calls = formatted("{:.0f}", row.number(Role::calls))};
      rows.add(scope, values_in(dataset, row));
      rows.add_number(scope, "exclusive_thread_seconds", "s", row.number(Role::own_seconds));
    }
  }
}

}  // namespace

std::string csv_heading(bool is_merged) {
  return csv_text(empty_table(is_merged));
}

void write_csv(const TextSink& sink, const Report& report) {
  if (report.roofline) return sink(csv_text(roofline_table(*report.roofline)));
  if (!report.profile_job.members.empty() && (!report.has_counts() || report.view.annotate))
    return sink(csv_text(report.data.objects.empty() ? profile_table(report) : objects_table(report)));
  const bool is_merged = report.job.is_merged || report.regions.job.is_merged;
  sink(csv_heading(is_merged));
  CsvRows rows(sink, is_merged);
  rows.add({}, report.values);
  for (const Part& part : report.subtotals) rows.add({.part = part_name(part)}, part.values);
  if (report.timeline) {
    report.timeline([&](const Interval& interval) {
      for (const Part& part : interval.parts)
        rows.add({.part = part_name(part), .time = formatted("{:.6f}", interval.end)}, part.values);
    });
  }
  for (const Region& region : report.regions.regions) add_region_rows(rows, report, region);
  add_times_and_ranks(rows, report);
  rows.add({}, report.time.readings);
  rows.add({}, report.resources);
}

}  // namespace countwise
