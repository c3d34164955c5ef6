#pragma once

#include "analysis/comparison.hpp"

// What --fail-above decides. It passes only if the runs rule out a worsening above the limit.
namespace countwise {

enum class GateOutcome { passed, failed, undecided };

struct JudgedValue {
  const Change* change = nullptr;
  GateOutcome outcome = GateOutcome::undecided;
  // Its worsening, in its own unit, lies between these. Each bound holds more than 19 times in 20.
  double at_least = 0, at_most = 0;
  bool is_noise_assumed = false;  // since each side has one run. It then cannot pass
  // For each side, if it is undecided. Nothing if no number of runs up to `most_runs_needed` would decide.
  std::optional<std::size_t> runs_needed{};
};
inline constexpr std::size_t most_runs_needed = 1000;

// It points into the comparison.
struct Gate {
  double percent = 0;
  GateOutcome outcome = GateOutcome::undecided;
  std::vector<JudgedValue> values{};
  bool are_sides_unlike = false;             // in ranks, threads or CPUs, and the user has not allowed that
  bool needs_runs = false;                   // nothing but noise keeps it undecided
  std::optional<std::size_t> runs_needed{};  // the most that a value needs

  std::vector<const JudgedValue*> values_that(GateOutcome wanted) const;
};

// Throws if there is nothing to judge.
Gate gate_of(const Comparison& comparison, double percent, bool allows_differences = false);

}  // namespace countwise
