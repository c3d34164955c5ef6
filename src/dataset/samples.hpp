#pragma once

#include <cstdint>

// What recording a profile and analysing it have in common.
namespace countwise {

struct Hits {
  std::uint64_t samples = 0;
  // The events that they stand for. Shares come from this, since at a set frequency the period varies.
  double weight = 0;

  Hits& operator+=(const Hits& other) {
    samples += other.samples;
    weight += other.weight;
    return *this;
  }
  // From 0 to 1.
  double share_of(const Hits& all) const { return all.weight > 0 ? weight / all.weight : 0; }
};

// The modules that are no file.
inline constexpr const char* kernel_module = "[kernel]";
inline constexpr const char* anonymous_module = "[anonymous]";
inline constexpr const char* unknown_module = "[unknown]";
inline constexpr const char* signal_module = "[signal]";
inline constexpr const char* replaced_module = "[replaced code]";
inline constexpr const char* outside_module = "[outside the program]";
// Of the kernel: a clock's time there, if only user mode was sampled. It has a weight, and no samples.
inline constexpr const char* unsampled_function = "[not sampled]";
// The outermost frame of every stack that could not be followed to its root.
inline constexpr const char* cut_stack_module = "[stack cut]";
// The outermost frame of samples that were taken with no stacks, in a merge with others that have them.
inline constexpr const char* no_stack_module = "[no stack]";
// Stands for the frames between a common path and the function that ran, in a stack too rare to be kept.
inline constexpr const char* rare_paths_module = "[rare paths]";

}  // namespace countwise
