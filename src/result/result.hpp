#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "estimate/value.hpp"
#include "estimate/work.hpp"
#include "result/rank.hpp"

// What one process measured, complete enough to be saved, shown and merged on another machine.
namespace countwise {

// One thread, CPU, core, package or kind of core.
struct Subtotal {
  std::string name;  // "core 3"
  std::optional<int> package;
  Values values;
};

// The time since the interval before.
struct Interval {
  double end = 0;  // seconds from the start
  Values values;
  std::vector<Subtotal> subtotals;
};

// All the calls of one named region in one thread.
struct Region {
  std::string name;
  int thread = 0;
  std::uint64_t calls = 0;
  double seconds = 0;
  Work work;
  Values values;
};

struct Result {
  std::string subject;  // the command line, or "process 12", "CPU 0-3"
  std::string host;
  double started = 0;  // seconds since 1970
  double seconds = 0;
  std::optional<int> exit_status;  // the command's
  std::string cut_off;             // why the run ended early, as a clause: "it was killed by signal 11"
  std::optional<Rank> rank;
  bool spread = false;             // ranks, or a region's threads, each counted their own groups
  Work work;                       // only its anchors, which are counted where the groups are spread
  std::vector<std::string> notes;  // whole sentences

  std::vector<ValueDefinition> definitions;
  Values values;  // of the whole run; empty if there are only regions
  std::vector<Subtotal> subtotals;
  std::vector<Interval> intervals;
  std::vector<Region> regions;
};

// Sets `host`, `started` and `rank`, from here and now.
Result begin_result();

// Each region once, in order of first appearance, added up over its threads. `thread` becomes their number,
// and `seconds` those of the slowest.
std::vector<Region> regions_over_threads(const Result& result);

}  // namespace countwise
