#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <set>

#include "dataset/interned.hpp"
#include "dataset/process.hpp"
#include "estimate/value.hpp"
#include "estimate/work.hpp"

// The one model of results. Counts, regions, timelines and profiles are all cells, keyed by a measure, a
// location, a context and a time. docs/architecture.md says which cells each of them has.
namespace countwise {

// What a cell's number is. All but `value` are plain numbers that add up.
enum class Role : std::uint8_t {
  seconds,
  own_seconds,  // without the regions inside
  calls,
  instructions,  // the work by which spread groups are scaled
  cycles,
  busy_time,  // the nanoseconds for which the targets ran
  value,      // an event or a metric
  samples,    // of the event that the measure names
  weight,     // the events that those samples stand for
  accesses,   // samples of data addresses, by the event that the measure names
  latency,    // the cycles that those accesses took
  subset,     // those of a row's accesses that have what the measure names, such as a level of cache
  footprint,  // of an object: its bytes or its blocks, as the measure names
};

struct Measure {
  Role role = Role::value;
  ValueDefinition definition{};

  bool operator<(const Measure& other) const;
};

// Every dataset begins with one measure for each role before `value`.
constexpr Id measure_of(Role role) {
  return static_cast<Id>(role);
}

// A process, or a part of what it measured.
struct Location {
  enum class Kind : std::uint8_t { process, thread, cpu, core, package, node, core_kind };

  Id process = 0;
  Kind kind = Kind::process;
  int number = 0;
  std::string name{};  // a thread's, or a kind of core's
  std::optional<int> package{};
  int cpus = 0;
  int program = 0;  // of a thread with regions: which of the programs that the command started it is in

  bool operator<(const Location& other) const {
    return std::tie(process, kind, number, name, package, cpus, program) <
           std::tie(other.process, other.kind, other.number, other.name, other.package, other.cpus,
                    other.program);
  }
};

// One step of a context.
struct Frame {
  enum class Kind : std::uint8_t {
    root,
    region,
    exclusive,    // below a region: its values without the regions inside
    call,         // a frame of a call stack
    function,     // where samples fell, whoever called it
    line,         // below a function
    storage,      // a kind of data, such as the heap
    object,       // below that: an allocating line or a variable. The functions that access it are below it
    first_touch,  // below an object, and above the functions that first touched its pages
    cache_line,   // below an object: one that threads contend for
    time,         // where a profiled thread's time went, in the whole run or in the region above it
    mpi,          // below that: an MPI function
    parallel,     // or OpenMP's parallel regions
    site,         // below either: the line that calls it
    size,         // below a site: messages of up to 2 to the power of `line` bytes
    collective,   // below a site: one call, under a name that is the same in all ranks
  };

  Kind kind = Kind::root;
  std::string name{};  // for a line, its text
  std::string file{};  // a function's module, or a line's source file
  int line = 0;

  bool operator<(const Frame& other) const {
    return std::tie(kind, name, file, line) < std::tie(other.kind, other.name, other.file, other.line);
  }
};

// A path of frames. Its number is greater than its parent's.
struct Context {
  Id parent = 0;
  Id frame = 0;

  bool operator<(const Context& other) const {
    return std::tie(parent, frame) < std::tie(other.parent, other.frame);
  }
};
inline constexpr Id root_context = 0;

struct Cell {
  Id measure = 0;
  double number = 0;
  std::shared_ptr<const Value> details{};  // null for an exact value of which `number` tells all

  Value value() const;
};
Cell cell_of(Id measure, const ValueDefinition& definition, const Value& value);

// The cells that differ only in their measure.
struct Row {
  Id location = 0;
  Id context = root_context;
  // In a timeline, the microseconds from the process's start to the end of the interval. Otherwise 0.
  std::int64_t end = 0;
  std::vector<Cell> cells{};

  bool is_timed() const { return end != 0; }
  // These two are for the roles before `value`. A row that lacks the cell gives 0, and 0 adds none.
  double number(Role role) const;
  void add(Role role, double number);
  Work work() const { return {.instructions = number(Role::instructions), .cycles = number(Role::cycles)}; }
};

using RowSink = std::function<void(const Row&)>;
// Gives further rows of a dataset one by one, so that they need never be in memory together.
using RowSource = std::function<void(const RowSink&)>;

struct Dataset {
  Dataset();

  std::deque<Process> processes;
  Interned<Measure> measures;
  Interned<Location> locations;
  Interned<Frame> frames;
  Interned<Context> contexts;
  std::vector<Row> rows;
  // Of files that were left out, as sentences: those of an earlier job, and those that could not be read.
  std::set<std::string> stale;
  std::set<std::string> unreadable;

  // These add what is new.
  Id context_of(Id parent, const Frame& frame) { return contexts.id_of({parent, frames.id_of(frame)}); }
  std::vector<Id> measures_of(const std::vector<ValueDefinition>& definitions);

  // With a cell for each value. `ids` are their measures.
  Row row_of(Id location, Id context, const std::vector<Id>& ids, const Values& values) const;
  const Frame& frame_of(Id context) const { return frames[contexts[context].frame]; }
  const Process& process_of(const Row& row) const { return processes.at(locations[row.location].process); }
  // The outermost first, without the root.
  std::vector<Id> path_of(Id context) const;
  // Whether it holds a process's values for the whole of its run.
  bool is_whole_run(const Row& row) const;
  bool has_samples(const Row& row) const;
};

}  // namespace countwise
