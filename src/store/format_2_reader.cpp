#include <cmath>

#include "estimate/status.hpp"
#include "store/format_2.hpp"

namespace countwise {
namespace {

Process process_in(const JsonField& record) {
  Process process{.id = record["id"].get<std::string>(),
                  .run = record["run"].get<std::string>(),
                  .kind = named_in<ResultKind>(kind_names, record["kind"]),
                  .is_from_merge = record["merged"].get_or(false),
                  .is_repeat = record["repeat"].get_or(false)};
  read_process(record, process);
  for (const JsonField& each : record["sampled"].items_if_any()) process.sampled.push_back(sampling_in(each));
  return process;
}

Measure measure_in(const JsonField& record) {
  const auto role = named_in<Role>(role_names, record["role"]);
  if (role == Role::value) return {.definition = definition_in(record)};
  if (role < Role::value) throw record["role"].wrong("is built in");
  return {.role = role, .definition = {.name = record["name"].get<std::string>()}};
}

CellShape cell_shape_in(const JsonField& record) {
  CellShape shape{.status = named_in<Status>(status_names, record["status"]),
                  .reason = reason_named(record["reason_code"].get_or<std::string>()),
                  .operand_reason = reason_named(record["operand_reason"].get_or<std::string>()),
                  .wording = record["reason"].get_or<std::string>()};
  for (const JsonField& field : record["fields"].items(CellShape::field_names.size()))
    shape.fields.push_back(named_in<CellShape::Field>(CellShape::field_names, field));
  return shape;
}

bool may_hold(Frame::Kind outer, Frame::Kind inner) {
  using enum Frame::Kind;
  switch (outer) {
    case root:
      return inner == region || inner == call || inner == function || inner == storage || inner == time;
    case region:
      return inner == region || inner == exclusive || inner == time;
    case time:
      return inner == mpi || inner == parallel;
    case mpi:
    case parallel:
      return inner == site;
    case site:
      return inner == size || inner == collective;
    case call:
      return inner == call;
    case function:
      return inner == line;
    case storage:
      return inner == object;
    case object:
      return inner == function || inner == first_touch || inner == cache_line;
    case first_touch:
    case cache_line:
      return inner == function;
    default:
      return false;
  }
}

}  // namespace

void RecordReader::read(const JsonField& record) {
  if (has_ended_) throw record.wrong("follows the end");
  if (record.is_list()) return read_row(record);
  while (measures_.size() < measure_of(Role::value)) measures_.push_back(static_cast<Id>(measures_.size()));
  const auto kind = record["record"].get<std::string>();
  if (kind == "process") {
    dataset_.processes.push_back(process_in(record));
  } else if (kind == "measure") {
    measures_.push_back(dataset_.measures.id_of(measure_in(record)));
  } else if (kind == "location") {
    item_at(dataset_.processes, record["process"]);
    locations_.push_back(
        dataset_.locations.id_of({.process = static_cast<Id>(record["process"].get<int>()),
                                  .kind = named_in<Location::Kind>(location_names, record["kind"]),
                                  .number = record["number"].get_or(0),
                                  .name = record["name"].get_or<std::string>(),
                                  .package = record["package"].get_if_any<int>(),
                                  .cpus = record["cpus"].get_or(0),
                                  .program = record["program"].get_or(0)}));
  } else if (kind == "frame") {
    frames_.push_back(dataset_.frames.id_of({.kind = named_in<Frame::Kind>(frame_names, record["kind"]),
                                             .name = record["name"].get_or<std::string>(),
                                             .file = record["file"].get_or<std::string>(),
                                             .line = record["line"].get_or(0)}));
  } else if (kind == "contexts") {
    read_contexts(record);
  } else if (kind == "cells") {
    cell_shapes_.push_back(cell_shape_in(record));
  } else if (kind == "rows") {
    read_row_shape(record);
  } else if (kind == "end") {
    for (const JsonField& each : record["stale"].items_if_any())
      dataset_.stale.insert(each.get<std::string>());
    for (const JsonField& each : record["unreadable"].items_if_any())
      dataset_.unreadable.insert(each.get<std::string>());
    has_ended_ = true;
  } else {
    throw record["record"].wrong("is unknown");
  }
}

void RecordReader::read_contexts(const JsonField& record) {
  const std::vector<JsonField> parents = record["parents"].items(), frames = record["frames"].items();
  if (parents.size() != frames.size()) throw record["frames"].wrong("must be as many as the parents");
  for (std::size_t index = 0; index < parents.size(); ++index) {
    const Context context{item_at(contexts_, parents[index]), item_at(frames_, frames[index])};
    const Frame::Kind outer = dataset_.frame_of(context.parent).kind,
                      inner = dataset_.frames[context.frame].kind;
    depths_.push_back(item_at(depths_, parents[index]) + 1);
    if (!may_hold(outer, inner) || depths_.back() > max_context_depth)
      throw frames[index].wrong("cannot be inside its parent");
    contexts_.push_back(dataset_.contexts.id_of(context));
  }
}

void RecordReader::read_row_shape(const JsonField& record) {
  RowShape shape{.location = item_at(locations_, record["location"])};
  if (record["timeline_of"].is_present()) shape.timed_context = item_at(contexts_, record["timeline_of"]);
  for (const JsonField& measure : record["measures"].items())
    shape.measures.push_back(item_at(measures_, measure));
  row_shapes_.emplace_back(std::move(shape), 0);
}

Cell RecordReader::cell_in(const JsonField& field, Id measure) const {
  const auto& [role, definition] = dataset_.measures[measure];
  if (role != Role::value) return {.measure = measure, .number = amount_in(field, role)};
  if (!field.is_list() && definition.shared.size() == 1)
    return {.measure = measure, .number = field.get<double>()};
  const std::vector<JsonField> numbers = field.items();
  std::size_t taken = 0;
  const auto next = [&]() -> const JsonField& {
    if (taken == numbers.size()) throw field.wrong("has too few numbers");
    return numbers[taken++];
  };
  const CellShape& shape = item_at(cell_shapes_, next());
  const auto has = [&](CellShape::Field wanted) { return std::ranges::count(shape.fields, wanted) > 0; };
  Value value = missing_value(shape.reason, shape.wording);
  value.status = shape.status;
  value.operand_reason = shape.operand_reason;
  while (has(CellShape::operands) && value.operands.size() < definition.shared.size())
    value.operands.push_back(next().get_if_any<double>());
  value.value = has(CellShape::value) ? next().get<double>() : derived_value(definition, value);
  value.count = has(CellShape::count) ? next().get<std::int64_t>() : rounded_count(value.value);
  value.coverage = has(CellShape::coverage)               ? share_in(next(), 0)
                   : value.status == Status::not_measured ? 0
                                                          : 1;
  value.operand_coverage = has(CellShape::operand_coverage) ? share_in(next(), 0) : value.coverage;
  if (has(CellShape::error)) value.error = next().get_if_any<double>();
  return cell_of(measure, definition, value);
}

void RecordReader::read_row(const JsonField& record) {
  const std::vector<JsonField> fields = record.items();
  // It names its shape, in quotes, only where that changes.
  if (!fields.empty() && fields.back().is_text()) last_shape_ = fields.back().whole_number(0, SIZE_MAX);
  if (last_shape_ >= row_shapes_.size()) throw record.wrong("must name an earlier record of rows");
  auto& [shape, end] = row_shapes_[last_shape_];
  if (fields.size() <= shape.measures.size()) throw record.wrong("has too few cells");
  Row row{.location = shape.location};
  if (shape.timed_context) {
    constexpr std::uint64_t longest_run = std::uint64_t{1} << 56;
    row.context = *shape.timed_context;
    row.end = end += static_cast<std::int64_t>(fields[0].whole_number(end == 0 ? 1 : 0, longest_run - end));
  } else {
    row.context = item_at(contexts_, fields[0]);
  }
  row.cells.reserve(shape.measures.size());
  for (const Id measure : shape.measures) row.cells.push_back(cell_in(fields[row.cells.size() + 1], measure));
  take_row_ ? take_row_(row) : dataset_.rows.push_back(std::move(row));
}

}  // namespace countwise
