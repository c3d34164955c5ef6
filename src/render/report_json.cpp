#include <nlohmann/json.hpp>

#include "dataset/merge.hpp"
#include "dataset/time_cells.hpp"
#include "render/data_report.hpp"
#include "render/report_forms.hpp"
#include "render/time_report.hpp"
#include "store/format_2.hpp"
#include "store/result_json.hpp"

namespace countwise {
namespace {

Json readings_json(const NamedValues& values, bool is_described) {
  Json readings = Json::array();
  for (const auto& [definition, value, range, own] : values) {
    Json& reading = readings.emplace_back(value_json(*definition, value));
    if (is_described) put_description(reading, *definition);
    if (!range) continue;
    const auto known = [is_known = !range->by_member.empty()](auto number) {
      return is_known ? Json(number) : Json();
    };
    reading.update({{"ranks", range->by_member.size()},
                    {"min", known(range->minimum)},
                    {"mean", known(range->mean)},
                    {"max", known(range->maximum)},
                    {"min_rank", known(range->lowest_member)},
                    {"max_rank", known(range->highest_member)},
                    {"outliers", range->outliers}});
  }
  return readings;
}

NamedValues all_readings_of(const Report& report) {
  NamedValues all = report.values;
  for (const NamedValues* const more : {&report.time.readings, &report.resources})
    all.insert(all.end(), more->begin(), more->end());
  return all;
}

Json number_or_null(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

Json region_json(const Dataset& dataset, const Region& region) {
  const Id parent = dataset.contexts[region.context].parent;
  return {{"name", region.name},
          {"path", region_path(dataset, region.context)},
          {"parent", text_or_null(dataset.frame_of(parent).name)},
          {"threads", region.threads},
          {"calls", region.calls},
          {"seconds", region.slowest},
          {"thread_seconds", region.thread_seconds},
          {"exclusive_seconds", region.own_thread_seconds},
          {"share", number_or_null(region.share)},
          {"exclusive_share", number_or_null(region.own_share)}};
}

Json roofline_json(const Roofline& roofline) {
  Json points = Json::array();
  for (const RooflinePoint& point : roofline.points) {
    points.push_back(Json{{"region", text_or_null(point.region)},
                          {"gflops", point.gflops},
                          {"intensity", point.intensity},
                          {"traffic", point.is_from_threads ? "threads" : "controllers"},
                          {"cores", point.cores},
                          {"attainable", point.attainable()},
                          {"share", point.share()},
                          {"roof", point.roof()},
                          {"status", point.is_estimated ? "estimated" : "exact"}});
    if (!point.reason.empty()) points.back()["reason"] = point.reason;
  }
  return {{"points", std::move(points)}, {"notes", roofline.notes}};
}

// What is worked out from the values. It is not read back.
Json conclusions_json(const Report& report) {
  Json members{{"findings", Json::array()}};
  for (const Finding& finding : report.findings) {
    members["findings"].push_back({{"code", finding.code},
                                   {"text", finding.text},
                                   {"seconds", number_or_null(finding.seconds)},
                                   {"next", text_or_null(finding.next)}});
  }
  if (report.roofline) members["roofline"] = roofline_json(*report.roofline);
  return members;
}

void add_region_tree(JsonStream& stream, const Report& report, const char* list, bool has_readings) {
  constexpr std::size_t most_indented = 1000;
  for (const Region& region : report.regions.regions) {
    Json object = region_json(*report.dataset, region);
    object["status"] = name_of(value_from_members(region.thread_seconds, report.regions.job).status);
    if (has_readings) object["readings"] = readings_json(region.values, true);
    stream.add(list, object, report.regions.regions.size() <= most_indented);
  }
}

void write_process(const TextSink& sink, const Report& report, const Dataset& dataset) {
  const Process& process = dataset.processes.front();
  if (process.kind == ResultKind::profile) {
    Json head = json_heading(process, "profile");
    // A cut must keep a row for the rest, since the shares are worked out again when it is read.
    const Report whole = report.view.selection.functions.empty() ? report : report_of(dataset);
    head["events"] = events_json(whole);
    JsonStream stream(sink, head);
    add_stacks_and_threads(stream, whole.profile);
    stream.add_members(conclusions_json(report));
    return stream.finish();
  }
  ResultJson result(dataset);
  JsonStream stream(sink, result.head());
  result.add_lists(stream, report.more_rows);
  add_region_tree(stream, report, "region_tree", false);
  stream.add_members(conclusions_json(report));
  stream.finish();
}

void write_repeats(const TextSink& sink, const Report& report, const Dataset& dataset) {
  Process mean = report.job.facts;
  mean.notes = report.notes;
  Json head = json_heading(mean, "counts");
  const NamedValues values = all_readings_of(report);
  head["readings"] = readings_json(values, false);
  for (std::size_t index = 0; index < values.size(); ++index)
    put_definition(head["readings"][index], *values[index].definition);
  JsonStream stream(sink, head);
  for (const Dataset& run : runs_of(dataset)) stream.add("runs", ResultJson(run).repeat(), true);
  add_region_tree(stream, report, "regions", true);
  stream.add_members(conclusions_json(report));
  stream.finish();
}

void write_merged(const TextSink& sink, const Report& report, const Dataset& dataset) {
  const Job& job = report.job;
  Process facts = job.facts;
  facts.rank.reset();
  facts.cuts.clear();
  facts.notes = report.notes;
  facts.notes.insert(facts.notes.end(), report.regions.notes.begin(), report.regions.notes.end());
  Json head = json_heading(facts, facts.kind == ResultKind::profile ? "merged-profile" : "merged");
  std::vector<int> cut_off;
  for (const JobMember& member : job.members) {
    if (!member.cut_off.empty()) cut_off.push_back(member.number);
  }
  head.update({{"dataset_format", dataset_format},
               {"spread", facts.spread},
               {"mean_of_runs", job.is_mean()},
               {"ranks", job.members.size()},
               {"missing", job.missing},
               {"cut_off", cut_off},
               {"readings", readings_json(all_readings_of(report), true)}});
  if (!job.has_seconds()) head["seconds"] = nullptr;
  if (report.regions.regions.empty()) head["regions"] = Json::array();
  if (!report.timeline) head["intervals"] = Json::array();
  if (!report.profile_job.members.empty()) head["events"] = events_json(report);
  JsonStream stream(sink, head);
  add_region_tree(stream, report, "regions", true);
  if (report.timeline) {
    report.timeline([&](const Interval& interval) {
      stream.add("intervals",
                 {{"end", interval.end}, {"readings", readings_json(interval.parts.front().values, false)}});
    });
  }
  add_time_members(stream, report);
  add_stacks_and_threads(stream, report.profile);
  add_objects(stream, report);
  stream.add_members(conclusions_json(report));
  RecordWriter([&](const Json& record) { stream.add("dataset", record); }, dataset).finish();
  stream.finish();
}

}  // namespace

void write_json(const TextSink& sink, const Report& report) {
  // The rows in a log go by the numbers of the dataset as it is.
  if (report.more_rows) return write_process(sink, report, *report.dataset);
  const Dataset dataset = shown_part(report);
  // Format 1 has no place for a profile's time, or for data objects.
  const auto is_of_profile = [&](const Row& row) {
    return is_time_row(dataset, row) || is_data_row(dataset, row) ||
           (dataset.has_samples(row) && dataset.process_of(row).kind == ResultKind::counts);
  };
  const bool is_plain = dataset.stale.empty() && dataset.unreadable.empty() &&
                        std::ranges::none_of(dataset.rows, is_of_profile);
  // Nor has a profile's own document one for regions.
  const bool is_mixed = report.job.facts.kind == ResultKind::profile && !report.regions.regions.empty();
  if (is_plain && dataset.processes.size() == 1 && !report.job.is_merged && !is_mixed)
    return write_process(sink, report, dataset);
  const bool are_repeats = is_plain && report.view.is_one_file && report.job.facts.is_repeat &&
                           dataset.processes.size() == report.job.members.size() && !report.values.empty();
  are_repeats ? write_repeats(sink, report, dataset) : write_merged(sink, report, dataset);
}

}  // namespace countwise
