#include "dataset/selection.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "dataset/data_cells.hpp"

namespace countwise {
namespace {

bool is_named_by(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches_glob(name, pattern); });
}

}  // namespace

bool is_kept(const Selection& selection, const Process& process) {
  return selection.ranks.empty() || (process.rank && selection.ranks.allows(process.rank->number));
}

bool is_location_kept(const Selection& selection, const Dataset& dataset, const Row& row) {
  const Location& location = dataset.locations[row.location];
  // An object's size is no thread's.
  const bool is_of_object = location.kind != Location::Kind::thread && is_data_row(dataset, row);
  return is_kept(selection, dataset.process_of(row)) &&
         (selection.threads.empty() || is_of_object ||
          (location.kind == Location::Kind::thread && selection.threads.allows(location.number)));
}

std::string_view without_parameters(std::string_view function) {
  if (!function.ends_with(')') && !function.ends_with(") const")) return function;
  int depth = 0;
  for (std::size_t at = function.rfind(')'); at > 0; --at) {
    depth += function[at] == ')' ? 1 : function[at] == '(' ? -1 : 0;
    if (depth == 0) return function.substr(0, at);
  }
  return function;
}

bool is_function_kept(const Selection& selection, std::string_view name) {
  const std::vector<std::string>& patterns = selection.functions;
  return patterns.empty() || is_named_by(patterns, name) ||
         is_named_by(patterns, without_parameters(name.substr(0, name.rfind(')') + 1)));
}

bool is_context_kept(const Selection& selection, const Dataset& dataset, const Row& row) {
  const std::vector<std::string>& regions = selection.regions;
  if (regions.empty() && selection.functions.empty()) return true;
  std::string path;
  for (const Id context : dataset.path_of(row.context)) {
    const Frame& frame = dataset.frame_of(context);
    if (frame.kind == Frame::Kind::region) {
      path += (path.empty() ? "" : "/") + frame.name;
      if (is_named_by(regions, frame.name) || is_named_by(regions, path)) return true;
    } else if (frame.kind == Frame::Kind::call || frame.kind == Frame::Kind::function) {
      if (!selection.functions.empty() && is_function_kept(selection, frame.name)) return true;
    }
  }
  return false;
}

void fold_other_contexts(Dataset& dataset, const Selection& selection) {
  std::vector<Row> kept;
  std::map<std::tuple<Id, Id, Id>, std::size_t> position_of;  // by location, context and first measure
  for (Row& row : dataset.rows) {
    const Frame::Kind kind = dataset.frame_of(row.context).kind;
    const bool is_a_share = dataset.has_samples(row)
                                ? !selection.functions.empty()
                                : kind == Frame::Kind::region && !selection.regions.empty();
    if (is_context_kept(selection, dataset, row) ||
        (is_data_row(dataset, row) && !selection.functions.empty())) {
      kept.push_back(std::move(row));
    } else if (is_a_share) {
      const double seconds = row.number(Role::own_seconds);
      if (kind == Frame::Kind::region) {
        row.context = dataset.context_of(root_context, {kind, others_name});
        row.cells = {{measure_of(Role::seconds), seconds}, {measure_of(Role::own_seconds), seconds}};
      } else {
        row.context = dataset.context_of(
            root_context, {kind == Frame::Kind::call ? kind : Frame::Kind::function, "", others_name});
        if (kind == Frame::Kind::line) row.context = dataset.context_of(row.context, {kind});
      }
      const auto [entry, is_new] =
          position_of.try_emplace({row.location, row.context, row.cells[0].measure}, kept.size());
      if (is_new) {
        kept.push_back(std::move(row));
      } else {
        for (const std::size_t cell : {0, 1})
          kept[entry->second].cells[cell].number += row.cells[cell].number;
      }
    }
  }
  dataset.rows = std::move(kept);
  for (Process& process : dataset.processes) {
    if (selection.functions.empty()) process.sampled.clear();
  }
}

}  // namespace countwise
