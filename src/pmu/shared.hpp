#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "pmu/rules.hpp"

// The PMUs that a core, a package or a node shares.
namespace countwise {

// "uncore_imc" for "uncore_imc_3", and "arm_dmc620" for "arm_dmc620_10008c000".
std::string family_of_pmu(std::string_view pmu);

// How long a counter of that PMU may stand still between updates.
std::uint64_t update_nanoseconds(std::string_view pmu);

// Any event can use any counter. `counters` is 0 unless a trial has found how many there are.
std::unique_ptr<Rules> shared_rules(std::string_view pmu, std::size_t counters);

}  // namespace countwise
