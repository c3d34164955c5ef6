#pragma once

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
  std::vector<std::string> reasons;  // for values that are not exact: each once, with the names it is for
};

// `ranges` is empty unless merged.
Section section_of(const Report& report, std::string title, const Values& values,
                   const std::vector<Range>& ranges = {});
// The whole run, then the regions: each over all its threads.
std::vector<Section> main_sections(const Report& report);
// The subtotals, and each thread of a region that has several.
std::vector<Section> detail_sections(const Report& report);

// "./solver: rank 3 of 64 on node7, 1.234 s".
std::string headline_of(const Report& report);
// The result's notes, after one that says why it was cut off.
std::vector<std::string> notes_of(const Report& report);

// "1,234,567", "0.532", "12.3".
std::string number_text(double number, bool is_count);
std::string value_text(const ValueDefinition& definition, const Value& value);

}  // namespace countwise
