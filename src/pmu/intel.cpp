// Intel: a CPU's masks and registers, applied to an encoding.
#include <algorithm>

#include "core/text.hpp"
#include "pmu/model.hpp"

namespace countwise {
namespace {

constexpr Register offcore_registers{"the two off-core response registers", 2};
constexpr Register frontend_register{"the front-end register"};
constexpr Register latency_register{"the load-latency register"};
constexpr Register slots_modes{"the privilege filter of the slots counter"};

constexpr std::uint64_t slots_code = 0x0400;
constexpr std::uint64_t filter_flags = 0xff840000;  // counter mask, invert and edge
constexpr int first_topdown_field = 48;             // in Demand::counters

bool has_code(const CodeRule& rule, std::uint64_t code) {
  return std::any_of(rule.codes.begin(), rule.codes.end(), [&](const CodeRule::Range& range) {
    return range.first <= (code & range.mask) && (code & range.mask) <= range.last;
  });
}

bool holds(std::string_view condition, const Encoding& encoding, std::uint64_t code) {
  if (condition == "plain") return (code & filter_flags) == 0;
  if (condition == "precise") return encoding.precise_ip > 0;
  if (condition == "exact") return encoding.precise_ip == 3;
  return true;
}

Demand topdown_demand(const Encoding& encoding, std::uint64_t code) {
  Demand demand = demand_for(CounterMask{1} << (first_topdown_field + bit_field(code, 8, 10)));
  demand.role = Demand::Role::follower;
  demand.leader = leader_for(encoding, slots_code);
  demand.leader_name = "slots";
  return demand;
}

Demand counter_demand(const Core& core, const Encoding& encoding, std::uint64_t code) {
  for (const CodeRule& rule : core.model.counter_rules) {
    if (!has_code(rule, code) || !holds(rule.fields[0], encoding, code)) continue;
    if (rule.fields[1] == "topdown") return topdown_demand(encoding, code);
    Demand demand;
    for (const std::string_view word : split(rule.fields[1], ' ')) {
      demand.counters |=
          word.starts_with("0x") ? table_number(word) & core.general : core.counter_named(word);
    }
    if (bit_field(code, 0, 15) == slots_code) demand.role = Demand::Role::leader;
    return demand;
  }
  if (core.model.known && bit_field(code, 0, 7) == 0 && bit_field(code, 8, 15) != 0) {
    refuse((code & filter_flags) != 0
               ? "a fixed counter's event takes no counter mask, edge or invert flag"
               : "its code names a fixed counter or top-down metric that this CPU lacks");
  }
  return demand_for(core.general);
}

RegisterValue register_value(std::string_view name, const Encoding& encoding, std::uint64_t code) {
  if (name == "frontend") return {&frontend_register, encoding.config1};
  if (name == "latency") return {&latency_register, encoding.config1};
  // The kernel has a value of its own for each cache event.
  const std::uint64_t value = is_generic(encoding) ? ~encoding.config : encoding.config1;
  // Each code tries its own register first, so one value under both codes takes both.
  return {&offcore_registers, value ^ code << 48};
}

}  // namespace

std::vector<Demand> intel_demands(const Core& core, const Encoding& encoding) {
  const std::vector<std::uint64_t> codes = core.native_codes(encoding);
  if (codes.empty()) return {demand_for(core.general)};
  const std::uint64_t code = codes.front();
  Demand demand = counter_demand(core, encoding, code);
  if (demand.role != Demand::Role::none) demand.values.push_back({&slots_modes, encoding.modes});
  for (const CodeRule& rule : core.model.register_rules) {
    if (has_code(rule, code)) demand.values.push_back(register_value(rule.fields[0], encoding, code));
  }
  return {demand};
}

}  // namespace countwise
