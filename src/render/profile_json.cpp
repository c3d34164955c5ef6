#include <nlohmann/json.hpp>

#include "render/report_forms.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

void put_hits(Json& object, const Hits& hits, const Hits& total) {
  object.update({{"samples", hits.samples}, {"weight", hits.weight}, {"share", hits.share_of(total)}});
}

Json function_json(const NamedFunction& entry, const Hits& total, bool is_merged) {
  const auto& [name, function] = entry;
  Json object{{"name", text_or_null(name.name)}, {"module", name.module}};
  put_hits(object, function.hits, total);
  if (is_merged) {
    object.update({{"min", function.spread.fewest},
                   {"mean", function.spread.mean},
                   {"max", function.spread.most},
                   {"max_rank", function.spread.busiest_member}});
  }
  Json lines = Json::array();
  for (const auto& [place, line] : function.lines) {
    Json each{{"file", text_or_null(place.first)},
              {"line", place.first.empty() ? Json() : Json(place.second)}};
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
              {"samples", is_measured ? Json(event.total.samples) : Json()},
              {"status", name_of(event.status())}};
  put_sampling(object, event);
  if (!is_measured) object["coverage"] = 0;
  if (event.status() != Status::exact) object["reason"] = event.reason();
  if (event.share_left_out()) object["unsampled_kernel_seconds"] = event.kernel_seconds;
  if (is_merged) object["ranks"] = event.members;
  Json functions = Json::array();
  for (const NamedFunction* const entry : event.hottest_first())
    functions.push_back(function_json(*entry, event.total, is_merged));
  object["functions"] = std::move(functions);
  return object;
}

// A node is its parent's position, from 1 and with 0 for the root, its function's, and its own samples and
// weight.
Json calls_json(const EventProfile& event) {
  Json modules = Json::array();
  Json functions = Json::array();
  std::map<std::string_view, std::size_t> module_named;
  for (const FunctionName& name : event.calls.functions()) {
    const auto [module, is_new] = module_named.try_emplace(name.module, modules.size());
    if (is_new) modules.push_back(name.module);
    functions.push_back(Json::array({module->second, name.name}));
  }
  Json nodes = Json::array();
  for (const CallTree::Node& node : std::span(event.calls.nodes()).subspan(1)) {
    nodes.push_back(Json::array({node.parent, node.function}));
    if (node.self.samples > 0 || node.self.weight > 0)
      nodes.back().insert(nodes.back().end(), {node.self.samples, node.self.weight});
  }
  return {{"event", event.name},
          {"cut", event.calls.hits_through(cut_stack_module).samples},
          {"modules", std::move(modules)},
          {"functions", std::move(functions)},
          {"nodes", std::move(nodes)}};
}

Json thread_json(const EventProfile& event, const std::string& thread,
                 const std::map<FunctionName, Hits>& hits) {
  Json functions = Json::array();
  for (const auto& [name, own] : hits) {
    functions.push_back({{"name", text_or_null(name.name)},
                         {"module", name.module},
                         {"samples", own.samples},
                         {"weight", own.weight}});
  }
  return {{"event", event.name}, {"thread", thread}, {"functions", std::move(functions)}};
}

}  // namespace

Json events_json(const Report& report) {
  Json events = Json::array();
  for (const EventProfile& event : report.profile)
    events.push_back(event_json(event, report.profile_job.is_merged));
  return events;
}

void add_stacks_and_threads(JsonStream& stream, const Profile& profile) {
  for (const EventProfile& event : profile) {
    if (!event.calls.empty()) stream.add("stacks", calls_json(event));
  }
  for (const EventProfile& event : profile) {
    for (const auto& [thread, hits] : event.threads)
      stream.add("threads", thread_json(event, thread_name(thread), hits));
  }
}

}  // namespace countwise
