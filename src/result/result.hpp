#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"
#include "estimate/value.hpp"
#include "estimate/work.hpp"
#include "machine/machine.hpp"
#include "result/rank.hpp"

// What one process measured, complete enough to be saved, shown and merged on another machine.
namespace countwise {

// One thread, CPU, core, package or kind of core.
struct Subtotal {
  std::string name;  // "core 3"
  std::optional<int> package;
  Values values;
  // For perf's columns, and not saved.
  int cpus = 0;
  double busy_time = 0;
};

// The time since the interval before.
struct Interval {
  double end = 0;  // seconds from the start
  Values values;
  std::vector<Subtotal> subtotals;
  double busy_time = 0;  // the nanoseconds for which the targets ran. Not saved
};

// All the calls of one named region in one thread.
struct Region {
  std::string name;
  int thread = 0;
  std::uint64_t calls = 0;
  double seconds = 0;
  Work work;
  Values values;

  std::string parent{};            // the region that was open around its first call, or ""
  bool has_other_parents = false;  // some calls were inside another
  // Without the time in regions inside it. The values are empty if there are none.
  double own_seconds = 0;
  Values own_values{};
  // In a sum: the seconds of the quickest thread, and of all together.
  double least_seconds = 0;
  double all_seconds = 0;
};

// Where a result was measured. Empty in one that version 0.1 saved.
struct Platform {
  std::string cpu{};  // its model, if it has one
  std::string cpu_id{};
  std::string kernel{};
  std::string version{};  // countwise's
  int packages = 0;
  int cores = 0;
  int cpus = 0;
};

Platform platform_of(const Machine& machine);

struct Result {
  std::string subject;  // the command line, or "process 12", "CPU 0-3"
  std::string host;
  Platform platform;
  std::string command;  // as it could be typed; "" if none was counted
  std::string modes;    // of the events that name none: "u" or "uk"
  double started = 0;   // seconds since 1970
  double seconds = 0;
  std::optional<int> exit_status;  // the command's
  std::optional<double> user_seconds;
  std::optional<double> system_seconds;
  std::string cut_off;  // why the run ended early, as a clause: "it was killed by signal 11"
  std::optional<Rank> rank;
  bool spread = false;             // ranks, or a region's threads, each counted their own groups
  Work work;                       // only its anchors, which are counted where the groups are spread
  std::vector<std::string> notes;  // whole sentences

  std::vector<ValueDefinition> definitions;
  Values values;  // of the whole run; empty if there are only regions
  std::vector<Subtotal> subtotals;
  std::vector<Interval> intervals;
  std::vector<Region> regions;
  std::vector<Result> runs;  // if the command was repeated. The rest is then their mean
};

// Sets `host`, `started` and `rank`, from here and now.
Result begin_result();

// Each region once, in order of first appearance, added up over its threads. `thread` becomes their number,
// and `seconds` those of the slowest.
std::vector<Region> regions_over_threads(const Result& result);

// Adds the calls, times and place in the tree of another thread's or rank's region, but not its values.
void add_times(Region& sum, const Region& more);

// Gives each definition that has no description that of the event of its name, if there is one.
void describe_events(const Catalog& catalog, std::vector<ValueDefinition>& definitions);

}  // namespace countwise
