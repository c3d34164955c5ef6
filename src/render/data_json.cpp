#include <nlohmann/json.hpp>

#include "render/data_report.hpp"

namespace countwise {
namespace {

Json known_or_null(bool is_known, const Json& value) {
  return is_known ? value : Json();
}

void put_accesses(Json& object, const DataProfile& data, const AccessesByKind& accesses) {
  const Accesses& own = accesses[data.ranked_by];
  const std::optional<double> latency = data.latency_share_of(accesses);
  object.update({{"samples", own.samples},
                 {"share", data.share_of(accesses)},
                 {"latency_share", known_or_null(latency.has_value(), latency.value_or(0))},
                 {"mean_latency", known_or_null(own.timed > 0, own.latency / own.timed)},
                 {"levels", nullptr}});
  for (std::size_t level = 0; level < level_count && own.has_levels(); ++level) {
    if (own.levels.at(level) > 0) object["levels"][level_names.at(level)] = own.levels.at(level) / own.weight;
  }
  for (std::size_t kind = 0; kind < access_names.size(); ++kind) {
    if (data.totals.at(kind).samples > 0) object[access_names.at(kind)] = accesses.at(kind).samples;
  }
}

Json object_json(const DataProfile& data, const DataObject& object) {
  Json json{
      {"name", object.name},
      {"variable", text_or_null(object.variable)},
      {"kind", storage_names.at(static_cast<std::size_t>(object.storage))},
      {"file", text_or_null(object.file)},
      {"line", known_or_null(object.line > 0, object.line)},
      {"bytes", known_or_null(object.bytes > 0, static_cast<std::uint64_t>(std::min(object.bytes, 0x1p63)))},
      {"blocks",
       known_or_null(object.blocks > 0, static_cast<std::uint64_t>(std::min(object.blocks, 0x1p63)))},
      {"of", access_names.at(static_cast<std::size_t>(data.ranked_by))},
      {"status", name_of(data.status)}};
  put_accesses(json, data, object.accesses);
  for (const auto& [node, bytes] : object.bytes_by_node)
    json["nodes"].push_back({{"node", node}, {"bytes", bytes}});
  Json lines = Json::array();
  for (const auto& [place, accesses] : object.places) {
    put_accesses(lines.emplace_back(Json{{"function", frame_name(place.function)},
                                         {"file", text_or_null(place.line.first)},
                                         {"line", known_or_null(place.line.second > 0, place.line.second)}}),
                 data, accesses);
  }
  json["lines"] = std::move(lines);
  return json;
}

}  // namespace

Json page_objects(const Report& report) {
  constexpr std::size_t most_objects = 200;
  Json objects;
  for (const DataObject& object : report.data.objects) {
    if (objects.size() < most_objects || object.storage == Storage::none)
      objects.push_back(object_json(report.data, object));
  }
  return objects;
}

void add_objects(JsonStream& stream, const Report& report) {
  for (const DataObject& object : report.data.objects)
    stream.add("objects", object_json(report.data, object), true);
}

}  // namespace countwise
