#include <cmath>

#include "analysis/timeline_steps.hpp"
#include "render/data_report.hpp"
#include "render/page.hpp"
#include "render/page_data.hpp"
#include "render/report_forms.hpp"
#include "render/section.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// These keep the page to a size that a browser opens.
constexpr std::size_t most_regions_with_readings = 200;
constexpr std::size_t most_thread_tables = 200;
constexpr std::size_t most_roofline_points = 200;
constexpr double most_timeline_steps = 400;

Json page_facts(const Report& report) {
  const Job& job = report.job;
  const Process& facts = job.facts;
  std::size_t failed = 0, cut_off = 0;
  for (const JobMember& member : job.members) {
    if (!member.cut_off.empty()) ++cut_off;
    if (member.cut_off.empty() && member.process->has_failed()) ++failed;
  }
  return {{"subject", facts.subject},
          {"command", facts.command},
          {"host", facts.host},
          {"hosts", job.hosts()},
          {"noun", job.noun()},
          {"rank", facts.rank && !job.is_merged ? Json(facts.rank->number) : Json()},
          {"isMerged", job.is_merged},
          {"members", job.members.size()},
          {"missing", job.missing.size()},
          {"failed", failed},
          {"cutOff", cut_off},
          {"exitStatus", or_null(facts.exit_status)},
          {"isWhole", report.is_whole},
          {"started", facts.started},
          {"seconds", facts.seconds},
          {"userSeconds", or_null(facts.user_seconds)},
          {"systemSeconds", or_null(facts.system_seconds)},
          {"cpu", facts.platform.cpu.empty() ? facts.platform.cpu_id : facts.platform.cpu},
          {"cores", facts.platform.cores},
          {"packages", facts.platform.packages},
          {"kernel", facts.platform.kernel},
          {"version", facts.platform.version}};
}

Json page_regions(const Report& report, PageReadings& readings) {
  const RegionTree& tree = report.regions;
  if (tree.regions.empty()) return {};
  std::vector<const Region*> hottest = tree.hottest_first();
  hottest.resize(std::min(hottest.size(), most_regions_with_readings));
  Json rows = Json::array();
  std::size_t thread_tables = 0;
  for (const Region& region : tree.regions) {
    const bool has_readings = std::ranges::count(hottest, &region) > 0;
    Json threads = Json::array();
    for (const Row* const row : region.by_thread) {
      if (!has_readings || tree.job.is_merged || region.threads == 1 || ++thread_tables > most_thread_tables)
        break;
      threads.push_back({{"name", name_of(report.dataset->locations[row->location])},
                         {"seconds", row->number(Role::seconds)},
                         {"readings", readings.of(values_in(*report.dataset, *row))}});
    }
    rows.emplace_back(readings.of(region, has_readings))
        .update({{"name", region.name},
                 {"label", region.label},
                 {"depth", region.depth},
                 {"isCostly", region.on_costly_path},
                 {"byThread", std::move(threads)}});
  }
  return {{"rows", std::move(rows)},
          {"hottest", hottest.empty() ? Json() : Json(hottest.front()->label)},
          {"whole", tree.regions.front().share ? whole_of_regions(tree) : ""},
          {"notes", tree.notes}};
}

Json page_roofline(const Roofline& roofline) {
  const int cores = roofline.points.empty()
                        ? roofline.ceilings.cores
                        : std::ranges::max(roofline.points, {}, &RooflinePoint::cores).cores;
  Json roofs = Json::array(), points = Json::array();
  for (const Ceiling& ceiling : roofline.ceilings.ceilings)
    roofs.push_back(
        {{"name", ceiling.name}, {"unit", ceiling.unit}, {"rate", roofline.rate_of(ceiling, cores)}});
  for (const RooflinePoint& point : roofline.points) {
    if (points.size() == most_roofline_points) break;
    points.push_back({{"name", point.name()},
                      {"region", text_or_null(point.region)},
                      {"gflops", point.gflops},
                      {"intensity", point.intensity},
                      {"cores", point.cores},
                      {"attainable", point.attainable()},
                      {"share", point.share()},
                      {"roof", point.roof()},
                      {"status", point.is_estimated ? "estimated" : "exact"}});
  }
  return {{"cores", cores},
          {"roofs", std::move(roofs)},
          {"points", std::move(points)},
          {"notes", roofline.notes}};
}

Json page_timeline(const Report& report) {
  Json charts = Json::array();
  if (!report.timeline) return charts;
  for (const auto& [definition, steps] :
       in_steps_of(report.timeline, report.job.facts.seconds / most_timeline_steps)) {
    std::vector<double> ends, means;
    std::string statuses;
    for (const TimelineStep& step : steps) {
      ends.push_back(step.end);
      means.push_back(step.mean() * definition->scale);
      statuses += std::to_string(static_cast<int>(step.status));
    }
    charts.push_back({{"name", definition->name},
                      {"unit", definition->unit},
                      {"isRate", definition->is_count},
                      {"ends", ends},
                      {"means", means},
                      {"statuses", statuses}});
  }
  return charts;
}

}  // namespace

Json page_sections(const Report& report, PageReadings& readings, bool is_brief) {
  return {{"time", page_time(report, readings, is_brief)},
          {"roofline", report.roofline ? page_roofline(*report.roofline) : Json()},
          {"timeline", page_timeline(report)},
          {"profile", page_profile(report, is_brief)},
          {"objects", page_objects(report)}};
}

std::string report_html(const Report& report) {
  PageReadings readings;
  Json findings = Json::array();
  for (const Finding& finding : report.findings) {
    findings.push_back({{"code", finding.code},
                        {"text", finding.text},
                        {"seconds", or_null(finding.seconds)},
                        {"next", text_or_null(finding.next)}});
  }
  NamedValues values = report.values;
  values.insert(values.end(), report.resources.begin(), report.resources.end());
  Json page{{"kind", "report"},
            {"facts", page_facts(report)},
            {"notes", report.notes},
            {"findings", std::move(findings)},
            {"readings", readings.of(values)},
            {"regions", page_regions(report, readings)},
            {"ranks", page_ranks(report, readings)}};
  page.update(page_sections(report, readings));
  readings.add_lists(page);
  return page_with(std::move(page));
}

}  // namespace countwise
