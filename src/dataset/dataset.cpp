#include "dataset/dataset.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/status.hpp"

namespace countwise {

bool NumberRanges::allows(int number) const {
  const auto holds = [&](const auto& range) { return range.first <= number && number <= range.second; };
  return empty() || std::ranges::any_of(ranges, holds);
}

std::vector<Selection> Process::inner_cuts() const {
  std::vector<Selection> inner;
  for (const Selection& cut : cuts) {
    if (cut.divides_processes()) inner.emplace_back(cut).ranks = {};
  }
  return inner;
}

JobKey job_key_of(const Process& process) {
  return process.rank ? JobKey(process.kind, process.rank->size, process.rank->job, process.spread,
                               process.is_profiled)
                      : JobKey(process.kind, -1, "", process.spread, process.is_profiled);
}

bool comes_before(const Process& one, const Process& other) {
  const auto order = [](const Process& process) {
    return std::tuple(process.kind, process.rank ? process.rank->number : -1, process.started,
                      std::string_view(process.id));
  };
  return order(one) < order(other);
}

bool Measure::operator<(const Measure& other) const {
  const auto fields = [](const Measure& measure) {
    const ValueDefinition& of = measure.definition;
    return std::tie(measure.role, of.name, of.unit, of.parent, of.is_count, of.shared, of.node_wide, of.scale,
                    of.better, of.description, of.sample, of.encodings, of.approximation);
  };
  const auto formula = [](const Measure& measure) {
    return measure.definition.formula.is_identity() ? "" : measure.definition.formula.text();
  };
  if (fields(*this) != fields(other)) return fields(*this) < fields(other);
  return definition.formula != other.definition.formula && formula(*this) < formula(other);
}

Value Cell::value() const {
  if (details) return *details;
  Value plain;
  static_cast<Reading&>(plain) = {.status = Status::exact,
                                  .reason = Reason::none,
                                  .coverage = 1,
                                  .value = number,
                                  .count = rounded_count(number)};
  plain.operands = {number};
  plain.operand_coverage = 1;
  return plain;
}

Cell cell_of(Id measure, const ValueDefinition& definition, const Value& value) {
  const bool is_plain = value.status == Status::exact && value.reason == Reason::none &&
                        value.coverage == 1 && value.wording.empty() && !value.error &&
                        definition.formula.is_identity() && value.count == rounded_count(value.value);
  return {.measure = measure,
          .number = value.status == Status::not_measured ? NAN : value.value,
          .details = is_plain ? nullptr : std::make_shared<const Value>(value)};
}

double Row::number(Role role) const {
  const auto found = std::ranges::find(cells, measure_of(role), &Cell::measure);
  return found == cells.end() ? 0 : found->number;
}

void Row::add(Role role, double number) {
  if (number > 0) cells.push_back({.measure = measure_of(role), .number = number});
}

Dataset::Dataset() {
  while (measures.size() < measure_of(Role::value))
    measures.id_of({.role = static_cast<Role>(measures.size())});
  context_of(root_context, {});
}

std::vector<Id> Dataset::measures_of(const std::vector<ValueDefinition>& definitions) {
  std::vector<Id> ids;
  ids.reserve(definitions.size());
  for (const ValueDefinition& definition : definitions)
    ids.push_back(measures.id_of({.definition = definition}));
  return ids;
}

Row Dataset::row_of(Id location, Id context, const std::vector<Id>& ids, const Values& values) const {
  Row row{.location = location, .context = context};
  row.cells.reserve(ids.size());
  for (const Id id : ids)
    row.cells.push_back(cell_of(id, measures[id].definition, values.at(row.cells.size())));
  return row;
}

std::vector<Id> Dataset::path_of(Id context) const {
  std::vector<Id> path;
  for (; context != root_context; context = contexts[context].parent) path.push_back(context);
  std::ranges::reverse(path);
  return path;
}

bool Dataset::is_whole_run(const Row& row) const {
  return row.context == root_context && !row.is_timed() &&
         locations[row.location].kind == Location::Kind::process;
}

bool Dataset::has_samples(const Row& row) const {
  return row.cells.size() == 2 && measures[row.cells.front().measure].role == Role::samples;
}

}  // namespace countwise
