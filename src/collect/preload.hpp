#pragma once

#include <string>

namespace countwise {

// Has the commands that start from now on load one of countwise's own libraries, such as
// "libcountwise-profile.so". Returns its path. Throws if it is not installed.
std::string preload_into_commands(const std::string& library);

}  // namespace countwise
