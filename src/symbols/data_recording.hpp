#pragma once

#include <deque>

#include "dataset/data_cells.hpp"
#include "symbols/symbols.hpp"

// Where the samples of data fell. Its size depends on the code that ran and on the threads, and not on the
// samples or the allocations.
namespace countwise {

// A variable, a stack, a named block, or the blocks that one path of calls allocated.
struct DataOrigin {
  static constexpr int no_thread = -2;

  Storage storage = Storage::none;
  std::string name{};
  // Of a variable, its module. Of blocks, one of the calls on that path, which goes on from `callee`.
  Address place{};
  std::optional<Id> callee{};
  int thread = no_thread;  // that first touched it
  // With those of the origins that it is the callee of.
  std::uint64_t live_bytes = 0, peak_bytes = 0, blocks = 0;
  std::uint64_t latest_block = 0;  // its place among all blocks
};

// Who made some accesses, and to what.
struct Accessor {
  Id origin = 0;
  int thread = 0;  // its place among those that began, or -1 for the later ones
  Address code{};
  std::uint8_t event = 0;
  Access access = Access::other;
  int offset = 0;  // in a cache line, where that matters

  bool operator==(const Accessor&) const = default;
};

struct AccessorHash {
  std::size_t operator()(const Accessor& each) const noexcept {
    return (AddressHash()(each.code) * 1'000'003 + each.origin) * 8191 +
           static_cast<std::size_t>(each.thread);
  }
};

// All but the samples are sums of their weights.
struct AccessTally {
  Hits hits;
  double events = 0;  // the same, but that a fault's weight is its page's bytes
  double latency = 0, timed = 0, contended = 0;
  std::array<double, level_count> levels{};

  AccessTally& operator+=(const AccessTally& other);
};

struct NodeTally {
  double placed_bytes = 0, uses = 0, uses_by_others = 0;
};

struct LineTally {
  double writes = 0, contended = 0, handovers = 0;
};

struct SharedLine {
  std::uint64_t address = 0;
  std::unordered_map<Accessor, LineTally, AccessorHash> accessors{};
};

struct DataRecording {
  Recording code{0};  // which keeps the modules
  std::deque<DataOrigin> origins;
  std::vector<std::string> thread_names;
  std::unordered_map<Accessor, AccessTally, AccessorHash> accesses;
  std::map<std::pair<Id, int>, NodeTally> nodes;  // by origin and NUMA node. Empty on a machine with one
  std::vector<SharedLine> shared_lines;           // those that threads took from each other most often
  std::uint64_t programs = 0;                     // that were executed
};

inline std::string_view file_name_of(const Module& module) {
  return std::string_view(module.path).substr(module.path.rfind('/') + 1);
}

// The C library, a compiler's or an allocator, whose code and variables are not the user's.
bool is_runtime_library(const Module& module);

// Adds its objects to a dataset, and its samples by function as any profile has them. `events` names the
// events that the samples number.
void name_objects(const DataRecording& recording, const std::vector<std::string>& events,
                  const SymbolOptions& options, Dataset& dataset, Id process);

}  // namespace countwise
