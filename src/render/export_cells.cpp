#include "render/export_cells.hpp"

#include <algorithm>

#include "analysis/profile.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// Samples are as sure as their event's sampling was.
void describe_sampled(ExportedCell& exported, const Process& process, const Measure& measure) {
  const auto sampling = std::ranges::find(process.sampled, measure.definition.name, &Sampling::name);
  if (sampling == process.sampled.end()) return;
  const EventProfile event{{*sampling}};
  if (measure.role == Role::weight) exported.unit = event.unit;
  exported.value.status = event.status();
  exported.value.coverage = event.losses.coverage;
  if (event.status() == Status::exact) return;
  exported.value.wording =
      event.not_measured.empty() ? "some of its samples are missing" : event.not_measured;
}

}  // namespace

ExportedCell exported_cell(const Dataset& dataset, const Row& row, const Cell& cell) {
  const Measure& measure = dataset.measures[cell.measure];
  const ValueDefinition& definition = measure.definition;
  ExportedCell exported{definition.name, definition.unit, cell.value()};
  if (measure.role == Role::value) {
    exported.value.value *= definition.scale;
    exported.is_whole_number = definition.is_count && definition.scale == 1;
    return exported;
  }
  const char* const role = saved_name(role_names, measure.role);
  // The anchors may also be among the values.
  const bool is_anchor = measure.role == Role::instructions || measure.role == Role::cycles;
  exported.name = is_anchor                 ? formatted("anchor:{}", role)
                  : definition.name.empty() ? role
                                            : formatted("{}:{}", definition.name, role);
  if (measure.role == Role::seconds || measure.role == Role::own_seconds) exported.unit = "s";
  if (measure.role == Role::busy_time) exported.unit = "ns";
  if (measure.role == Role::latency) exported.unit = "cycles";
  exported.is_whole_number = static_cast<double>(exported.value.count) == cell.number;
  describe_sampled(exported, dataset.process_of(row), measure);
  return exported;
}

std::string exported_name(const Frame& frame) {
  using enum Frame::Kind;
  const std::string place =
      frame.file.empty() ? "" : formatted("{}:{}", file_name_of(frame.file), frame.line);
  switch (frame.kind) {
    case call:
    case function:
      return frame_name({frame.file, frame.name});
    case line:
      return place.empty() ? "[no line]" : place;
    case object:
    case site:
      return frame.line == 0 || frame.name == place ? frame.name : formatted("{} at {}", frame.name, place);
    case Frame::Kind::time:
      return "[time]";
    case size:
      return formatted("up to 2^{} bytes", frame.line);
    case cache_line:
      return formatted("{}+{}", frame.name, frame.line);
    default:
      return frame.name.empty() ? formatted("[{}]", saved_name(frame_names, frame.kind)) : frame.name;
  }
}

std::string exported_path(const Dataset& dataset, Id context) {
  std::vector<std::string> names;
  for (const Id each : dataset.path_of(context)) {
    if (dataset.frame_of(each).kind != Frame::Kind::exclusive)
      names.push_back(exported_name(dataset.frame_of(each)));
  }
  return joined(names, ";");
}

std::string exported_object(const Dataset& dataset, Id context) {
  for (; context != root_context; context = dataset.contexts[context].parent) {
    if (dataset.frame_of(context).kind == Frame::Kind::object)
      return exported_name(dataset.frame_of(context));
  }
  return {};
}

}  // namespace countwise
