#include "symbols/allocated_variables.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace countwise {
namespace {

using VariableNames = std::vector<std::string>;
constexpr std::size_t not_found = std::string_view::npos;
constexpr std::size_t longest_statement = 40;  // in lines

bool is_in_name(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != not_found; });
}

// The first of `letters` that is in no brackets, from `start` on. A bracket that closes too soon counts.
std::size_t find_outside(std::string_view text, std::string_view letters, std::size_t start = 0) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (depth == 0 && letters.find(text[at]) != not_found) return at;
    if (text[at] == '(' || text[at] == '[' || text[at] == '{') ++depth;
    if (text[at] == ')' || text[at] == ']' || text[at] == '}') --depth;
  }
  return not_found;
}

std::vector<std::string_view> list_items(std::string_view text) {
  std::vector<std::string_view> items;
  for (std::size_t comma = 0; comma != not_found; text.remove_prefix(comma + 1)) {
    comma = find_outside(text, ",");
    items.push_back(trimmed(text.substr(0, comma)));
  }
  return items;
}

// What is between the bracket at `open` and its partner.
std::string_view bracketed(std::string_view text, std::size_t open) {
  return text.substr(open + 1, find_outside(text, ")]}", open + 1) - open - 1);
}

// The variable that the text ends with, as in "grid->rows[i]". "" if it ends otherwise.
std::string last_variable(std::string_view text) {
  text = trimmed(text);
  std::size_t start = text.size();
  for (int depth = 0; start > 0; --start) {
    const char letter = text[start - 1];
    depth += letter == ']' ? 1 : letter == '[' ? -1 : 0;
    const bool is_arrow = letter == '>' && start > 1 && text[start - 2] == '-';
    if (is_arrow) --start;
    if (depth == 0 && !is_arrow && !is_in_name(letter) && letter != '.' && letter != '[') break;
  }
  text.remove_prefix(start);
  if (text.starts_with("this->")) text.remove_prefix(6);
  return !text.empty() && is_in_name(text.front()) ? std::string(text) : "";
}

// With its star, unless that belongs to a type.
std::string assigned_variable(std::string_view left) {
  const std::string name = last_variable(left);
  return !name.empty() && trimmed(left) == '*' + name ? '*' + name : name;
}

// After the head of a function that begins on the same line.
std::string_view without_function_head(std::string_view statement) {
  const std::size_t open = statement.find('('), brace = find_outside(statement, "{=");
  const bool is_head = open < brace && brace != not_found && statement[brace] == '{' &&
                       (trimmed(statement.substr(0, brace)).ends_with(')') ||
                        trimmed(statement.substr(0, brace)).ends_with("const"));
  return is_head ? statement.substr(brace + 1) : statement;
}

// As in "std::vector<double> a(n), b(n)".
VariableNames declared_containers(std::string_view statement) {
  const std::size_t open = statement.find('<');
  if (open == not_found || open > find_outside(statement, "(=") ||
      !has_any(statement.substr(0, open), {"vector", "valarray", "unique_ptr", "shared_ptr"}))
    return {};
  std::size_t at = open;
  for (int depth = 0; at < statement.size() && (depth += statement[at] == '<'   ? 1
                                                         : statement[at] == '>' ? -1
                                                                                : 0) > 0;)
    ++at;
  VariableNames names;
  for (const std::string_view item : list_items(statement.substr(std::min(at + 1, statement.size())))) {
    const std::size_t end = item.find_first_of("({=");
    if (end != not_found) names.push_back(last_variable(item.substr(0, end)));
  }
  return names;
}

// Whether the value is that of an allocator's call, after any casts.
bool is_allocation(std::string_view value) {
  while (true) {
    value = trimmed(value);
    if (value.starts_with("new ") || value.starts_with("new(")) return true;
    const std::size_t open = value.find('(');
    if (open == not_found) return false;
    const std::string callee = lower_case(value.substr(0, open));
    if (callee.empty()) {
      value.remove_prefix(std::min(bracketed(value, 0).size() + 2, value.size()));
    } else if (callee.find("_cast<") != not_found) {
      value.remove_prefix(open + 1);
    } else {
      return has_any(callee,
                     {"alloc", "mmap", "mremap", "memalign", "make_unique", "make_shared", "vector<"}) &&
             callee.find("posix_memalign") == not_found;
    }
  }
}

void add_assigned(std::string_view statement, VariableNames& names) {
  for (std::size_t at = statement.find('='); at != not_found; at = statement.find('=', at + 1)) {
    const std::string_view value = statement.substr(at + 1);
    if (!value.starts_with('=') && is_allocation(value.substr(0, find_outside(value, ")"))))
      names.push_back(assigned_variable(statement.substr(0, at)));
  }
}

