#pragma once

#include "analysis/breakdown.hpp"

// How a program's time changes with its ranks and threads.
namespace countwise {

// The same problem at every size, or one that grows with the workers.
enum class ScalingKind { strong, weak };

// A mean over the runs of one size. It has no number if it was not measured.
struct ScalingReading {
  std::string name;
  std::string title{};
  std::string parent{};  // in the tree of efficiencies
  std::string unit{};
  std::optional<double> value{};
  Status status = Status::exact;
  std::string reason{};
};

// Errors are half the width of a 95% interval, and need repeats.
struct ScalingSize {
  Study study;
  int ranks = 1, threads = 1;
  std::vector<double> times{};  // of its runs
  double seconds = 0;
  std::optional<double> seconds_error{};
  // Over the smallest size. In weak scaling it is that of the work done in a second.
  double speedup = 1;
  std::optional<double> speedup_error{};
  double ideal_speedup = 1;
  std::vector<ScalingReading> readings{};

  double workers() const { return static_cast<double>(ranks) * threads; }
  double efficiency() const { return speedup / ideal_speedup; }
  // "4 ranks", "2 threads", "4 ranks of 2 threads".
  std::string text() const;
};

struct Prediction {
  double workers = 0;
  double seconds = 0;
  std::optional<double> error{};  // half the width of its 95% interval. Only the check can lack it
  double speedup = 0;
};

struct Extrapolation {
  std::string model;  // its formula, with the fitted numbers
  std::vector<Prediction> predictions;
  // The largest size, as predicted from the others, and what it really took.
  Prediction left_out;
  double measured_seconds = 0;
};

struct ScalingOptions {
  std::optional<ScalingKind> kind{};
  std::vector<int> threads{};               // for each study, in place of what its runs tell
  std::vector<double> predicted_workers{};  // with none, twice the largest size
};

struct Scaling {
  ScalingKind kind = ScalingKind::strong;
  std::string kind_reason{};         // a clause
  std::vector<ScalingSize> sizes{};  // the smallest first
  // Of the largest size's time. A part's `before` is what it would take there if it scaled perfectly, so its
  // difference is what it costs. The costliest comes first.
  std::vector<Breakdown> losses{};
  std::optional<Extrapolation> extrapolation{};
  std::string why_no_extrapolation{};  // a clause
  std::vector<Finding> findings{};
  std::vector<std::string> warnings{};
  bool is_whole = true;  // no run had to be left out
};

// The runs may come in any order and grouping. Throws unless they have two sizes or more.
Scaling scaling_of(std::vector<Study> studies, const ScalingOptions& options = {});

}  // namespace countwise
