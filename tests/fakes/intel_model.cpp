// The Intel driver. After the general counters come the fixed ones, then one place for each top-down metric.
#include <cerrno>
#include <initializer_list>
#include <utility>

#include "fakes/pmu_model.hpp"

namespace countwise::test {
namespace {

enum class Core { skylake, ice_lake, sapphire_rapids, gracemont };
enum Fixed { fixed_instructions, fixed_cycles, fixed_reference_cycles, fixed_slots };

constexpr std::uint64_t instructions = 0x00c0;
constexpr std::uint64_t cycles = 0x003c;
constexpr std::uint64_t reference_cycles = 0x0300;
constexpr std::uint64_t slots = 0x0400;
constexpr std::uint64_t any_thread = 1 << 21;
constexpr std::uint64_t filters = 0xff840000;  // counter mask, invert and edge
constexpr std::uint64_t first_metric = 0x80;
constexpr CounterMask low_four = 0xf;

constexpr GenericEvent intel_events[] = {
    hardware_event(PERF_COUNT_HW_CPU_CYCLES, cycles),
    hardware_event(PERF_COUNT_HW_INSTRUCTIONS, instructions),
    hardware_event(PERF_COUNT_HW_CACHE_REFERENCES, 0x4f2e),
    hardware_event(PERF_COUNT_HW_CACHE_MISSES, 0x412e),
    hardware_event(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0xc4),
    hardware_event(PERF_COUNT_HW_BRANCH_MISSES, 0xc5),
    hardware_event(PERF_COUNT_HW_BUS_CYCLES, 0x013c),
    hardware_event(PERF_COUNT_HW_REF_CPU_CYCLES, reference_cycles),
    cache_reads(PERF_COUNT_HW_CACHE_L1D, 0x81d0),
    cache_misses(PERF_COUNT_HW_CACHE_L1D, 0x0151),
    cache_misses(PERF_COUNT_HW_CACHE_L1I, 0x0283),
    cache_reads(PERF_COUNT_HW_CACHE_LL, 0x01b7, 0x10001),
    cache_misses(PERF_COUNT_HW_CACHE_LL, 0x01b7, 0x3fbfc00001),
    cache_misses(PERF_COUNT_HW_CACHE_DTLB, 0x0e08),
    cache_reads(PERF_COUNT_HW_CACHE_BPU, 0xc4),
    cache_misses(PERF_COUNT_HW_CACHE_BPU, 0xc5),
};

bool is_one_of(std::uint64_t value, std::initializer_list<std::uint64_t> values) {
  for (const std::uint64_t other : values) {
    if (value == other) return true;
  }
  return false;
}

bool is_within(std::uint64_t value, std::initializer_list<std::pair<std::uint64_t, std::uint64_t>> ranges) {
  for (const auto& [first, last] : ranges) {
    if (value >= first && value <= last) return true;
  }
  return false;
}

// Events may share a register only when they put the same value in it.
bool registers_suffice(const Lineup& lineup) {
  int values[4] = {};
  for (int position = 0; position < lineup.size; ++position) {
    const HardwareEvent& event = *lineup.events[position];
    if (event.shared_register == SharedRegister::none) continue;
    bool is_new = true;
    for (int earlier = 0; earlier < position; ++earlier) {
      const HardwareEvent& other = *lineup.events[earlier];
      if (other.shared_register == event.shared_register && other.config1 == event.config1) is_new = false;
    }
    const int registers = event.shared_register == SharedRegister::off_core ? 2 : 1;
    if (is_new && ++values[static_cast<int>(event.shared_register)] > registers) return false;
  }
  return true;
}

class IntelModel : public PmuModel {
 public:
  IntelModel(Core core, int general, int metrics)
      : core_(core), general_(general), fixed_(metrics > 0 ? 4 : 3), metrics_(metrics) {}

  int counters() const override { return general_ + fixed_; }
  std::span<const GenericEvent> generic_events() const override { return intel_events; }

  int prepare(const perf_event_attr& attributes, bool, HardwareEvent& event) const override {
    event.config &= 0xffff | filters | any_thread;
    event.user_bits = 48;
    if (attributes.precise_ip != 0 && attributes.sample_period == 0) return EINVAL;
    const std::uint64_t code = bit_field(event.config, 0, 7);
    const std::uint64_t metric = bit_field(event.config, 8, 15) - first_metric;
    if (code == 0 && metric < static_cast<std::uint64_t>(metrics_)) {
      event.needs_slots_leader = true;
      event.allowed = counter_bit(counters() + static_cast<int>(metric));
      return event.config > 0xffff || event.config1 != 0 || attributes.sample_period != 0 ? EINVAL : 0;
    }
    event.is_slots = metrics_ > 0 && event.config == slots;
    event.shared_register = register_of(event.config & 0xffff);
    event.allowed = fixed_choice(event.config & ~any_thread);
    if (event.allowed == 0) {
      event.allowed = general_choice(event.config & 0xffff) & first_counters(general_);
      event.counts_nothing = code == 0;
    }
    if (core_ == Core::sapphire_rapids && attributes.precise_ip == 3) {
      event.allowed &= event.config == instructions ? counter_bit(general_) : 1;
    }
    return 0;
  }

