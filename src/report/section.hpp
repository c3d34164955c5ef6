#pragma once

#include "report/figures.hpp"
#include "report/region_tree.hpp"
#include "report/table.hpp"
#include "report/tree.hpp"
#include "result/merge.hpp"

// What the text and the page have in common.
namespace countwise {

// The values of the whole run, or of one subtotal or region.
struct Section {
  std::string title;  // "" for the whole run
  std::vector<Node> nodes;
  Table table;                       // a row for each node, its name first and not indented
  std::vector<std::string> reasons;  // reasons_in()
};

// `ranges` is empty unless merged.
Section section_of(const Report& report, std::string title, const Values& values,
                   const std::vector<Range>& ranges = {}, const Values& own_values = {});
// The whole run, then the regions: each over all its threads.
std::vector<Section> main_sections(const Report& report, const RegionTree& tree);
// The subtotals, and each thread of a region that has several.
std::vector<Section> detail_sections(const Report& report);

// "./solver: rank 3 of 64 on node7, 1.234 s".
std::string headline_of(const Report& report);
// The result's notes, after one that says why it was cut off.
std::vector<std::string> notes_of(const Report& report);

// For values that are not exact: each once, with the names it is for.
std::vector<std::string> reasons_in(const std::vector<ValueDefinition>& definitions, const Values& values);
std::string outliers_text(const Range& range);
Style style_of(const Value& value);
// "(estimated) " where an exclusive value is less sure than the status beside it says.
std::string exclusive_mark(const Value& inclusive, const Value& own);

}  // namespace countwise
