#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/breakdown.hpp"

// What changed between two sets of runs, and what is only noise.
namespace countwise {

// What a compared value is of.
struct ChangeScope {
  enum class Kind { run, region, functions, paths, objects };

  Kind kind = Kind::run;
  std::string name{};  // the region's, the sampled event's, or what is measured of the objects

  bool is_sampled() const { return kind >= Kind::functions; }
  bool operator<(const ChangeScope& other) const {
    return std::tie(kind, name) < std::tie(other.kind, other.name);
  }
};

// A verdict is withheld where the two numbers differ for another reason than the program.
enum class Judgement { noise, better, worse, changed, not_measured, one_side_only, withheld };

struct Change {
  ChangeScope scope;
  ValueDefinition definition;
  std::string short_name;  // of a call path, its last two frames
  std::optional<double> before, after;
  double error = 0;  // of their difference. All the values' intervals hold together 19 times in 20
  Judgement judgement = Judgement::noise;
  std::string reason{};    // why it has no difference or no verdict, or why that is only an estimate
  std::string note{};      // of a function: where it was inlined
  bool is_judged = false;  // by a gate

  std::vector<double> before_runs{}, after_runs{};
  double estimate_variance = 0;  // what estimating or sampling adds to the difference
  bool is_constant = false;      // it was the same in every run

  bool has_difference() const { return before && after; }
  bool has_verdict() const { return judgement <= Judgement::changed; }
  bool is_real() const { return has_verdict() && judgement != Judgement::noise; }
  bool is_estimated() const { return has_verdict() && !reason.empty(); }
  bool is_the_time() const { return scope.kind == ChangeScope::Kind::run && definition.name == "time"; }
  // Of the value before. Nothing if that is 0 or missing.
  std::optional<double> percent(double amount) const;
  double difference() const { return after.value_or(0) - before.value_or(0); }
};

struct ComparisonOptions {
  // They choose the values by NAME or REGION/NAME. With none, all are compared, and a gate judges the whole
  // run's time and the values that were asked for.
  std::vector<std::string> patterns{};
  bool is_paired = false;  // each run before was made beside the one after that has the same position
  std::size_t looks = 1;   // how often a growing study may be compared. They share the chance of a mistake
};

struct Comparison {
  Study before, after;
  ComparisonOptions options;
  std::vector<Change> changes;
  std::vector<Breakdown> breakdowns;  // none unless both sides have a whole run
  std::vector<std::string> warnings;
  // Clauses. How the sides differ in ranks, threads or CPUs; and what else could hide a worsening.
  std::vector<std::string> differences, doubts;

  // Of the whole run. Null if the patterns leave it out.
  const Change* time() const;
};

// Throws if the two have no kind of result in common.
Comparison compare(Study before, Study after, ComparisonOptions options = {});

// With one run on each side, nothing shows how runs differ. This is what a busy machine does to a time.
inline constexpr double assumed_noise = 0.05;
// The variance of a difference that is then assumed.
double assumed_variance(const Change& change, double noise = assumed_noise);
// Of one run. A few runs can agree on a small count by chance.
double least_variance(const Change& change);

}  // namespace countwise
