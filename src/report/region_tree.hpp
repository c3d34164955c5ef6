#pragma once

#include "report/table.hpp"
#include "result/merge.hpp"

namespace countwise {

struct RegionRow {
  std::size_t index = 0;  // in RegionTree::regions, and in a merged report's ranges
  std::size_t depth = 0;
  bool has_children = false;
  bool on_costly_path = false;
};

// A report's regions, each below the one around it and the longest first.
struct RegionTree {
  std::vector<Region> regions;  // each over all its threads
  std::vector<RegionRow> rows;
  double run_seconds = 0;
  std::vector<std::string> notes;  // on what the tree cannot show

  double share_of(double seconds) const { return run_seconds > 0 ? seconds / run_seconds : 0; }
};

RegionTree region_tree_of(const Report& report);
// A row for each of the tree's, with the name first and not indented.
Table region_table(const RegionTree& tree);

}  // namespace countwise
