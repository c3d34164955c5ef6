#pragma once

#include <vector>

#include "plan/group_fitter.hpp"

namespace countwise {

// The bundles that are not part of another one.
std::vector<EventIndices> maximal_bundles(const std::vector<EventIndices>& bundles);

// No packing of the bundles has fewer groups.
std::size_t least_groups(const GroupFitter& fitter, const std::vector<EventIndices>& bundles);

// Groups that fit, with each bundle whole in one of them. Searches for fewer until it has `enough`.
std::vector<EventIndices> pack(const GroupFitter& fitter, const std::vector<EventIndices>& bundles,
                               std::size_t enough);

// Gives the groups' spare counters to the bundles that are in the fewest groups.
void use_spare_counters(const GroupFitter& fitter, const std::vector<EventIndices>& bundles,
                        std::vector<EventIndices>& groups);

// Adds each set to all of the groups, or to none.
void add_where_always_possible(const GroupFitter& fitter, const std::vector<EventIndices>& sets,
                               std::vector<EventIndices>& groups);

std::vector<EventIndices> in_every_group(std::vector<EventIndices> bundles,
                                         const std::vector<EventIndices>& groups);

// For each event, the positions of the sets that have it.
std::vector<std::vector<std::size_t>> sets_by_event(const std::vector<EventIndices>& sets);

}  // namespace countwise
