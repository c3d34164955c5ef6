#pragma once

#include "result/merge.hpp"

namespace countwise {

// What the reader of a merged report must know: missing and cut-off ranks, signs of another job's files,
// imbalance under spreading, and `own`, the ranks' notes, each with the ranks that make it.
std::vector<std::string> notes_on_merge(const Report& report,
                                        const std::vector<std::pair<std::string, std::vector<int>>>& own);

// A warning if workers that each counted their own groups differ in work, or if that is unknown; or else "".
// `noun` is "rank" or "thread".
std::string imbalance_note(std::string_view noun, const std::vector<std::pair<int, Work>>& workers);

}  // namespace countwise
