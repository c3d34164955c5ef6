#include "pmu/rules.hpp"

#include <algorithm>
#include <bit>

#include "core/error.hpp"
#include "core/text.hpp"
#include "pmu/model.hpp"

namespace countwise {
namespace {

// Leaves room in a CounterMask for the fixed counters and the nameless ones.
constexpr int max_general_counters = 32;

using Decoder = std::vector<Demand> (*)(const Core&, const Encoding&);

// All that is known is that cycles and instructions may have counters of their own.
std::vector<Demand> generic_demands(const Core& core, const Encoding& encoding) {
  Demand demand = demand_for(core.general);
  for (const Counter& counter : core.counters) {
    if (!counter.general && counter.probe.type == encoding.type && counter.probe.config == encoding.config) {
      demand.counters |= core.counter_named(counter.name);
    }
  }
  return {demand};
}

Decoder decoder_of(std::string_view family) {
  if (family == "power9") return power9_demands;
  if (family == "power10") return power10_demands;
  if (family == "intel") return intel_demands;
  if (family == "amd") return amd_demands;
  if (family == "arm32") return arm32_demands;
  if (family == "arm64") return arm64_demands;
  if (family == "generic") return generic_demands;
  throw Error(Cause::system, "A CPU's file has \"" + std::string(family) + "\" for a family.");
}

Encoding probe_of(const Pmu& pmu, std::string_view text) {
  constexpr std::string_view generic = "generic:";
  Encoding probe;
  probe.pmu = pmu.name;
  probe.type = text.starts_with(generic) ? generic_type : pmu.type;
  probe.config = table_number(text.starts_with(generic) ? text.substr(generic.size()) : text);
  return probe;
}

Core core_of(const Machine& machine, const Pmu& pmu) {
  Core core{model_of(machine, pmu), {}, 0, machine.smt};
  const Model& model = core.model;
  const std::size_t count = pmu.general_counters > 0
                                ? std::min(pmu.general_counters, max_general_counters)
                                : table_number(split(model.general_counters, ' ')[machine.smt ? 0 : 1]);
  core.general = (CounterMask{1} << count) - 1;

  const std::string prefix(model.first_counter.substr(0, model.first_counter.size() - 1));
  const std::uint64_t first = table_number(model.first_counter.substr(prefix.size()));
  const std::vector<std::string_view> probes = split(model.probes, ' ');
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view probe = probes[std::min(i, probes.size() - 1)];
    core.counters.push_back({prefix + std::to_string(first + i), true, probe_of(pmu, probe)});
  }
  for (const std::string_view fixed : split(model.fixed_counters, ' ')) {
    const std::vector<std::string_view> parts = split(fixed, '=');
    if (parts.size() == 2) core.counters.push_back({std::string(parts[0]), false, probe_of(pmu, parts[1])});
  }
  return core;
}

class CoreRules : public Rules {
 public:
  CoreRules(const Machine& machine, const Pmu& pmu)
      : core_(core_of(machine, pmu)), decoder_(decoder_of(core_.model.family)) {
    held_ = pmu.held & ((CounterMask{1} << core_.counters.size()) - 1);
    if (!machine.watchdog) return;
    // With no counter for cycles it takes the last general one, which is the one that a trial finds held.
    const CounterMask own = core_.counter_named(core_.model.watchdog);
    held_ |= (own & cycles_counters(pmu)) != 0 ? own : std::bit_floor(core_.general);
  }

  const std::vector<Counter>& counters() const override { return core_.counters; }
  CounterMask held() const override { return held_; }
  std::vector<Demand> demands(const Encoding& encoding) const override { return decoder_(core_, encoding); }

 private:
  CounterMask cycles_counters(const Pmu& pmu) const {
    return decoder_(core_, probe_of(pmu, "generic:0")).front().counters;
  }

  Core core_;
  Decoder decoder_;
  CounterMask held_ = 0;
};

class UniformRules : public Rules {
 public:
  UniformRules(const std::string& stem, std::size_t counters) {
    while (counters_.size() < counters)
      counters_.push_back({stem + std::to_string(counters_.size()), true, {}});
  }

  const std::vector<Counter>& counters() const override { return counters_; }
  CounterMask held() const override { return 0; }
  std::vector<Demand> demands(const Encoding& /*encoding*/) const override { return {demand_for(general())}; }

 private:
  std::vector<Counter> counters_;
};

// The debug registers. They have no probes, since a breakpoint that does not fit fails to open.
std::unique_ptr<Rules> breakpoint_rules(const Machine& machine) {
  const CpuDescription description(machine, machine.core_pmus.empty() ? Pmu() : machine.core_pmus.front());
  return uniform_rules("breakpoint", table_number(description.setting("breakpoints")));
}

}  // namespace

std::unique_ptr<Rules> uniform_rules(const std::string& stem, std::size_t counters) {
  return std::make_unique<UniformRules>(stem, counters);
}

CounterMask Rules::usable_by(const Encoding& encoding) const {
  CounterMask usable = 0;
  try {
    for (const Demand& demand : demands(encoding)) usable |= demand.counters;
  } catch (const Error&) {
    return 0;
  }
  return usable & ((CounterMask{1} << counters().size()) - 1);
}

CounterMask Rules::general() const {
  const auto is_general = [](const Counter& counter) { return counter.general; };
  return (CounterMask{1} << std::count_if(counters().begin(), counters().end(), is_general)) - 1;
}

std::vector<std::string> Rules::names_of(CounterMask mask) const {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < counters().size(); ++i) {
    if ((mask >> i & 1) != 0) names.push_back(counters()[i].name);
  }
  return names;
}

std::unique_ptr<Rules> rules_for(const Machine& machine, const Pmu& pmu) {
  return std::make_unique<CoreRules>(machine, pmu);
}

std::unique_ptr<Rules> rules_named(const Machine& machine, const std::string& pmu) {
  if (pmu == "breakpoint") return breakpoint_rules(machine);
  const Pmu* const core = find_core_pmu(machine, pmu);
  return core == nullptr ? nullptr : rules_for(machine, *core);
}

std::string usable_counters(const Machine& machine, const Event& event) {
  std::vector<std::string> kinds_of_core;
  for (const Pmu& pmu : machine.core_pmus) {
    const std::unique_ptr<Rules> rules = rules_for(machine, pmu);
    CounterMask usable = 0;
    if (const EventPart* const part = event.part_on(pmu.name)) {
      for (const Encoding& encoding : part->alternatives) usable |= rules->usable_by(encoding);
    }
    if (usable == 0) continue;
    const std::string prefix = machine.core_pmus.size() > 1 ? pmu.name + ": " : "";
    kinds_of_core.push_back(prefix + joined(rules->names_of(usable), ", "));
  }
  return joined(kinds_of_core, "; ");
}

}  // namespace countwise
