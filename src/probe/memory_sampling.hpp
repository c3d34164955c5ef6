#pragma once

#include "backend/data_sampling.hpp"
#include "probe/doctor.hpp"

// The doctor's check of `record --data`, on accesses whose addresses and sources are known.
namespace countwise {

// Where the pattern went. Its loads are one at a time, in no order, and over far more than the caches hold.
struct KnownPattern {
  std::uint64_t loads_start = 0;
  std::uint64_t loads_bytes = 0;
  std::uint64_t stride = 0;  // each load is of the first word of one
  std::uint64_t stored_word = 0;
};

// Of one event's samples.
CheckResult judge_memory_samples(const DataEvent& event, const std::vector<DataSample>& samples,
                                 const KnownPattern& pattern);

// Runs the patterns on the calling thread.
std::vector<CheckResult> check_memory_sampling(const Machine& machine);

}  // namespace countwise
