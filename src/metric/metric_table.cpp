#include "metric/metric_table.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/tables.hpp"
#include "core/text.hpp"
#include "machine/cpu_model.hpp"
#include "metric/builtin_metrics.hpp"

namespace countwise {
namespace {

std::string field(const PmuEventsEntry& entry, const char* key) {
  const auto found = entry.fields.find(key);
  return found == entry.fields.end() ? "" : std::string(trimmed(found->second));
}

std::vector<std::string> list_field(const PmuEventsEntry& entry, const char* key) {
  const std::string text = field(entry, key);
  std::vector<std::string> items;
  for (const std::string_view item : split(text, ';')) {
    if (!trimmed(item).empty()) items.emplace_back(trimmed(item));
  }
  return items;
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& each) { return equal_ignoring_case(each, name); });
}

// The values of Definition::pmu under which the entry applies here. None if it is for other CPUs.
std::vector<std::string> kinds_of_core(const PmuEventsEntry& entry, const Machine& machine) {
  const std::string unit = lower_case(field(entry, "Unit"));
  const std::vector<std::string> models = list_field(entry, "Models");
  const bool names_a_kind = unit.starts_with("cpu_") || find_core_pmu(machine, unit) != nullptr;
  if (!names_a_kind && models.empty()) return {""};

  std::vector<std::string> kinds;
  for (const Pmu& pmu : machine.core_pmus) {
    if (names_a_kind && pmu.name != unit) continue;
    const auto is_its_model = [&](const std::string& model) {
      return pmu.model.empty() ? equal_ignoring_case(model, "unknown")
                               : CpuDescription(pmu.model).is_a(model);
    };
    if (!models.empty() && std::ranges::none_of(models, is_its_model)) continue;
    kinds.push_back(machine.core_pmus.size() > 1 ? pmu.name : "");
  }
  return kinds;
}

bool serves(const Definition& definition, std::string_view pmu) {
  return pmu.empty() || definition.pmu.empty() || definition.pmu == pmu;
}

}  // namespace

MetricTable::MetricTable(const std::vector<PmuEventsEntry>& entries, Origin origin, const Machine& machine) {
  for (const PmuEventsEntry& entry : entries) {
    if (!entry.fields.contains("MetricName") && !entry.fields.contains("MetricExpr")) continue;
    Definition definition{.name = field(entry, "MetricName"),
                          .formula = field(entry, "MetricExpr"),
                          .origin = origin,
                          .file = entry.file,
                          .description = field(entry, "BriefDescription"),
                          .scale_unit = field(entry, "ScaleUnit"),
                          .groups = list_field(entry, "MetricGroup"),
                          .parent = field(entry, "Parent"),
                          .better = better_named(field(entry, "Better"))};
    if (!definition.better && !field(entry, "Better").empty()) {
      throw Error(Cause::bad_request,
                  formatted("{}: the \"Better\" of {} is \"{}\".", printable(entry.file),
                            printable(definition.name), printable(field(entry, "Better"))),
                  "Write higher, lower or neither.");
    }
    if (definition.name.empty()) {
      throw Error(Cause::bad_request, formatted("{} has a metric with no name.", printable(entry.file)),
                  "Give every MetricExpr a MetricName.");
    }
    for (std::string& pmu : kinds_of_core(entry, machine)) {
      definition.pmu = std::move(pmu);
      add(definition);
    }
  }
  for (Definition& definition : definitions_) {
    if (definition.parent.empty()) find_parent(definition);
  }
}

MetricTable::MetricTable(std::vector<Definition> definitions) {
  for (Definition& definition : definitions) add(std::move(definition));
}

void MetricTable::add(Definition definition) {
  if (!named(definition.name, definition.pmu).empty()) return;
  definitions_.push_back(std::move(definition));
  by_name_[lower_case(definitions_.back().name)].push_back(&definitions_.back());
}

// In Linux's files the children of metric X are in the group X_group.
void MetricTable::find_parent(Definition& definition) const {
  constexpr std::string_view suffix = "_group";
  for (const std::string& group : definition.groups) {
    if (!group.ends_with(suffix)) continue;
    const DefinitionList parents = named(group.substr(0, group.size() - suffix.size()), definition.pmu);
    if (parents.empty() || parents.front() == &definition) continue;
    definition.parent = parents.front()->name;
    return;
  }
}

DefinitionList MetricTable::named(std::string_view name, std::string_view pmu) const {
  const auto found = by_name_.find(lower_case(name));
  if (found == by_name_.end()) return {};
  DefinitionList kinds = found->second;
  std::erase_if(kinds, [&](const Definition* definition) { return !serves(*definition, pmu); });
  return kinds;
}

DefinitionList MetricTable::selected_by(std::string_view selector, std::string_view pmu) const {
  const std::string pattern = lower_case(selector);
  const bool has_wildcards = pattern.find_first_of("*?") != std::string::npos;
  DefinitionList selected;
  for (const Definition& definition : definitions_) {
    const bool matches = has_wildcards ? matches_glob(lower_case(definition.name), pattern)
                                       : equal_ignoring_case(definition.name, selector) ||
                                             contains(definition.groups, selector);
    if (matches && serves(definition, pmu)) selected.push_back(&definition);
  }
  return selected;
}

}  // namespace countwise
