#pragma once

#include "dataset/dataset.hpp"

namespace countwise {

bool is_kept(const Selection& selection, const Process& process);
bool is_location_kept(const Selection& selection, const Dataset& dataset, const Row& row);
// A region is kept with those inside it, and a function with every stack that it is on.
bool is_context_kept(const Selection& selection, const Dataset& dataset, const Row& row);
// Whether all the function's samples are kept, and not only those that it has beside another.
bool is_function_kept(const Selection& selection, std::string_view name);

// Nobody reads or types a C++ function's parameters.
std::string_view without_parameters(std::string_view function);

// Stands for the regions or functions that a dataset was cut from.
inline constexpr const char* others_name = "[others]";

// Leaves only the rows whose contexts it keeps. The time and samples of the others become one row for each
// thread, so that shares stay those of the whole.
void fold_other_contexts(Dataset& dataset, const Selection& selection);

}  // namespace countwise
