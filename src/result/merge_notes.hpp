#pragma once

#include "result/merge.hpp"

namespace countwise {

// Each with the ranks that make it.
using RankNotes = std::vector<std::pair<std::string, std::vector<int>>>;

// As sentences, which name the ranks unless all make the note.
std::vector<std::string> notes_of_ranks(const Report& report, const RankNotes& own);

// What the reader of a merged report must know: missing and cut-off ranks, signs of another job's files,
// imbalance under spreading, and `own`, the ranks' notes.
std::vector<std::string> notes_on_merge(const Report& report, const RankNotes& own);

// A warning if workers that each counted their own groups differ in work, or if that is unknown; or else "".
// `noun` is "rank" or "thread".
std::string imbalance_note(std::string_view noun, const std::vector<std::pair<int, Work>>& workers);

}  // namespace countwise
