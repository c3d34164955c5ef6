#include <cmath>
#include <nlohmann/json.hpp>

#include "estimate/status.hpp"
#include "store/format_2.hpp"

namespace countwise {
namespace {

// A whole number is written without ".0".
Json short_number(double number) {
  return number == std::trunc(number) && std::abs(number) < 0x1p62 ? Json(static_cast<std::int64_t>(number))
                                                                   : Json(number);
}

Json process_record(const Process& process) {
  Json record{{"record", "process"},
              {"id", process.id},
              {"run", process.run},
              {"kind", saved_name(kind_names, process.kind)}};
  put_process(record, process);
  if (process.is_repeat) record["repeat"] = true;
  if (process.is_from_merge) record["merged"] = true;
  for (const Sampling& sampling : process.sampled)
    put_sampling(record["sampled"].emplace_back(Json{{"name", sampling.name}}), sampling);
  return record;
}

Json location_record(const Location& location) {
  Json record{{"record", "location"},
              {"process", location.process},
              {"kind", saved_name(location_names, location.kind)}};
  if (location.number != 0) record["number"] = location.number;
  put_text(record, "name", location.name);
  if (location.package) record["package"] = *location.package;
  if (location.cpus != 0) record["cpus"] = location.cpus;
  if (location.program != 0) record["program"] = location.program;
  return record;
}

Json cell_shape_record(const CellShape& shape) {
  Json record{{"record", "cells"}, {"status", name_of(shape.status)}, {"fields", Json::array()}};
  for (const CellShape::Field field : shape.fields)
    record["fields"].push_back(CellShape::field_names.at(field));
  for (const auto& [key, reason] :
       {std::pair("reason_code", shape.reason), std::pair("operand_reason", shape.operand_reason)}) {
    if (reason != Reason::none) record[key] = reason == Reason::unknown ? "unknown" : name_of(reason);
  }
  put_text(record, "reason", shape.wording);
  return record;
}

}  // namespace

double derived_value(const ValueDefinition& definition, const Value& value) {
  if (value.status == Status::not_measured || value.operands.empty()) return 0;
  std::vector<double> numbers;
  numbers.reserve(value.operands.size());
  for (const std::optional<double>& operand : value.operands) numbers.push_back(operand.value_or(NAN));
  const double result = definition.formula.evaluate(numbers);
  return std::isfinite(result) ? result : 0;
}

RecordWriter::RecordWriter(Sink sink, const Dataset& dataset) : sink_(std::move(sink)), dataset_(dataset) {
  std::set<std::string> kinds;
  for (const Process& process : dataset.processes) kinds.insert(stored_kind_of(process));
  sink_({{"format", dataset_format}, {"kind", "dataset"}, {"holds", kinds}});
  for (const Process& process : dataset.processes) sink_(process_record(process));
}

void RecordWriter::write_new_keys() {
  constexpr std::size_t longest_record = 4096;
  for (; measures_ < dataset_.measures.size(); ++measures_) {
    const Measure& measure = dataset_.measures[measures_];
    Json record{{"record", "measure"},
                {"role", saved_name(role_names, measure.role)},
                {"name", measure.definition.name}};
    if (measure.role == Role::value) put_definition(record, measure.definition);
    sink_(record);
  }
  for (; locations_ < dataset_.locations.size(); ++locations_)
    sink_(location_record(dataset_.locations[locations_]));
  for (; frames_ < dataset_.frames.size(); ++frames_) {
    const Frame& frame = dataset_.frames[frames_];
    Json record{{"record", "frame"}, {"kind", saved_name(frame_names, frame.kind)}};
    put_text(record, "name", frame.name);
    put_text(record, "file", frame.file);
    if (frame.line != 0) record["line"] = frame.line;
    sink_(record);
  }
  while (contexts_ < dataset_.contexts.size()) {
    std::vector<Id> parents, frames;
    for (; contexts_ < dataset_.contexts.size() && parents.size() < longest_record; ++contexts_) {
      parents.push_back(dataset_.contexts[contexts_].parent);
      frames.push_back(dataset_.contexts[contexts_].frame);
    }
    sink_({{"record", "contexts"}, {"parents", parents}, {"frames", frames}});
  }
}

Json RecordWriter::cell_json(const Cell& cell) {
  if (!cell.details) return short_number(cell.number);
  const Value& value = *cell.details;
  CellShape shape{value.status, value.reason, value.operand_reason, value.wording};
  Json numbers = Json::array({0});
  const auto add = [&](CellShape::Field field, bool is_needed, const Json& number) {
    if (!is_needed) return;
    shape.fields.push_back(field);
    numbers.push_back(number);
  };
  if (!value.operands.empty()) shape.fields.push_back(CellShape::operands);
  for (const std::optional<double>& operand : value.operands)
    numbers.push_back(operand ? short_number(*operand) : Json());
  const bool has_value = value.status != Status::not_measured;
  add(CellShape::value,
      has_value && value.value != derived_value(dataset_.measures[cell.measure].definition, value),
      short_number(value.value));
  add(CellShape::count, has_value && value.count != rounded_count(value.value), value.count);
  add(CellShape::coverage, value.coverage != (has_value ? 1 : 0), short_number(value.coverage));
  add(CellShape::operand_coverage, value.operand_coverage != value.coverage,
      short_number(value.operand_coverage));
  add(CellShape::error, value.error.has_value(), value.error.value_or(0));
  const Id known = cell_shapes_.size();
  numbers[0] = cell_shapes_.id_of(shape);
  if (cell_shapes_.size() > known) sink_(cell_shape_record(shape));
  return numbers;
}

Id RecordWriter::shape_of(const Row& row) {
  RowShape shape{.location = row.location};
  if (row.is_timed()) shape.timed_context = row.context;
  for (const Cell& cell : row.cells) shape.measures.push_back(cell.measure);
  const Id id = row_shapes_.id_of(shape);
  if (id < ends_.size()) return id;
  ends_.push_back(0);
  Json record{{"record", "rows"}, {"location", row.location}, {"measures", shape.measures}};
  if (row.is_timed()) record["timeline_of"] = row.context;
  sink_(record);
  return id;
}

void RecordWriter::write(const Row& row) {
  write_new_keys();
  const Id shape = shape_of(row);
  Json record = Json::array({row.is_timed() ? row.end - std::exchange(ends_[shape], row.end) : row.context});
  for (const Cell& cell : row.cells) record.push_back(cell_json(cell));
  if (std::exchange(last_shape_, shape) != shape) record.push_back(std::to_string(shape));
  sink_(record);
}

void RecordWriter::finish(const RowSource& more) {
  for (const Row& row : dataset_.rows) write(row);
  if (more) more([this](const Row& row) { write(row); });
  sink_({{"record", "end"}, {"stale", dataset_.stale}, {"unreadable", dataset_.unreadable}});
}

RecordWriter::Sink as_lines(TextSink sink) {
  return [sink = std::move(sink)](const Json& record) { sink(json_line(record) + '\n'); };
}

void write_dataset(const TextSink& sink, const Dataset& dataset, const RowSource& more) {
  RecordWriter(as_lines(sink), dataset).finish(more);
}

}  // namespace countwise
