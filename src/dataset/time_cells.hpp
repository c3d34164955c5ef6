#pragma once

#include <array>

#include "dataset/dataset.hpp"

// The cells that "countwise profile" writes and the analysis reads, and a command's resources.
// docs/architecture.md says which rows have them.
namespace countwise {

enum class TimeMeasure : std::uint8_t {
  // A thread's seconds, which add up.
  computing,
  mpi,
  openmp_wait,
  idle,
  io,
  sleep,           // the part of `idle` that the program chose, and OpenMP did not
  inferred_sleep,  // the part of that which no call showed, and only the kernel's account did
  queued,          // in any of them: ready to run, with no CPU
  // Of a process.
  profiled,
  start_up,       // the seconds from its start until then
  mpi_ranks,      // only if it called MPI_Init
  core,           // only if all its threads are bound to one
  collective_io,  // the part of its `io` in calls that wait for other ranks
  // Of an MPI site, and of one size of its messages.
  bytes,
  most_bytes,
  shortest,
  between_polls,
  // Of a parallel region.
  threads,
  busy,
  imbalance,
  scheduling,
  mpi_inside,
  beside_mpi,
  serial_before,
  // Of a command's whole run.
  peak_memory,
  read_bytes,
  written_bytes,
  context_switches,
};
inline constexpr std::size_t time_measure_count = static_cast<std::size_t>(TimeMeasure::context_switches) + 1;
inline constexpr std::array time_parts{TimeMeasure::computing, TimeMeasure::mpi, TimeMeasure::openmp_wait,
                                       TimeMeasure::idle, TimeMeasure::io};

// The `file` of an MPI function's frame: what may hold its calls up. In the order of ledger_pattern.
inline constexpr std::array call_patterns{"",         "send",       "receive", "start-receive",
                                          "complete", "collective", "poll"};
// The name of a thread's location, unless it is in the OpenMP team.
inline constexpr const char* other_thread_name = "other";

const ValueDefinition& definition_of(TimeMeasure measure);
bool is_resource(const ValueDefinition& definition);

// Whether its context is a Frame::Kind::time or below one.
bool is_time_row(const Dataset& dataset, const Row& row);

void add_cell(Dataset& dataset, Row& row, TimeMeasure measure, const Value& value);
void add_cell(Dataset& dataset, Row& row, TimeMeasure measure, double number);
// Null if the row has none.
const Cell* find_cell(const Dataset& dataset, const Row& row, TimeMeasure measure);
// 0 too if it was not measured.
double number_in(const Dataset& dataset, const Row& row, TimeMeasure measure);

}  // namespace countwise
