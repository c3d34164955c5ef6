#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/tables.hpp"
#include "machine/cpu_model.hpp"
#include "pmu/rules.hpp"

// What the families of CPUs share: one PMU's counters, and its rows of the tables.
namespace countwise {

// A number in a built-in table.
std::uint64_t table_number(std::string_view text);

constexpr std::uint64_t bit_field(std::uint64_t word, int first, int last) {
  return word >> first & ((std::uint64_t{2} << (last - first)) - 1);
}

// A row of a CPU's generic-events.
struct NativeCodes {
  std::uint32_t type;
  std::uint64_t config;
  std::vector<std::uint64_t> codes;
};

// A row of an Intel CPU's masks or registers.
struct CodeRule {
  struct Range {
    std::uint64_t mask, first, last;
  };
  std::vector<Range> codes;
  std::vector<std::string_view> fields;  // those after the codes
};

// All that the tables say of one model.
struct Model {
  // The settings of the same names.
  std::string_view family, general_counters, first_counter, probes, fixed_counters, watchdog;
  std::vector<NativeCodes> generic_events;
  std::vector<CodeRule> counter_rules;
  std::vector<CodeRule> register_rules;
  bool known = true;
};

// Parsed on first use, and kept.
const Model& model_of(const Machine& machine, const Pmu& pmu);

struct Core {
  const Model& model;
  std::vector<Counter> counters;
  CounterMask general = 0;
  bool smt = false;

  // 0 if the core has no such counter.
  CounterMask counter_named(std::string_view name) const;
  // The codes that the kernel may program for the encoding. None for a generic event that the table lacks.
  std::vector<std::uint64_t> native_codes(const Encoding& encoding) const;
};

bool is_generic(const Encoding& encoding);
// The demand of an event that asks for one of `counters` and nothing else.
Demand demand_for(CounterMask counters);
// An event of the same PMU, modes and CPU as `follower`, but with this code.
Encoding leader_for(const Encoding& follower, std::uint64_t code);
// `reason` follows "cannot be counted: ".
[[noreturn]] void refuse(const std::string& reason);

// Rules::demands for each family.
std::vector<Demand> power9_demands(const Core& core, const Encoding& encoding);
std::vector<Demand> power10_demands(const Core& core, const Encoding& encoding);
std::vector<Demand> intel_demands(const Core& core, const Encoding& encoding);
std::vector<Demand> amd_demands(const Core& core, const Encoding& encoding);
std::vector<Demand> arm32_demands(const Core& core, const Encoding& encoding);
std::vector<Demand> arm64_demands(const Core& core, const Encoding& encoding);

}  // namespace countwise
