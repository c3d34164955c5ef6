#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace countwise {

// The variables that the statement at a line of source allocates, in its order. None unless it plainly says.
// `number` counts from 1, and the file's name tells its language.
std::vector<std::string> allocated_variables(std::string_view file, std::span<const std::string_view> lines,
                                             int number);

}  // namespace countwise
