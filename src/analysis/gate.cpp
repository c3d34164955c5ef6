#include "analysis/gate.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

// That a bound is wrong. A pass needs every value to pass, so many values make a false pass no likelier. A
// failure also needs the verdict "worse", which is corrected for their number.
constexpr double wrong_bound_chance = 0.035;
// An assumed noise is trusted as little as one that was seen in very few runs.
constexpr std::size_t assumed_freedom = 3;
// The further standard errors by which four studies in five reach an answer.
constexpr double power_margin = 0.84;
constexpr std::size_t least_runs_advised = 5;

// For the mean and the scatter that were seen to reach the limit from one side or the other.
std::optional<std::size_t> runs_to_settle(double distance, double variance_of_one, std::size_t runs_made,
                                          double chance) {
  for (std::size_t runs = std::max(runs_made + 1, least_runs_advised); runs <= most_runs_needed;
       runs += 1 + runs / 20) {
    const double error = std::sqrt(variance_of_one / static_cast<double>(runs));
    // The limit is slow to find, and is never under 1.
    if (error < distance && (t_limit(chance, 2 * runs - 2) + power_margin) * error < distance) return runs;
  }
  return std::nullopt;
}

JudgedValue judged_value_of(const Change& change, const ComparisonOptions& options, double percent) {
  JudgedValue value{.change = &change};
  if (!change.has_verdict()) return value;
  const double sign = change.definition.better == Better::higher ? -1 : 1;
  const double worsening = sign * change.difference(),
               limit = percent / 100 * std::abs(change.before.value_or(0));
  // The limit is a share of a mean that is itself uncertain.
  std::vector<double> allowed = change.before_runs;
  for (double& run : allowed) run += sign * percent / 100 * std::abs(run);
  Scatter scatter = (options.is_paired ? paired_scatter : unpooled_scatter)(allowed, change.after_runs,
                                                                            least_variance(change));
  value.is_noise_assumed = scatter.freedom == 0;
  if (value.is_noise_assumed)
    scatter = {assumed_variance(change) + change.estimate_variance, assumed_freedom};
  const double chance = 2 * wrong_bound_chance / static_cast<double>(options.looks);
  const double margin = std::max(t_limit(chance, scatter.freedom) * std::sqrt(scatter.variance),
                                 t_limit(chance, SIZE_MAX) * std::sqrt(change.estimate_variance));
  value.at_least = worsening - margin;
  value.at_most = worsening + margin;
  // Among many values, one may pass its own bound by chance. The verdict's wider interval allows for that.
  if (value.at_least > limit && change.judgement != Judgement::worse)
    value.at_least = worsening - change.error;
  if (value.at_least > limit && change.judgement == Judgement::worse) {
    value.outcome = GateOutcome::failed;
  } else if (value.at_most <= limit && !value.is_noise_assumed) {
    value.outcome = GateOutcome::passed;
  } else if (value.is_noise_assumed) {
    value.runs_needed = least_runs_advised;
  } else {
    const auto before = static_cast<double>(change.before_runs.size()),
               after = static_cast<double>(change.after_runs.size());
    const double variance_of_one =
        std::max(scatter.variance, change.estimate_variance) * 2 / (1 / before + 1 / after);
    value.runs_needed = runs_to_settle(std::abs(worsening - limit), variance_of_one,
                                       std::min(change.before_runs.size(), change.after_runs.size()), chance);
  }
  return value;
}

}  // namespace

std::vector<const JudgedValue*> Gate::values_that(GateOutcome wanted) const {
  std::vector<const JudgedValue*> found;
  for (const JudgedValue& value : values) {
    if (value.outcome == wanted) found.push_back(&value);
  }
  return found;
}

Gate gate_of(const Comparison& comparison, double percent, bool allows_differences) {
  Gate gate{.percent = percent, .are_sides_unlike = !allows_differences && !comparison.differences.empty()};
  for (const Change& change : comparison.changes) {
    if (change.is_judged) gate.values.push_back(judged_value_of(change, comparison.options, percent));
  }
  if (gate.values.empty()) {
    throw Error(Cause::bad_request,
                "None of these values is known to be better when higher or lower, so none can fail.",
                "Add one that is to --only, such as time.");
  }
  if (gate.are_sides_unlike) return gate;
  const std::vector<const JudgedValue*> open = gate.values_that(GateOutcome::undecided);
  if (!gate.values_that(GateOutcome::failed).empty()) {
    gate.outcome = GateOutcome::failed;
  } else if (comparison.doubts.empty() && open.empty()) {
    gate.outcome = GateOutcome::passed;
  } else if (comparison.doubts.empty()) {
    gate.needs_runs =
        std::ranges::all_of(open, [](const JudgedValue* value) { return value->change->has_verdict(); });
    const auto most = [](const JudgedValue* value) { return value->runs_needed.value_or(SIZE_MAX); };
    gate.runs_needed = std::ranges::max(open, {}, most)->runs_needed;
  }
  return gate;
}

}  // namespace countwise
