#include "dataset/time_cells.hpp"

#include <algorithm>
#include <cmath>

namespace countwise {

const ValueDefinition& definition_of(TimeMeasure measure) {
  const auto amount = [](const char* name, const char* unit, const char* description = "") {
    return ValueDefinition{.name = name,
                           .unit = unit,
                           .is_count = unit != std::string_view("s"),
                           .shared = {false},
                           .better = Better::lower,
                           .description = description};
  };
  static const auto& definitions = *new std::array<ValueDefinition, time_measure_count>{
      amount("compute_seconds", "s"),
      amount("mpi_seconds", "s"),
      amount("openmp_wait_seconds", "s"),
      amount("idle_seconds", "s"),
      amount("io_seconds", "s"),
      amount("sleep_seconds", "s"),
      amount("inferred_sleep_seconds", "s"),
      amount("queued_seconds", "s"),
      amount("profiled_seconds", "s"),
      amount("start_up_seconds", "s"),
      amount("mpi_ranks", ""),
      amount("core", ""),
      amount("collective_io_seconds", "s"),
      amount("message_bytes", "B"),
      amount("most_message_bytes", "B"),
      amount("shortest_seconds", "s"),
      amount("between_polls_seconds", "s"),
      amount("threads", ""),
      amount("busy_seconds", "s"),
      amount("imbalance_seconds", "s"),
      amount("scheduling_seconds", "s"),
      amount("mpi_inside_seconds", "s"),
      amount("beside_mpi_seconds", "s"),
      amount("serial_before_seconds", "s"),
      amount("peak_memory_bytes", "B", "The most memory that the command's largest process had resident."),
      amount("io_read_bytes", "B", "What it read by system calls, from files, pipes and devices."),
      amount("io_write_bytes", "B", "What it wrote by system calls, to files, pipes and devices."),
      amount("context_switches", "", "How often its threads slept or lost their CPU.")};
  return definitions.at(static_cast<std::size_t>(measure));
}

bool is_resource(const ValueDefinition& definition) {
  return definition.encodings.empty() &&
         std::ranges::any_of(std::array{TimeMeasure::peak_memory, TimeMeasure::read_bytes,
                                        TimeMeasure::written_bytes, TimeMeasure::context_switches},
                             [&](TimeMeasure each) { return definition_of(each).name == definition.name; });
}

bool is_time_row(const Dataset& dataset, const Row& row) {
  const Frame::Kind kind = dataset.frame_of(row.context).kind;
  return kind >= Frame::Kind::time && kind <= Frame::Kind::collective;
}

void add_cell(Dataset& dataset, Row& row, TimeMeasure measure, const Value& value) {
  const ValueDefinition& definition = definition_of(measure);
  row.cells.push_back(cell_of(dataset.measures.id_of({.definition = definition}), definition, value));
}

void add_cell(Dataset& dataset, Row& row, TimeMeasure measure, double number) {
  // Digits below a nanosecond would be most of the file.
  const double rounded = std::round(std::max(number, 0.0) * 1e9) / 1e9;
  add_cell(dataset, row, measure, Cell{.number = rounded}.value());
}

const Cell* find_cell(const Dataset& dataset, const Row& row, TimeMeasure measure) {
  const std::string& name = definition_of(measure).name;
  const auto found = std::ranges::find_if(
      row.cells, [&](const Cell& cell) { return dataset.measures[cell.measure].definition.name == name; });
  return found == row.cells.end() ? nullptr : &*found;
}

double number_in(const Dataset& dataset, const Row& row, TimeMeasure measure) {
  const Cell* const cell = find_cell(dataset, row, measure);
  return cell == nullptr || !(cell->number > 0) ? 0 : cell->number;
}

}  // namespace countwise
