#pragma once

#include <deque>
#include <map>
#include <string_view>

#include "catalog/pmu_events.hpp"
#include "metric/definition.hpp"

namespace countwise {

// The metrics of one origin that apply to one machine. Names and groups match in any letter case.
class MetricTable {
 public:
  // Of two metrics with one name, for one kind of core, the first is kept.
  MetricTable(const std::vector<PmuEventsEntry>& entries, Origin origin, const Machine& machine);
  explicit MetricTable(std::vector<Definition> definitions);
  MetricTable(const MetricTable&) = delete;
  MetricTable& operator=(const MetricTable&) = delete;

  const std::deque<Definition>& all() const { return definitions_; }

  // One for each kind of core that has it, or only that for `pmu` unless `pmu` is "".
  DefinitionList named(std::string_view name, std::string_view pmu = {}) const;

  // By name, by group, or by a pattern of names with '*' and '?'. In the order of the files.
  DefinitionList selected_by(std::string_view selector, std::string_view pmu = {}) const;

 private:
  void add(Definition definition);
  void find_parent(Definition& definition) const;

  std::deque<Definition> definitions_;
  std::map<std::string, DefinitionList> by_name_;  // in lower case
};

}  // namespace countwise
