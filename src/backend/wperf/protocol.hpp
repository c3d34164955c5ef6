#pragma once

#include <array>
#include <cstdint>

// The requests and replies of WindowsPerf's driver, releases 3.7.2 and 3.8.0. Padding is spelled out, so
// that it is sent as zeros.
namespace countwise::wperf {

enum class Function : std::uint8_t {
  start = 0,
  stop = 1,
  reset = 2,
  query_hardware = 3,
  assign_events = 6,
  read_counting = 7,
  set_sample_sources = 12,
  start_sampling = 13,
  stop_sampling = 14,
  get_samples = 15,
  acquire_lock = 16,
  release_lock = 17,
};

constexpr std::uint32_t control_code(Function function) {
  return 0x9c44e400 + 4 * static_cast<std::uint32_t>(function);
}

inline constexpr std::uint32_t acquire_verb = 0, force_verb = 1, release_verb = 2;
inline constexpr std::uint32_t lock_is_busy = 1, lock_acquired = 2, no_free_counter = 3;

// The most that the driver takes. It writes a reply before it checks for room, so every request offers this.
inline constexpr std::size_t largest_reply_bytes = 40960;
inline constexpr int max_cores = 128;
inline constexpr std::size_t max_events = 127;
// The shortest that the driver takes. It ticks at this rate while it rotates, and otherwise at half of it.
inline constexpr std::int32_t period_ms = 10;

// The privilege levels to count in, as the bits of PMEVTYPER_EL0.
using Filter = std::uint32_t;
inline constexpr Filter exclude_kernel = 0x80000000, exclude_user = 0x40000000, include_hypervisor = 1 << 27;
inline constexpr Filter user_only = exclude_kernel;
inline constexpr Filter count_nothing = exclude_kernel | exclude_user;

inline constexpr std::uint16_t cycles_event = 0x11;
inline constexpr std::uint32_t cycle_counter_event = 0xffffffff;
inline constexpr unsigned cycle_counter_number = 31;

struct ControlRequest {
  std::uint64_t core_count = 1;
  std::array<std::uint8_t, max_cores> cores{};
  std::int32_t period = period_ms;
  std::uint32_t dmc_channel = 0xff;
  std::uint64_t flags = 1;  // the core's PMU, and no other
};

struct Hardware {
  std::uint8_t pmu_version = 0;
  std::uint8_t fixed_counters = 0;
  std::uint8_t free_counters = 0;
  std::uint8_t general_counters = 0;
  std::array<std::uint8_t, 6> midr_fields{};
  std::uint16_t cores = 0;
  std::uint32_t padding = 0;
  std::uint64_t midr = 0;
  std::uint64_t debug_features = 0;
  std::array<std::uint8_t, 32> counter_map{};  // the hardware's number for each free counter
  std::array<char16_t, 128> capabilities{};
  std::array<std::uint64_t, 2> spe_registers{};
};

// With one block, of core events. Only the events in use are sent.
struct Assignment {
  std::uint32_t core = 0;
  std::uint32_t dmc_channel = 0xff;
  std::uint64_t filter = 0;
  std::uint32_t event_class = 0;
  std::uint32_t count = 0;
  std::array<std::uint16_t, max_events + 1> events{};
};

struct Total {
  std::uint32_t event = 0;
  std::uint32_t padding = 0;
  std::uint64_t filter = 0;
  std::uint64_t count = 0;
  std::uint64_t ticks = 0;  // that credited it

  bool operator==(const Total& other) const {
    return event == other.event && count == other.count && ticks == other.ticks;
  }
};

struct Totals {
  std::uint32_t count = 0;
  std::uint32_t padding = 0;
  std::uint64_t round = 0;  // moves on some time after the totals, so `cycles.ticks` is used in its place
  Total cycles;
  std::array<Total, max_events> events{};
};

struct SampleSource {
  std::uint32_t event = 0;     // or cycle_counter_event
  std::uint32_t interval = 0;  // one less than the events between samples
  Filter filter = user_only;
};

// Only the sources in use are sent.
struct SampleSources {
  std::uint32_t core = 0;
  std::array<SampleSource, 32> sources{};
};

struct StoredSample {
  std::uint64_t link_register = 0;
  std::uint64_t address = 0;
  std::uint64_t counters = 0;  // those that overflowed, a bit for each of the hardware's numbers
  std::uint64_t unused = 0;
};

struct Samples {
  std::uint32_t count = 0;
  std::uint32_t padding = 0;
  std::array<StoredSample, 128> samples{};
};

struct SampleStatistics {
  std::uint64_t interrupts = 0;
  std::uint64_t dropped = 0;
};

static_assert(sizeof(ControlRequest) == 152 && sizeof(Hardware) == 336);
static_assert(sizeof(Assignment) == 24 + 256 && sizeof(Totals) == 4112);
static_assert(sizeof(SampleSource) == 12 && sizeof(Samples) == 4104 && sizeof(SampleStatistics) == 16);

}  // namespace countwise::wperf
