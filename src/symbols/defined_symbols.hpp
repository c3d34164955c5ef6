#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace countwise {

// Those of the names that an ELF file defines. Nothing if it is stripped or cannot be read.
std::optional<std::set<std::string>> defined_symbols(const std::string& path,
                                                     const std::set<std::string, std::less<>>& names);

// The shared libraries that it names itself. None if it cannot be read.
std::vector<std::string> needed_libraries(const std::string& path);

}  // namespace countwise
