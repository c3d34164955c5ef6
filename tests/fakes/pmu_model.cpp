// The drivers for AMD, Arm and unknown CPUs, on which nearly any event can use any counter.
#include "fakes/pmu_model.hpp"

#include <bit>
#include <cerrno>

namespace countwise::test {
namespace {

constexpr CounterMask even_counters = 0x5555555555555555;
constexpr int x86_counter_bits = 48;

constexpr GenericEvent amd_events[] = {
    hardware_event(PERF_COUNT_HW_CPU_CYCLES, 0x76),
    hardware_event(PERF_COUNT_HW_INSTRUCTIONS, 0xc0),
    hardware_event(PERF_COUNT_HW_CACHE_REFERENCES, 0xff60),
    hardware_event(PERF_COUNT_HW_CACHE_MISSES, 0x0964),
    hardware_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0xc2),
    hardware_event(PERF_COUNT_HW_BRANCH_MISSES, 0xc3),
    hardware_event(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 0xa9),
    cache_reads(PERF_COUNT_HW_CACHE_L1D, 0x40),
    cache_misses(PERF_COUNT_HW_CACHE_L1D, 0xc860),
    cache_misses(PERF_COUNT_HW_CACHE_L1I, 0x81),
    cache_misses(PERF_COUNT_HW_CACHE_DTLB, 0xf045),
    cache_reads(PERF_COUNT_HW_CACHE_BPU, 0xc2),
    cache_misses(PERF_COUNT_HW_CACHE_BPU, 0xc3),
};

constexpr GenericEvent arm_events[] = {
    hardware_event(PERF_COUNT_HW_CPU_CYCLES, 0x11),
    hardware_event(PERF_COUNT_HW_INSTRUCTIONS, 0x08),
    hardware_event(PERF_COUNT_HW_CACHE_REFERENCES, 0x04),
    hardware_event(PERF_COUNT_HW_CACHE_MISSES, 0x03),
    hardware_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0x21),
    hardware_event(PERF_COUNT_HW_BRANCH_MISSES, 0x10),
    hardware_event(PERF_COUNT_HW_BUS_CYCLES, 0x1d),
    hardware_event(PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, 0x23),
    hardware_event(PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0x24),
    cache_reads(PERF_COUNT_HW_CACHE_L1D, 0x04),
    cache_misses(PERF_COUNT_HW_CACHE_L1D, 0x03),
    cache_misses(PERF_COUNT_HW_CACHE_L1I, 0x01),
    cache_reads(PERF_COUNT_HW_CACHE_LL, 0x36),
    cache_misses(PERF_COUNT_HW_CACHE_LL, 0x37),
    cache_misses(PERF_COUNT_HW_CACHE_DTLB, 0x05),
    cache_reads(PERF_COUNT_HW_CACHE_BPU, 0x12),
    cache_misses(PERF_COUNT_HW_CACHE_BPU, 0x10),
};

bool take_counter(Lineup& lineup, int position, CounterMask& used, int first_fixed) {
  const HardwareEvent& event = *lineup.events[position];
  CounterMask choices = event.allowed & ~used;
  if (event.takes_pair) choices &= even_counters & (event.allowed & ~used) >> 1;
  if (const CounterMask fixed = choices & ~first_counters(first_fixed)) choices = fixed;
  if (choices == 0) return false;
  lineup.counters[position] = std::countr_zero(choices);
  used |= CounterMask{event.takes_pair ? 3U : 1U} << lineup.counters[position];
  return true;
}

class UniformModel : public PmuModel {
 public:
  UniformModel(int counters, std::span<const GenericEvent> events, int user_bits)
      : counters_(counters), events_(events), user_bits_(user_bits) {}

  int counters() const override { return counters_; }
  std::span<const GenericEvent> generic_events() const override { return events_; }
  int prepare(const perf_event_attr& attributes, bool, HardwareEvent& event) const override {
    event.allowed = first_counters(counters_);
    event.user_bits = user_bits_;
    return attributes.precise_ip != 0 ? EOPNOTSUPP : 0;
  }
  bool place(Lineup& lineup, CounterMask held) const override {
    return place_greedily(lineup, held, counters_);
  }
  Identity identity(const HardwareEvent& event) const override { return {event.config}; }

 private:
  int counters_;
  std::span<const GenericEvent> events_;
  int user_bits_;
};

class ZenModel : public UniformModel {
 public:
  explicit ZenModel(int counters) : UniformModel(counters, amd_events, x86_counter_bits) {}

