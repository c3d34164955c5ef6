#include "render/perf_columns.hpp"

#include <cmath>

#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

std::vector<std::string> perf_identity(const Location& location) {
  const std::string cpus = std::to_string(location.cpus);
  switch (location.kind) {
    case Location::Kind::process:
      break;
    case Location::Kind::thread:
      return {formatted("{}-{}", printable(location.name), location.number)};
    case Location::Kind::cpu:
      return {formatted("CPU{}", location.number)};
    case Location::Kind::core:
      return {formatted("S{}-D0-C{}", location.package.value_or(0), location.number), cpus};
    case Location::Kind::package:
      return {formatted("S{}", location.number), cpus};
    case Location::Kind::node:
      return {formatted("N{}", location.number), cpus};
    case Location::Kind::core_kind:
      return {location.name, cpus};
  }
  return {};
}

// The value, unit, event, with -r its standard error, the time and share counted, and a metric with its name.
std::vector<std::string> perf_fields(const ValueDefinition& definition, const Value& value, double busy_time,
                                     const Range* runs) {
  std::string number = value.reason == Reason::unavailable ? "<not supported>" : "<not counted>";
  if (value.status != Status::not_measured) {
    number = definition.is_count && definition.scale == 1
                 ? std::to_string(value.count)
                 : formatted("{:.{}f}", value.value * definition.scale, definition.is_count ? 2 : 3);
  }
  const std::string name = printable(definition.name);
  std::vector<std::string> fields{
      "", "", "", "", "", number, std::string(trimmed(printable(definition.unit) + " " + name))};
  if (definition.is_count) {
    fields = {number,
              definition.unit == "ms" ? "msec" : printable(definition.unit),
              name,
              formatted("{:.0f}", busy_time * value.coverage),
              formatted("{:.2f}", 100 * value.coverage),
              "",
              ""};
  }
  if (runs == nullptr) return fields;
  const Series series = series_of(runs->numbers());
  const bool has_spread = definition.is_count && series.size > 1;
  const double error =
      has_spread && series.mean != 0 ? series.error() / t_limit(0.05, series.size - 1) / series.mean : 0;
  fields.insert(fields.begin() + 3, has_spread ? formatted("{:.2f}%", 100 * error) : "");
  return fields;
}

}  // namespace

std::string perf_lines(const Interval& interval, const std::string& separator) {
  std::string text;
  for (const Part& part : std::span(interval.parts).subspan(interval.parts.size() > 1 ? 1 : 0)) {
    std::vector<std::string> first = perf_identity(*part.location);
    if (interval.end != 0) first.insert(first.begin(), formatted("{:16.9f}", interval.end));
    for (const NamedValue& named : part.values) {
      if (named.value.is_elsewhere()) continue;
      for (const std::string& field : first) text += field + separator;
      text +=
          joined(perf_fields(*named.definition, named.value, part.busy_time, named.range.get()), separator) +
          '\n';
    }
  }
  return text;
}

std::string perf_totals(const Report& report, const std::string& separator) {
  const Location process;
  Interval whole{.parts = report.subtotals};
  whole.parts.insert(whole.parts.begin(), {&process, report.values});
  for (const auto& [number, row] : report.by_member)
    whole.parts.front().busy_time +=
        row.number(Role::busy_time) / static_cast<double>(report.by_member.size());
  std::string text = perf_lines(whole, separator);
  for (const JobMember& run : report.job.members) {
    const std::string name = report.job.is_merged
                                 ? formatted("{} {}", report.job.facts.rank ? "Rank" : "Run", run.number)
                                 : "The run";
    const char* const fate = report.job.left_out > 0 ? " It is left out of the mean." : "";
    if (!run.cut_off.empty())
      text += formatted("# {} was cut off: {}.{}\n", name, printable(run.cut_off), fate);
    if (run.cut_off.empty() && report.job.is_merged && run.process->has_failed())
      text += formatted("# {} ended with the error status {}.{}\n", name,
                        run.process->exit_status.value_or(0), fate);
  }
  for (const auto& [definition, value, range, own] : report.values) {
    if (value.status == Status::suspect ||
        (value.status == Status::estimated &&
         (value.reason == Reason::incomplete || value.reason == Reason::partial || is_gap(value.reason) ||
          !definition->approximation.empty())))
      text += formatted("# {} is {}: {}\n", printable(definition->name), name_of(value.status),
                        printable(value.explanation()));
  }
  return text;
}

}  // namespace countwise
