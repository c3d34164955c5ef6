#include "render/markdown.hpp"

#include "core/text.hpp"

namespace countwise {

std::string markdown_text(std::string_view text) {
  const std::string shown = printable(text);
  const auto is_in_word = [&](std::size_t at) {
    const char letter = at < shown.size() ? lower_case(shown.substr(at, 1))[0] : ' ';
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
  };
  std::string escaped;
  for (std::size_t at = 0; at < shown.size(); ++at) {
    const char letter = shown[at];
    const bool is_mark = std::string_view("\\`*[]<>|~&$").find(letter) != std::string_view::npos ||
                         (letter == '_' && !(is_in_word(at - 1) && is_in_word(at + 1)));
    if (is_mark) escaped += '\\';
    escaped += letter;
    // A backslash does not stop a mention, a reference or an address from becoming a link.
    const bool begins_a_link = letter == '@' || letter == '#' || shown.compare(at, 3, "://") == 0 ||
                               (at >= 2 && shown.compare(at - 2, 4, "www.") == 0);
    if (begins_a_link) escaped += "<!-- -->";
  }
  return escaped;
}

std::string markdown_table(const Table& table) {
  std::string titles = "|", rule = "|", rows;
  for (const Column& column : table.columns) {
    titles += ' ' + markdown_text(column.title) + " |";
    rule += column.content == Content::number ? "--:|" : "---|";
  }
  for (std::vector<TableCell> row : table.rows) {
    row.resize(table.columns.size());
    rows += '|';
    for (const TableCell& cell : row) {
      const bool is_bold = !cell.text.empty() && (cell.style == Style::good || cell.style == Style::bad);
      rows += (is_bold ? " **" : " ") + markdown_text(trimmed(cell.text)) + (is_bold ? "** |" : " |");
    }
    rows += '\n';
  }
  return titles + '\n' + rule + '\n' + rows;
}

}  // namespace countwise
