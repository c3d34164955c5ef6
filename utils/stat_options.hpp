#pragma once

#include <chrono>

#include "command_line.hpp"
#include "run/run_options.hpp"

namespace countwise {

// The value of `option`, a number of `unit`. Nothing for "".
std::optional<std::chrono::nanoseconds> duration_in(const std::string& text, const char* option,
                                                    const char* unit, double unit_ns);

// Declares stat's own options, parses the line and checks them.
// The argument of -p.
std::vector<int> processes_in(const std::string& list);

RunOptions parse_stat_options(CommandLine& line);
// The argument of -r, or 1.
std::size_t repeats_in(const std::optional<std::size_t>& given);

// The argument of -D, as RunOptions::delay has it.
std::optional<std::chrono::nanoseconds> delay_in(const std::string& text);

}  // namespace countwise
