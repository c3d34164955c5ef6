#pragma once

#include <string>
#include <vector>

namespace countwise {

// One line that a shell splits into exactly these words.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace countwise
