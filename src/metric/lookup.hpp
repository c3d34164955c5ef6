#pragma once

#include "metric/dictionary.hpp"

// From a name as the user typed it to a quantity, or to a message.
namespace countwise {

struct Lookup {
  Meaning meaning;
  // For a preset or a metric, the two parts of the name.
  std::string_view base;
  std::string_view modifiers;
};

Lookup look_up(Dictionary& dictionary, std::string_view name);

// For a name that look_up() does not know, and an item of -M that selects nothing. The error is one of
// unavailability if that is a built-in metric of other CPUs.
[[noreturn]] void refuse_unknown_name(Dictionary& dictionary, std::string_view name);
[[noreturn]] void refuse_unknown_selector(Dictionary& dictionary, std::string_view selector);

Quantity event_quantity(std::string_view name, Event event);
Quantity formula_quantity(Dictionary& dictionary, const Definition& definition, std::string_view name,
                          Modes modes);

}  // namespace countwise
