#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "core/json.hpp"
#include "core/json_reader.hpp"
#include "dataset/dataset.hpp"

// The members that describe a process or a measure, which are the same in both formats.
namespace countwise {

// As saved, in the order of their enumerations.
inline constexpr std::array kind_names{"counts", "regions", "profile"};
inline constexpr std::array role_names{"seconds",   "own_seconds", "calls",    "instructions", "cycles",
                                       "busy_time", "value",       "samples",  "weight",       "accesses",
                                       "latency",   "subset",      "footprint"};
inline constexpr std::array location_names{"process", "thread", "cpu", "core", "package", "node", "kind"};
inline constexpr std::array frame_names{"root",     "region", "exclusive",   "call",       "function", "line",
                                        "storage",  "object", "first_touch", "cache_line", "time",     "mpi",
                                        "parallel", "site",   "size",        "collective"};
inline constexpr std::array status_names{"exact", "estimated", "suspect", "not-measured"};

template <typename Enumeration>
const char* saved_name(std::span<const char* const> names, Enumeration item) {
  return names[static_cast<std::size_t>(item)];
}

inline constexpr const char* time_kind = "time";
// In the names of files, and for what a file holds. A result replaces only one of its own kind.
inline const char* stored_kind_of(const Process& process) {
  return process.is_profiled ? time_kind : saved_name(kind_names, process.kind);
}

template <typename Enumeration>
Enumeration named_in(std::span<const char* const> names, const JsonField& field) {
  const auto found = std::ranges::find(names, field.get<std::string>());
  if (found == names.end()) throw field.wrong("is unknown");
  return static_cast<Enumeration>(found - names.begin());
}

// "core 3", "thread 1234 solver".
std::string name_of(const Location& location);

void put_process(Json& object, const Process& process);
// Those of its members in which the runs of -r differ.
void put_times(Json& object, const Process& process);
Json platform_json(const Platform& platform);
void put_sampling(Json& object, const Sampling& sampling);
// What a value is, for a reader: its unit, description and so on.
void put_description(Json& object, const ValueDefinition& definition);
// That, and what it takes to add it up.
void put_definition(Json& object, const ValueDefinition& definition);

// The reverse of each. They throw for a member that is wrong.
void read_process(const JsonField& object, Process& process);
void read_times(const JsonField& object, Process& process);
Sampling sampling_in(const JsonField& object);
ValueDefinition definition_in(const JsonField& object);
// From 0 to 1.
double share_in(const JsonField& field, double fallback);
// Of a plain number: not negative, and so small that no sum overflows.
double amount_in(const JsonField& field, Role role);

}  // namespace countwise
