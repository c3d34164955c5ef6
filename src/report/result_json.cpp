#include <nlohmann/json.hpp>

#include "report/result_report.hpp"
#include "result/result_file.hpp"

namespace countwise {
namespace {

Json merged_readings(const Report& report, const Values& values, const std::vector<Range>& ranges) {
  Json readings = Json::array();
  for (const Range& range : ranges) {
    const ValueDefinition& definition = report.result.definitions[readings.size()];
    Json reading = value_json(definition, values[readings.size()]);
    put_description(reading, definition);
    const auto known = [&](auto number) { return range.measured == 0 ? Json() : Json(number); };
    reading.update({{"ranks", range.measured},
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
  Json regions = Json::array();
  for (const Region& region : result.regions) {
    regions.push_back(
        Json{{"name", region.name},
             {"threads", region.thread},
             {"calls", region.calls},
             {"seconds", region.seconds},
             {"parent", text_or_null(region.parent)},
             {"exclusive_seconds", region.own_seconds},
             {"readings", merged_readings(report, region.values, report.region_ranges[regions.size()])}});
  }
  Json intervals = Json::array();
  for (const Interval& interval : result.intervals) intervals.push_back(interval_json(result, interval));
  return Json{{"format", result_format},
              {"kind", "merged"},
              {"subject", result.subject},
              {"started", result.started},
              {"seconds", result.seconds},
              {"spread", result.spread},
              {"mean_of_runs", report.is_mean()},
              {"platform", platform_json(result.platform)},
              {"ranks", report.ranks.size()},
              {"missing", report.missing},
              {"cut_off", cut_off},
              {"notes", result.notes},
              {"readings", merged_readings(report, result.values, report.ranges)},
              {"regions", regions},
              {"intervals", intervals}};
}

}  // namespace

std::string report_json(const Report& report) {
  return report.is_merged() && report.result.runs.empty() ? json_text(merged_json(report))
                                                          : result_json(report.result);
}

}  // namespace countwise
