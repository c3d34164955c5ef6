#pragma once

#include "analysis/call_tree.hpp"

namespace countwise {

// A position in CallTree::functions, and the samples that came through it.
using Caller = std::pair<std::size_t, Hits>;

// For each of the tree's functions, those that called it, the heaviest first. Under recursion a sample counts
// for the caller of the outermost call, so the callers never add up to more than the function's own total.
std::vector<std::vector<Caller>> direct_callers(const CallTree& tree);

}  // namespace countwise
