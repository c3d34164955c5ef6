#pragma once

#include <map>

#include "backend/data_sampling.hpp"

// Linux's records, as a sampler of data addresses asks for them.
namespace countwise::perf {

// PERF_SAMPLE_DATA_PAGE_SIZE and PERF_SAMPLE_WEIGHT_STRUCT, which Linux has from 5.11 and 5.12 on.
inline constexpr std::uint64_t sample_page_size = 1 << 22, sample_weights = 1 << 24;

// The records of one event on one CPU.
struct DataStream {
  DataSample usual{};  // what its samples have where they do not say
  DataSource source = DataSource::other;
  std::uint64_t sample_type = 0;
  std::uint64_t register_mask = 0;
  bool drops_kernel_mode = false;
  // As its records have said so far.
  std::uint64_t lost = 0;
  std::uint64_t throttles = 0;
  std::uint64_t lost_by_hardware = 0;
};

// What only Arm's SPE needs.
struct TraceRecords {
  struct Chunk {
    std::uint64_t offset, bytes, flags;
  };
  struct Running {
    int process, thread;
  };

  std::vector<Chunk> chunks;                  // of its AUX buffer
  std::map<std::uint64_t, Running> switches;  // who came onto the CPU, by time
};

// Adds what whole records say. Those other than samples end with the thread and the time.
void read_data_records(std::span<const std::byte> bytes, DataStream& stream, DataRecords& records,
                       TraceRecords& trace);

}  // namespace countwise::perf
