#pragma once

#include <array>

#include "backend/data_sampling.hpp"
#include "dataset/dataset.hpp"

// The names in the cells of data objects, which recording and analysis have in common. Below the frames of a
// storage and an object:
//
//   context                       location    cells
//   (the object)                  process     its bytes and blocks
//   (the object)                  NUMA node   its bytes there, and its uses from there
//   function, line                thread      accesses, weight, latency, and subsets of that weight
//   first_touch, function, line   thread      accesses, whose weight is in bytes
//   cache_line, function, line    thread      subsets, in samples. The line's frame has the offset
namespace countwise {

enum class Storage : std::uint8_t { heap, mapping, variable, stack, pool, none };
inline constexpr std::array storage_names{"heap", "mapping", "static", "stack", "pool", "none"};

// In the order of Access.
inline constexpr std::array access_names{"loads", "stores", "accesses", "first_touches"};
inline constexpr std::array<const char*, level_count> level_names{
    "unknown", "l1",           "fill_buffer",   "l2",    "l3", "other_cache", "beyond_l1",
    "memory",  "remote_cache", "remote_memory", "remote"};

inline constexpr const char* no_object_name = "[no object]";
inline constexpr const char* no_address_name = "[no address]";

namespace data_cell {
// Footprints.
inline constexpr const char* bytes = "bytes";  // the most that it had at once
inline constexpr const char* blocks = "blocks";
inline constexpr const char* placed_bytes = "placed_bytes";
// Subsets.
inline constexpr const char* timed = "timed";
inline constexpr const char* contended = "contended";
inline constexpr const char* writes = "writes";
inline constexpr const char* handovers =
    "handovers";  // writes soon after another thread's, at another offset
inline constexpr const char* uses = "uses";
inline constexpr const char* uses_by_others = "uses_by_others";  // than the thread that first touched it
}  // namespace data_cell

inline bool is_data_row(const Dataset& dataset, const Row& row) {
  const Role role = row.cells.empty() ? Role::value : dataset.measures[row.cells.front().measure].role;
  return role >= Role::accesses && role <= Role::footprint;
}

}  // namespace countwise
