#pragma once

#include "analysis/named_values.hpp"

namespace countwise {

// What a result shows. Text, JSON and the page give the same ones.
struct Finding {
  std::string code;                 // never changes, such as "memory-bound"
  std::string text;                 // whole sentences, with the evidence
  std::optional<double> seconds{};  // that it costs, where that is known
  std::string next{};               // a command to run
};

// What limits the program, on what evidence, and what to run next. The values cover `seconds` of the job's
// time. Nothing unless the overview or a tree was asked for, and nothing is concluded from a value that is
// suspect or not measured.
std::optional<Finding> verdict_on(const NamedValues& values, const Job& job, double seconds);
// The same for the computing time of a profile, whose next command begins with `launch_prefix`.
std::optional<Finding> verdict_on_computing(const NamedValues& values, const Job& job, double seconds,
                                            const std::string& launch_prefix);

bool is_overview(const NamedValues& values);
// Whether a command is starved of a CPU, or held up by its input and output.
std::optional<Finding> stall_of(const Job& job, const NamedValues& resources);

}  // namespace countwise
