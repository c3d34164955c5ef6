#pragma once

#include "render/table.hpp"

// GitHub's Markdown, for a pull request.
namespace countwise {

// It stays text: no mark-up, link or mention comes of it.
std::string markdown_text(std::string_view text);
// A cell that is good or bad is bold.
std::string markdown_table(const Table& table);

}  // namespace countwise
