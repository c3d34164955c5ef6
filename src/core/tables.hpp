#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace countwise {

// The text of a file in the Makefile's TABLES or GENERATED_TABLES, by its base name. Empty if there is none.
std::string_view builtin_table(std::string_view name);

struct TableRow {
  std::size_t line;                      // from 1
  std::vector<std::string_view> fields;  // trimmed; they point into the table's text
};

// The rows of tab-separated text, without blank lines and lines that begin with '#'.
std::vector<TableRow> table_rows(std::string_view text);

// The lines under "[heading]", up to the next heading. With no heading, those before the first.
std::string_view table_section(std::string_view text, std::string_view heading);

// Of the field "key=value" among a row's later fields.
std::optional<std::string_view> attribute_of(const TableRow& row, std::string_view key);

}  // namespace countwise
