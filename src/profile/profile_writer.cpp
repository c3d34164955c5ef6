#include <nlohmann/json.hpp>

#include "profile/profile_file.hpp"

namespace countwise {
namespace {

void put_hits(Json& object, const Hits& hits, const Hits& total) {
  object.update({{"samples", hits.samples}, {"weight", hits.weight}, {"share", hits.share_of(total)}});
}

Json function_json(const EventProfile& event, const NamedFunction& entry, const Hits& total, bool is_merged) {
  const auto& [name, function] = entry;
  Json object{{"name", text_or_null(name.name)}, {"module", name.module}};
  put_hits(object, function.hits, total);
  if (is_merged) {
    object.update({{"min", event.fewest_of(function)},
                   {"mean", event.mean_of(function)},
                   {"max", function.most},
                   {"max_rank", function.busiest_rank}});
  }
  Json lines = Json::array();
  for (const auto& [place, line] : function.lines) {
    Json each{{"file", text_or_null(place.file)}, {"line", place.file.empty() ? Json() : Json(place.number)}};
    put_hits(each, line.hits, total);
    if (!line.text.empty()) each["text"] = line.text;
    lines.emplace_back(std::move(each));
  }
  object["lines"] = std::move(lines);
  return object;
}

Json event_json(const EventProfile& event, bool is_merged) {
  const bool is_measured = event.status() != Status::not_measured;
  Json object{{"name", event.name},
              {"samples", is_measured ? Json(event.total().samples) : Json()},
              {"status", name_of(event.status())},
              {"coverage", is_measured ? event.losses.coverage : 0},
              {"lost", event.losses.lost},
              {"throttles", event.losses.throttles}};
  if (event.status() != Status::exact) object["reason"] = event.reason();
  if (event.rate.period != 0) object["period"] = event.rate.period;
  if (event.rate.frequency != 0) object["frequency"] = event.rate.frequency;
  if (!event.unit.empty()) object["unit"] = event.unit;
  if (is_merged) object["ranks"] = event.ranks;
  const Hits total = event.total();
  Json functions = Json::array();
  for (const NamedFunction* const entry : event.hottest_first())
    functions.push_back(function_json(event, *entry, total, is_merged));
  object["functions"] = std::move(functions);
  return object;
}

}  // namespace

std::string profile_json(const ProfileReport& report) {
  const Report& run = report.run;
  Json object = run_json(run.result, run.is_merged() ? "merged-profile" : profile_kind.name);
  if (run.is_merged()) object.update({{"ranks", run.ranks.size()}, {"missing", run.missing}});
  Json events = Json::array();
  for (const EventProfile& event : report.profile) events.push_back(event_json(event, run.is_merged()));
  object["events"] = std::move(events);
  return json_text(object);
}

}  // namespace countwise
