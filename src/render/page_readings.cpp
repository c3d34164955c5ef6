#include "analysis/tree.hpp"
#include "render/page_data.hpp"

namespace countwise {

Json PageReadings::amount(const ValueDefinition& definition, const Value& value) {
  Json object{{"value", value.status == Status::not_measured ? Json() : Json(value.value * definition.scale)},
              {"status", name_of(value.status)}};
  if (value.error) object["error"] = *value.error * definition.scale;
  if (value.reason != Reason::none) object["reason"] = reasons_.position_of(value.explanation());
  if (value.status == Status::estimated && value.coverage < 1) object["coverage"] = value.coverage;
  return object;
}

Json PageReadings::of(const NamedValues& values) {
  constexpr std::size_t most_outliers = 6;
  Json rows = Json::array();
  for (const Node& node : tree_of(values)) {
    const NamedValue& named = values[node.index];
    const ValueDefinition& definition = *named.definition;
    Json& row = rows.emplace_back(amount(definition, named.value));
    row["of"] = definitions_.position_of(definition.name + '\n' + definition.unit, [&] {
      return Json{{"name", definition.name},
                  {"unit", definition.unit},
                  {"isWhole", definition.is_count && definition.scale == 1},
                  {"description", definition.description}};
    });
    if (node.is_in_tree) row["depth"] = node.depth;
    if (node.share) row["share"] = *node.share;
    if (node.on_worst_path) row["path"] = node.is_bottleneck ? "bottleneck" : "costly";
    if (named.own) row["own"] = amount(definition, *named.own);
    if (!named.range || named.range->by_member.empty()) continue;
    const Range& range = *named.range;
    const std::span outliers(range.outliers);
    row["range"] = {{"lowest", range.minimum * definition.scale},
                    {"mean", range.mean * definition.scale},
                    {"highest", range.maximum * definition.scale},
                    {"outliers", outliers.first(std::min(outliers.size(), most_outliers))},
                    {"outlierCount", outliers.size()}};
  }
  return rows;
}

Json PageReadings::of(const Region& region, bool has_readings) {
  return {{"threads", region.threads},
          {"calls", region.calls},
          {"share", or_null(region.share)},
          {"inclusive", region.thread_seconds},
          {"exclusive", region.own_thread_seconds},
          {"shortest", region.quickest},
          {"mean", region.mean},
          {"longest", region.slowest},
          {"readings", has_readings ? of(region.values) : Json()}};
}

void PageReadings::add_lists(Json& page) const {
  page["definitions"] = definitions_.items();
  page["reasons"] = reasons_.items();
}

}  // namespace countwise
