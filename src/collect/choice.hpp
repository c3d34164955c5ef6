#pragma once

#include <set>

#include "dataset/process.hpp"
#include "metric/library.hpp"

// What to sample, from the arguments of -e.
namespace countwise {

inline constexpr std::uint64_t default_frequency = 4000;
// Where the system has no frequency.
inline constexpr std::uint64_t default_period = 1'000'000;
inline constexpr std::size_t max_sampled_events = 64;

struct Choice {
  // One for each of `sampled`: a count with one operand, whose encodings hold the period.
  Request request;
  std::vector<Sampling> sampled;
  std::set<std::string> most_precise;  // the names of those with perf's ":P"
  std::vector<Sampling> refused;       // asked for, but the machine has no counters
  std::vector<std::string> notes;
};

// Each item of `lists` is EVENT or EVENT:PERIOD; with none it is cycles. `usual` is for those that have
// no period, and may be unset. Unless `why_no_counters`, a sentence, is "", cpu-clock takes the place of the
// hardware's events.
Choice choose_events(const Library& library, const std::vector<std::string>& lists, SampleRate usual,
                     const std::string& why_no_counters);

}  // namespace countwise
