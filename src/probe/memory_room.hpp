#pragma once

#include "machine/machine.hpp"

namespace countwise {

// The bytes that this process can still take: the machine's, or what is left under the limits of its cgroups
// and of "ulimit -v" and "-d". 0 if that is unknown. `root` stands before /proc and /sys.
std::uint64_t memory_room(const Machine& machine, const std::string& root = "");

}  // namespace countwise
