#pragma once

#include "report/region_tree.hpp"

// What a result shows, in whole sentences. Nothing is concluded from a value that is suspect or not measured.
namespace countwise {

// Null unless the value of that name is exact or estimated. Modes and a kind of core may be part of its name.
const Value* sound_value(const std::vector<ValueDefinition>& definitions, const Values& values,
                         std::string_view name);

// What limits the program, on what evidence, and what to run next. "" unless the overview or a tree was asked
// for.
std::string verdict_of(const Report& report, const RegionTree& tree);
// That, the hottest regions, imbalance, and what was not measured.
std::vector<std::string> findings_of(const Report& report, const RegionTree& tree);

}  // namespace countwise
