#pragma once

#include <set>
#include <string>
#include <vector>

#include "machine/machine.hpp"
#include "metric/definition.hpp"

// The metrics in data/cpus and data/other-pmus.tsv.
namespace countwise {

// A metric that differs between the kinds of core is there once for each.
std::vector<Definition> builtin_metrics(const Machine& machine);

// At least the length of that, without reading them.
std::size_t builtin_metric_count(const Machine& machine);

// The names and groups of those of all CPUs, in lower case.
std::set<std::string> builtin_metric_names();

// Whether it is one of the groups that have the same name on every CPU.
bool is_portable_group(std::string_view name);

// "higher", "lower" or "neither", in any letter case.
std::optional<Better> better_named(std::string_view word);

// For a value that was saved without it.
Better usual_better(std::string_view name, bool is_count);

}  // namespace countwise
