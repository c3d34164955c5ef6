#pragma once

#include "backend/sampling.hpp"

// What is asked of a sampler of data addresses, and what it gives back.
namespace countwise {

// What served an access. The last three are on another NUMA node.
enum class Level : std::uint8_t {
  unknown,
  l1,
  fill_buffer,
  l2,
  l3,
  other_cache,  // another core's on this node, or a fourth level
  beyond_l1,    // the CPU says no more
  memory,
  remote_cache,
  remote_memory,
  remote,  // the CPU does not say whether a cache or memory
};
inline constexpr std::size_t level_count = static_cast<std::size_t>(Level::remote) + 1;

enum class Access : std::uint8_t {
  load,
  store,
  other,    // the event does not say which
  fault,    // of a page
  pointer,  // no access at all: a register held the address
};

struct DataSample {
  std::uint64_t time = 0;  // CLOCK_MONOTONIC
  std::uint64_t address = 0;
  std::uint64_t instruction = 0;
  std::uint64_t caller = 0;  // of a fault: the return address, if the function has no frame of its own
  std::uint64_t period = 0;
  std::uint64_t page_bytes = 0;  // of a fault; 0 if it is not known
  std::uint32_t latency = 0;     // in cycles; likewise
  int process = 0;
  int thread = 0;
  int cpu = 0;
  std::uint8_t event = 0;  // position in DataJob::events
  Access access = Access::other;
  Level level = Level::unknown;
  bool is_contended = false;  // the line was modified in another core's cache
};

struct ProcessChange {
  enum class Kind : std::uint8_t { code_mapped, data_mapped, executed, named, started, ended };

  Kind kind = Kind::ended;
  std::uint64_t time = 0;
  int process = 0;
  int thread = 0;
  int parent = 0;
  int parent_thread = 0;
  CodeMapping mapping{};  // its path is a thread's name too
};

// In no order.
struct DataRecords {
  std::vector<DataSample> samples;
  std::vector<ProcessChange> changes;
};

// How an event's records are to be read.
enum class DataSource : std::uint8_t {
  page_faults,
  registers,
  marked,  // Power
  pebs,    // Intel
  ibs,     // AMD
  spe,     // Arm
  other,
};

// What one PMU samples of an event.
struct DataEventPart {
  std::vector<Encoding> attempts;  // the first that opens is taken
  std::optional<Encoding> leader{};
};

struct DataEvent {
  std::string name;
  DataSource source = DataSource::other;
  std::vector<DataEventPart> parts{};
  SampleRate rate{};
  Access access = Access::other;  // of the samples that do not say
  bool is_optional = false;       // the run goes on if it cannot be opened
  std::string note{};             // what a reader of its samples must know, in whole sentences
};

struct DataJob {
  std::vector<DataEvent> events;
  int thread = 0;  // with the threads and processes that it starts
  bool starts_on_exec = true;
  Modes modes = user_mode;
  std::size_t buffer_bytes = 0;   // for each event on each CPU; 0 for as much as is sensible
  std::vector<int> bound_cpus{};  // where the thread may run, if that is known
  std::size_t sharers = 1;        // the processes on this node that sample at once
};

// How the sampling of one event went.
struct DataOutcome {
  std::string refusal{};  // why it could not be opened, in whole sentences; "" if it was
  SampleLosses losses{};
};

}  // namespace countwise