void add_arguments_and_members(std::string_view statement, VariableNames& names) {
  for (const std::string_view call : {"posix_memalign(", "memory->create(", "memory->grow("}) {
    if (const std::size_t at = statement.find(call); at != not_found)
      names.push_back(last_variable(list_items(bracketed(statement, at + call.size() - 1)).front()));
  }
  for (const std::string_view call :
       {".resize(", ".reserve(", ".assign(", ".push_back(", ".emplace_back(", ".reset(new"}) {
    if (const std::size_t at = statement.find(call); at != not_found)
      names.push_back(last_variable(statement.substr(0, at)));
  }
}

VariableNames in_c(std::span<const std::string_view> lines, std::size_t index) {
  const auto code_of = [&](std::size_t at) {
    return trimmed(lines[at].substr(0, std::min(lines[at].find("//"), lines[at].find("/*"))));
  };
  // A long statement is often broken after its "=".
  std::string text(index > 0 && code_of(index - 1).ends_with('=') ? code_of(index - 1) : "");
  text += code_of(index);
  VariableNames names;
  bool has_container = false;
  for (std::string_view statement : split(text, ';')) {
    statement = without_function_head(statement);
    const VariableNames declared = declared_containers(statement);
    names.insert(names.end(), declared.begin(), declared.end());
    has_container = has_container || !declared.empty();
    if (!declared.empty()) continue;
    const std::size_t known = names.size(), equals = statement.find('=');
    add_assigned(statement, names);
    add_arguments_and_members(statement, names);
    // A copy of a container allocates too.
    if (has_container && names.size() == known && equals != not_found &&
        trimmed(statement.substr(equals + 1)) == last_variable(statement))
      names.push_back(last_variable(statement.substr(0, equals)));
  }
  return names;
}

// With the lines that it continues and that continue it, and without comments or blanks.
std::string fortran_statement(std::span<const std::string_view> lines, std::size_t index,
                              bool is_fixed_form) {
  const auto code_of = [&](std::size_t at) { return trimmed(lines[at].substr(0, lines[at].find('!'))); };
  const auto continues = [&](std::size_t at) {
    if (at == 0 || at >= lines.size()) return false;
    return is_fixed_form ? lines[at].size() > 5 && lines[at].starts_with("     ") && lines[at][5] != ' ' &&
                               lines[at][5] != '0'
                         : code_of(at - 1).ends_with('&');
  };
  std::size_t first = index;
  while (continues(first) && index - first < longest_statement) --first;
  std::string text;
  for (std::size_t at = first; at == first || (continues(at) && at - first < longest_statement); ++at)
    text += code_of(at).substr(is_fixed_form && at > first && !code_of(at).empty() ? 1 : 0);
  std::erase_if(text, [](char letter) { return letter == '&' || letter == ' ' || letter == '\t'; });
  return text;
}

void add_from_fortran(std::string_view statement, VariableNames& names) {
  if (lower_case(statement).starts_with("if("))
    statement.remove_prefix(std::min(bracketed(statement, 2).size() + 4, statement.size()));
  constexpr std::string_view keyword = "allocate(";
  if (!lower_case(statement).starts_with(keyword)) {
    // An assignment allocates its variable, unless it needs a temporary array, as a call or a section may.
    // One that has the variable on both sides allocates nothing else.
    const std::size_t equals = statement.find('=');
    if (equals == not_found || statement.find_first_of("([") != not_found) return;
    std::string operands = lower_case(statement.substr(equals + 1));
    std::ranges::replace_if(
        operands, [](char letter) { return !is_in_name(letter) && letter != '%'; }, ' ');
    if (!has_word(operands, lower_case(statement.substr(0, equals))))
      names.emplace_back(statement.substr(0, equals));
    return;
  }
  std::string_view list = bracketed(statement, keyword.size() - 1);
  if (const std::size_t type_end = find_outside(list, ":"); type_end != not_found)
    list.remove_prefix(std::min(type_end + 2, list.size()));
  for (const std::string_view item : list_items(list)) {
    if (find_outside(item, "=") != not_found) continue;
    // The last brackets hold its bounds.
    std::size_t last_part = 0;
    for (std::size_t next = find_outside(item, "%"); next != not_found;
         next = find_outside(item, "%", next + 1))
      last_part = next;
    names.emplace_back(item.substr(0, item.find_first_of("([", last_part)));
  }
}

}  // namespace

std::vector<std::string> allocated_variables(std::string_view file, std::span<const std::string_view> lines,
                                             int number) {
  if (number < 1 || number > std::ssize(lines)) return {};
  const auto index = static_cast<std::size_t>(number) - 1;
  const std::string extension = lower_case(file.substr(std::min(file.rfind('.'), file.size())));
  VariableNames names;
  if (extension.starts_with(".f")) {
    const std::string text = fortran_statement(lines, index, extension == ".f" || extension == ".for");
    for (const std::string_view statement : split(text, ';')) add_from_fortran(statement, names);
  } else {
    names = in_c(lines, index);
  }
  return std::ranges::count(names, "") > 0 ? VariableNames() : names;
}

}  // namespace countwise
