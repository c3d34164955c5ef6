// Power9, Power10 and Power11: the event code itself carries every constraint.
#include <algorithm>
#include <array>
#include <span>

#include "core/format.hpp"
#include "pmu/model.hpp"

namespace countwise {
namespace {

constexpr Register l2l3_selector{"the L2/L3 selector"};
constexpr Register cache_selector{"the cache selector"};
constexpr Register radix_scope{"the radix scope bit"};
constexpr Register sampling_mode{"the sampling mode"};
constexpr Register threshold_control{"the threshold control"};
constexpr Register threshold_value{"the threshold comparison value"};

constexpr std::uint64_t instructions_on_pmc5 = 0x500fa;
constexpr std::uint64_t cycles_on_pmc6 = 0x600f4;
constexpr int pmc_shift = 16;

std::uint64_t pmc_of(std::uint64_t code) {
  return bit_field(code, pmc_shift, 19);
}
std::uint64_t unit_of(std::uint64_t code) {
  return bit_field(code, 12, 15);
}
bool is_l2_or_l3(std::uint64_t code) {
  return unit_of(code) >= 6 && unit_of(code) <= 9;
}
bool has_threshold(std::uint64_t code) {
  return bit_field(code, 29, 31) != 0;
}

void check_code(std::uint64_t code, int last_bit, std::span<const std::uint64_t> reserved_modes) {
  if (bit_field(code, 62, 63) != 0)
    refuse("it asks for event-based branches, which countwise does not handle");
  if (bit_field(code, 0, 59) >> last_bit > 1) refuse("its code sets bits that this CPU lacks");
  if (pmc_of(code) > 6) refuse(formatted("its code asks for PMC{}, and the last is PMC6", pmc_of(code)));
  if (pmc_of(code) >= 5 && code != instructions_on_pmc5 && code != cycles_on_pmc6) {
    refuse("PMC5 counts only 0x500fa and PMC6 only 0x600f4");
  }
  const std::uint64_t mode = bit_field(code, 24, 28);
  if (mode % 4 == 3 ||
      std::find(reserved_modes.begin(), reserved_modes.end(), mode) != reserved_modes.end()) {
    refuse(formatted("its sampling mode, {:#x}, is reserved", mode));
  }
  if (bit_field(code, 32, 35) == 0xf || bit_field(code, 36, 39) == 0xf) {
    refuse("its threshold starts or stops at the reserved value 0xf");
  }
}

// What both generations ask of an event on PMC1 to PMC4.
Demand programmable_demand(const Core& core, std::uint64_t code) {
  const std::uint64_t pmc = pmc_of(code);
  Demand demand = demand_for(pmc == 0 ? core.general : core.general & CounterMask{1} << (pmc - 1));
  if (!is_l2_or_l3(code)) demand.values.push_back({&cache_selector, bit_field(code, 20, 21)});
  if (bit_field(code, 8, 8) != 0) demand.values.push_back({&sampling_mode, bit_field(code, 24, 28)});
  if (has_threshold(code)) demand.values.push_back({&threshold_control, bit_field(code, 29, 39)});
  return demand;
}

// The hardware keeps the upper eight bits, in steps of two.
std::uint64_t rounded_threshold(std::uint64_t value) {
  constexpr std::uint64_t highest = 261120;
  value = std::min(value, highest);
  int dropped = 0;
  while (value >> dropped > 0xff) dropped += 2;
  return value >> dropped << dropped;
}

Demand power10_demand(const Core& core, const Encoding& encoding, std::uint64_t code) {
  constexpr std::array<std::uint64_t, 8> reserved_modes = {0x05, 0x09, 0x0d, 0x10, 0x19, 0x1a, 0x1d, 0x1e};
  check_code(code, 59, reserved_modes);
  Demand demand = programmable_demand(core, code);
  if (unit_of(code) == 6) demand.values.push_back({&l2l3_selector, bit_field(code, 40, 44)});
  demand.values.push_back({&radix_scope, bit_field(code, 9, 9)});
  if (has_threshold(code)) demand.values.push_back({&threshold_value, rounded_threshold(encoding.config1)});
  return demand;
}

Demand power9_demand(const Core& core, const Encoding& encoding, std::uint64_t code) {
  constexpr std::array<std::uint64_t, 8> reserved_modes = {0x05, 0x09, 0x0c, 0x0d, 0x19, 0x1a, 0x1d, 0x1e};
  check_code(code, 51, reserved_modes);
  Demand demand = programmable_demand(core, code);
  if (has_threshold(code)) demand.values.push_back({&threshold_value, bit_field(code, 40, 49)});
  if (!is_l2_or_l3(code)) return demand;
  // The event on PMC4 selects the L2 or L3 events that the other counters see.
  demand.values.push_back({&l2l3_selector, bit_field(code, 0, 7)});
  demand.role = pmc_of(code) == 4 ? Demand::Role::leader : Demand::Role::follower;
  demand.leader = leader_for(encoding, code + ((4 - pmc_of(code)) << pmc_shift));
  demand.leader_name = "l2l3-selector";
  return demand;
}

template <typename Decode>
std::vector<Demand> power_demands(const Core& core, const Encoding& encoding, Decode decode) {
  const std::vector<std::uint64_t> codes = core.native_codes(encoding);
  if (codes.empty() && core.model.known) refuse("Linux has no event of this kind for this CPU");
  if (codes.empty()) return {demand_for(core.general)};
  std::vector<Demand> demands;
  for (const std::uint64_t code : codes) {
    const bool fixed = code == instructions_on_pmc5 || code == cycles_on_pmc6;
    demands.push_back(fixed ? demand_for(core.counter_named(code == cycles_on_pmc6 ? "PMC6" : "PMC5"))
                            : decode(core, encoding, code));
  }
  return demands;
}

}  // namespace

void narrow_for_whole_cpu(const Machine& machine, Event& event) {
  constexpr std::uint64_t run_cycles = 0x200f4;
  constexpr std::uint64_t run_instructions = 0x400fa;
  if (machine.architecture != "powerpc") return;
  for (const Encoding& encoding : event.parts.front().alternatives) {
    if (encoding.type != raw_type || (encoding.config != run_cycles && encoding.config != run_instructions))
      continue;
    event.parts = {encoding};
    return;
  }
}

std::vector<Demand> power9_demands(const Core& core, const Encoding& encoding) {
  return power_demands(core, encoding, power9_demand);
}

std::vector<Demand> power10_demands(const Core& core, const Encoding& encoding) {
  return power_demands(core, encoding, power10_demand);
}

}  // namespace countwise
