#pragma once

#include "core/error.hpp"
#include "metric/dictionary.hpp"

// Turns a definition into a quantity of one machine.
namespace countwise {

// How deep terms may lie, through all the metrics that a formula refers to.
inline constexpr std::size_t max_binding_depth = 500;

// Leaves the name and the parent to the caller. `modes` go to the operands that name none of their own.
Quantity bind_definition(Dictionary& dictionary, const Definition& definition, Modes modes);

// The first of a preset's definitions that this machine can count.
const Definition& countable_preset(Dictionary& dictionary, std::string_view name);

Error no_counters_for(std::string_view name, const Machine& machine);

// Whether an error from these says that the machine lacks something, and not that a definition is wrong.
bool means_unavailable(const Error& error);

}  // namespace countwise
