#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/event.hpp"

// The syntax of the arguments of -e and -M.
namespace countwise {

inline constexpr std::size_t max_name_bytes = 1024;
inline constexpr std::size_t max_request_names = 20'000;

// The letters after a group's closing brace.
struct GroupModifiers {
  Modes modes = 0;            // u, k, h
  int precision = 0;          // p, up to three times
  bool guest = false;         // G
  bool host = false;          // H
  bool exclusive = false;     // e
  bool weak = false;          // W
  bool most_precise = false;  // P

  void apply_to(Event& event) const;
};

// One name, or the names between a pair of braces. They are trimmed, and point into the list.
struct ListItem {
  std::vector<std::string_view> names;
  std::optional<GroupModifiers> group;
};

// Commas and line ends separate items, except for the commas in "pmu/terms/". Empty items are dropped.
std::vector<ListItem> parse_name_list(std::string_view list);

// Throws if a name is over max_name_bytes.
void check_name_length(std::string_view name);

// "NAME:uk" or "pmu/NAME/uk" in two parts. The second is empty if there are no modifiers.
std::pair<std::string_view, std::string_view> split_modifiers(std::string_view name);

// "uk", "u:k" or "u=1:k=0", after the preset or metric `name`.
Modes parse_modes(std::string_view modifiers, std::string_view name);

}  // namespace countwise
