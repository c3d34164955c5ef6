#pragma once

#include "symbols/symbols.hpp"

namespace countwise {

// locate(), for code that a process made while it ran. Python, Node, Java and Julia can name it for perf, in
// /tmp/perf-PID.map.
std::vector<CodeLocation> locate_in_perf_map(const Module& module, std::span<const std::uint64_t> addresses);

}  // namespace countwise
