#pragma once

#include "backend/data_sampling.hpp"

// What each CPU says of a sampled access.
namespace countwise::perf {

// Sets the sample's level and contention from Linux's PERF_SAMPLE_DATA_SRC, and its access if that tells.
void decode_data_source(std::uint64_t bits, DataSource source, DataSample& sample);

// The packets of Arm's Statistical Profiling Extension, from one CPU.
class SpeDecoder {
 public:
  // Only Neoverse cores' codes for a load's source are known.
  explicit SpeDecoder(bool is_neoverse) : is_neoverse_(is_neoverse) {}

  // The loads and stores of whole records. Their times are ticks of the generic timer, and they have no
  // thread.
  std::vector<DataSample> decode(std::span<const std::byte> packets) const;

 private:
  struct Record;
  DataSample sample_of(const Record& record) const;

  bool is_neoverse_;
};

}  // namespace countwise::perf