  int prepare(const perf_event_attr& attributes, bool follows_task, HardwareEvent& event) const override {
    constexpr std::uint64_t retired_vector_operations = 0x003;
    event.takes_pair = (event.config & 0xf000000ff) == retired_vector_operations;
    return UniformModel::prepare(attributes, follows_task, event);
  }
};

// The event counters have 32 bits. The cycle counter comes after them.
class ArmModel : public PmuModel {
 public:
  ArmModel(int event_counters, bool smt, bool has_long_counters)
      : event_counters_(event_counters), smt_(smt), has_long_counters_(has_long_counters) {}

  int counters() const override { return event_counters_ + 1; }
  std::span<const GenericEvent> generic_events() const override { return arm_events; }

  int prepare(const perf_event_attr& attributes, bool follows_task, HardwareEvent& event) const override {
    constexpr std::uint64_t cycles = 0x11;
    constexpr std::uint64_t chain = 0x1e;
    event.config &= 0xffff;
    const bool is_long = (event.config1 & 1) != 0;
    const bool wants_user_access = (event.config1 & 2) != 0;
    if (event.config == chain || attributes.exclude_idle != 0) return EOPNOTSUPP;
    if (wants_user_access && !follows_task) return EINVAL;
    const bool is_chained = is_long && !has_long_counters_;
    if (wants_user_access && is_chained && event.config != cycles) return EOPNOTSUPP;

    if (wants_user_access) event.user_bits = is_long ? 64 : 32;
    if (!wants_user_access || !is_chained) event.allowed = first_counters(event_counters_);
    if (event.config == cycles && !smt_) event.allowed |= counter_bit(event_counters_);
    event.takes_pair = is_chained && !wants_user_access;
    return 0;
  }

  // First come, first served.
  bool place(Lineup& lineup, CounterMask held) const override {
    const CounterMask cycle_counter = counter_bit(event_counters_);
    for (int position = 0; position < lineup.size; ++position) {
      if ((lineup.events[position]->allowed & ~held & cycle_counter) != 0) {
        lineup.counters[position] = event_counters_;
        held |= cycle_counter;
      } else if (!take_counter(lineup, position, held, event_counters_)) {
        return false;
      }
    }
    return true;
  }

  Identity identity(const HardwareEvent& event) const override { return {event.config}; }
  std::uint32_t user_index(int counter) const override {
    return counter == event_counters_ ? 32 : counter + 1;
  }
  bool overlooks_every_disabled_event() const override { return true; }

 private:
  int event_counters_;
  bool smt_;
  bool has_long_counters_;
};

}  // namespace

bool place_greedily(Lineup& lineup, CounterMask held, int first_fixed) {
  std::array<int, Lineup::capacity> choices{};
  CounterMask choice_counts = 0;
  for (int position = 0; position < lineup.size; ++position) {
    const HardwareEvent& event = *lineup.events[position];
    choices[position] = std::popcount(event.takes_pair ? event.allowed & even_counters : event.allowed);
    choice_counts |= counter_bit(choices[position]);
  }
  for (; choice_counts != 0; choice_counts &= choice_counts - 1) {
    const int fewest = std::countr_zero(choice_counts);
    for (int position = 0; position < lineup.size; ++position) {
      if (choices[position] == fewest && !take_counter(lineup, position, held, first_fixed)) return false;
    }
  }
  return true;
}

std::unique_ptr<PmuModel> model_of(const Machine& machine, const Pmu& pmu) {
  const auto counters_or = [&](int usual) { return pmu.general_counters > 0 ? pmu.general_counters : usual; };
  if (machine.architecture == "powerpc") return power_model(pmu.model != "power9");
  if (machine.architecture == "arm64") {
    // Counters have 64 bits from Armv8.5 on.
    const bool is_older = pmu.model.empty() || pmu.model == "a64fx" || pmu.model.ends_with('1');
    return std::make_unique<ArmModel>(counters_or(pmu.model == "a64fx" ? 8 : 6), machine.smt, !is_older);
  }
  if (pmu.model.starts_with("zen")) return std::make_unique<ZenModel>(counters_or(6));
  if (std::unique_ptr<PmuModel> intel = intel_model(pmu, machine.smt)) return intel;
  return std::make_unique<UniformModel>(counters_or(4), intel_generic_events(), x86_counter_bits);
}

}  // namespace countwise::test
