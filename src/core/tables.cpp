#include "core/tables.hpp"

#include "core/text.hpp"

namespace countwise {

std::vector<TableRow> table_rows(std::string_view text) {
  std::vector<TableRow> rows;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trimmed(line);
    if (line.empty() || line.front() == '#') continue;
    rows.push_back({number, split(line, '\t')});
    for (std::string_view& field : rows.back().fields) field = trimmed(field);
  }
  return rows;
}

std::string_view table_section(std::string_view text, std::string_view heading) {
  // Only headings hold a square bracket, so the search skips from one to the next.
  for (std::size_t start = 0; !heading.empty(); ++start) {
    start = text.find('[', start);
    if (start == std::string_view::npos) return {};
    const std::size_t end = text.find(']', start);
    if (text.substr(start + 1, end - start - 1) != heading) continue;
    text.remove_prefix(end + 1);
    break;
  }
  return text.substr(0, text.find('['));
}

std::optional<std::string_view> attribute_of(const TableRow& row, std::string_view key) {
  for (std::size_t index = 2; index < row.fields.size(); ++index) {
    const std::string_view field = row.fields[index];
    if (field.starts_with(key) && field.substr(key.size()).starts_with('='))
      return field.substr(key.size() + 1);
  }
  return std::nullopt;
}

}  // namespace countwise