  bool place(Lineup& lineup, CounterMask held) const override {
    return registers_suffice(lineup) && place_greedily(lineup, held, general_);
  }

  Identity identity(const HardwareEvent& event) const override {
    if (event.shared_register == SharedRegister::off_core) return {0x01b7, event.config1};
    if (event.shared_register != SharedRegister::none) return {event.config, event.config1};
    if (event.config == 0x01c0 || (event.config == 0x0100 && !event.counts_nothing)) return {instructions};
    if (event.config == 0x013c && core_ == Core::sapphire_rapids) return {reference_cycles};
    return {event.config};
  }

  std::uint32_t user_index(int counter) const override {
    if (counter >= counters()) return (1U << 29) + 1;
    return (counter < general_ ? counter : 1U << 30 | (counter - general_)) + 1;
  }

 private:
  // The counters of an event that may use a fixed one. None for any other event.
  CounterMask fixed_choice(std::uint64_t config) const {
    const CounterMask general = first_counters(general_);
    if (config == instructions) return counter_bit(general_ + fixed_instructions) | general;
    if (config == cycles) return counter_bit(general_ + fixed_cycles) | general;
    if (config == reference_cycles) return counter_bit(general_ + fixed_reference_cycles);
    if (metrics_ == 0) return 0;
    if (config == slots) return counter_bit(general_ + fixed_slots);
    if (config == 0x0100) return counter_bit(general_ + fixed_instructions);
    const bool is_reference = config == 0x013c && core_ == Core::sapphire_rapids;
    return is_reference ? counter_bit(general_ + fixed_reference_cycles) | general : 0;
  }

  CounterMask general_choice(std::uint64_t event) const {
    constexpr CounterMask any = ~CounterMask{0};
    const std::uint64_t code = event & 0xff;
    if (core_ == Core::skylake) {
      if (event == 0x01c0) return counter_bit(1);
      return is_one_of(code, {0xc6, 0xcd, 0xd0, 0xd1, 0xd2}) ? low_four : any;
    }
    if (core_ == Core::ice_lake) {
      if (code == 0xa3) return is_one_of(event >> 8, {0x04, 0x10, 0x14}) ? any : low_four;
      const bool is_low = is_within(code, {{0x03, 0x0a}, {0x1f, 0x28}, {0x32, 0x32}, {0x48, 0x56}}) ||
                          is_within(code, {{0x60, 0x8b}, {0xa8, 0xb0}, {0xb7, 0xbd}, {0xd0, 0xe6}}) ||
                          is_within(code, {{0xef, 0xf4}});
      return is_low ? low_four : any;
    }
    if (core_ == Core::sapphire_rapids) {
      if (code == 0xce || is_one_of(event, {0x04a4, 0x08a4, 0x02cd})) return counter_bit(0);
      if (event == 0x01cd) return ~counter_bit(0);
      if (code == 0xa3) return is_one_of(event >> 8, {1, 2, 5, 6, 8, 0x0c}) ? low_four : any;
      if (is_within(code, {{0x01, 0x8f}, {0xd0, 0xdf}}) && !is_one_of(code, {0x2e, 0x3c})) return low_four;
    }
    return any;
  }

  SharedRegister register_of(std::uint64_t event) const {
    const std::uint64_t code = event & 0xff;
    const bool is_rapids = core_ == Core::sapphire_rapids;
    if (is_rapids ? is_one_of(code, {0x2a, 0x2b}) : is_one_of(code, {0xb7, 0xbb})) {
      return SharedRegister::off_core;
    }
    if (core_ == Core::gracemont)
      return event == 0x05d0 ? SharedRegister::load_latency : SharedRegister::none;
    if (event == 0x01cd) return SharedRegister::load_latency;
    const bool is_front_end = code == 0xc6 || (is_rapids && is_one_of(event, {0x40ad, 0x04c2}));
    return is_front_end ? SharedRegister::front_end : SharedRegister::none;
  }

  Core core_;
  int general_;
  int fixed_;
  int metrics_;
};

}  // namespace

std::span<const GenericEvent> intel_generic_events() {
  return intel_events;
}

std::unique_ptr<PmuModel> intel_model(const Pmu& pmu, bool smt) {
  const auto model = [&](Core core, int general, int metrics) {
    return std::make_unique<IntelModel>(core, pmu.general_counters > 0 ? pmu.general_counters : general,
                                        metrics);
  };
  if (pmu.model == "skylake") return model(Core::skylake, smt ? 4 : 8, 0);
  if (pmu.model == "icelakex" || pmu.model == "tigerlake") return model(Core::ice_lake, 8, 4);
  if (pmu.model.ends_with("rapids") || pmu.model == "alderlake-p") return model(Core::sapphire_rapids, 8, 8);
  if (pmu.model == "alderlake-e") return model(Core::gracemont, 6, 0);
  if (pmu.model == "sierraforest") return model(Core::gracemont, 8, 0);
  return nullptr;
}

}  // namespace countwise::test
