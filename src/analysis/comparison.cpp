#include "analysis/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/measurements.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

// Under the 5% that is promised, since runs are not quite normally distributed.
constexpr double false_alarm_chance = 0.035;
// Of a sum over many ranks, in which their own noise averages out.
constexpr double least_assumed_noise = 0.02;

// The values are tested in this order, and each family has its own part of the chance of a false alarm, so
// that many regions do not blind the test of the whole run.
enum Family { judged_time, judged_values, whole_run_values, details, families };
constexpr std::array<double, families> family_weights{2, 2, 1, 1};

Family family_of(const Change& change) {
  if (change.is_judged) return change.is_the_time() ? judged_time : judged_values;
  return change.scope.kind == ChangeScope::Kind::run ? whole_run_values : details;
}

// Student's test.
double error_of(const Change& change, const Comparison& comparison, double chance,
                std::map<std::size_t, double>& limits) {
  const auto limit_for = [&](std::size_t freedom) {
    const auto [limit, is_new] = limits.try_emplace(freedom);
    if (is_new) limit->second = t_limit(chance, freedom);
    return limit->second;
  };
  const Scatter scatter = (comparison.options.is_paired ? paired_scatter : pooled_scatter)(
      change.before_runs, change.after_runs, least_variance(change));
  if (scatter.freedom == 0) {
    // Ranks wait for each other, so the noise in their times does not average out.
    const bool is_a_time = change.definition.unit == "s";
    const auto ranks = static_cast<double>(is_a_time ? 1 : comparison.before.ranks());
    const double noise = std::max(assumed_noise / std::sqrt(ranks), least_assumed_noise);
    return limit_for(SIZE_MAX) * std::sqrt(assumed_variance(change, noise) + change.estimate_variance);
  }
  // The error bars do not come from the few runs, so they need no widening for that.
  return std::max(limit_for(scatter.freedom) * std::sqrt(scatter.variance),
                  limit_for(SIZE_MAX) * std::sqrt(change.estimate_variance));
}

Judgement judgement_of(const Change& change) {
  const double difference = change.difference();
  if (std::abs(difference) <= change.error + 1e-12 * std::abs(change.before.value_or(0)))
    return Judgement::noise;
  if (change.definition.better == Better::neither) return Judgement::changed;
  return (difference > 0) == (change.definition.better == Better::higher) ? Judgement::better
                                                                          : Judgement::worse;
}

// Bonferroni's correction within a family. A real change cannot be a false alarm, so its chance passes on to
// the regions and functions that explain it. A value that never varies takes none.
void test_changes(Comparison& comparison) {
  std::array<std::vector<Change*>, families> members;
  for (Change& change : comparison.changes) {
    if (change.has_difference() && !change.is_constant) members.at(family_of(change)).push_back(&change);
  }
  double weights = 0, passed_on = 0;
  for (std::size_t family = 0; family < families; ++family)
    weights += members[family].empty() ? 0 : family_weights[family];
  const double all = false_alarm_chance / static_cast<double>(comparison.options.looks);
  for (std::size_t family = 0; family < families; ++family) {
    if (members[family].empty()) continue;
    const double chance = (all * family_weights[family] / weights + (family == details ? passed_on : 0)) /
                          static_cast<double>(members[family].size());
    std::map<std::size_t, double> limits;
    for (Change* const change : members[family]) {
      change->error = error_of(*change, comparison, chance, limits);
      if (change->has_verdict()) change->judgement = judgement_of(*change);
      if (change->is_real()) passed_on += chance;
    }
  }
}

bool is_chosen_by(const Measurement& measurement, const std::string& pattern) {
  const std::string name = lower_case(measurement.definition.name), glob = lower_case(pattern);
  if (matches_glob(name, glob)) return true;
  const std::string path = lower_case(measurement.scope.name) + '/' + name;
  return measurement.scope.kind == ChangeScope::Kind::region && glob.find('/') != std::string::npos &&
         matches_glob(path, glob);
}

// In a region that only one thread ran, it is the time again.
bool repeats_the_time(const Measurements& side, const Measurement* measurement) {
  if (measurement == nullptr) return true;
  return measurement->definition.name == thread_seconds_name &&
         measurement->runs == side.all[side.positions.at({measurement->scope, "time"})].runs;
}

void check_kinds(const Study& before, const Study& after) {
  const auto is_profile = [](const Study& study) { return study.kind() == ResultKind::profile; };
  const auto has_profile = [](const Study& study) {
    return std::ranges::any_of(study.runs, [](const Report& run) { return !run.profile.empty(); });
  };
  if (before.first_job().facts.inner_cuts() != after.first_job().facts.inner_cuts()) {
    throw Error(Cause::bad_request,
                formatted("{} and {} were not saved with the same --thread, --region and --function.",
                          before.path, after.path),
                "Compare the whole results, and give those options to compare.");
  }
  if (is_profile(before) == is_profile(after) || (has_profile(before) && has_profile(after))) return;
  throw Error(Cause::bad_request,
              formatted("{} is a profile, and {} holds counts.", (is_profile(before) ? before : after).path,
                        (is_profile(before) ? after : before).path),
              "Compare two results of \"countwise stat\", or two of \"countwise record\".");
}

// One value on the two sides, either of which may lack it.
struct Pair {
  const Measurement *before, *after;

  const Measurement& either() const { return after != nullptr ? *after : *before; }
};

std::vector<Pair> pairs_of(const Measurements& before, const Measurements& after,
                           const std::vector<std::string>& patterns) {
  std::vector<Pair> pairs;
  pairs.reserve(after.all.size());
  for (const Measurement& each : after.all) pairs.push_back({before.find(each), &each});
  for (const Measurement& each : before.all) {
    if (after.find(each) == nullptr) pairs.push_back({&each, nullptr});
  }
  std::erase_if(pairs, [&](const Pair& pair) {
    return repeats_the_time(before, pair.before) && repeats_the_time(after, pair.after);
  });
  for (const std::string& pattern : patterns) {
    if (std::ranges::any_of(pairs, [&](const Pair& pair) { return is_chosen_by(pair.either(), pattern); }))
      continue;
    throw Error(Cause::bad_request, formatted("Neither side has a value called \"{}\".", printable(pattern)),
                "Leave out --only to see their names.");
  }
  std::erase_if(pairs, [&](const Pair& pair) {
    return !patterns.empty() &&
           std::ranges::none_of(patterns, std::bind_front(is_chosen_by, std::cref(pair.either())));
  });
  return pairs;
}

// What the user has cut the results to is what they want judged.
ChangeScope::Kind judged_scope_of(const Study& study) {
  std::vector<Selection> cuts = study.first_job().facts.inner_cuts();
  cuts.push_back(study.runs.front().view.selection);
  for (const Selection& cut : cuts) {
    if (!cut.regions.empty()) return ChangeScope::Kind::region;
    if (!cut.functions.empty()) return ChangeScope::Kind::functions;
  }
  return ChangeScope::Kind::run;
}

// A name alone is the whole run's value, if there is one. Its namesakes in the regions explain it.
void choose_the_judged(Comparison& comparison, const std::vector<Pair>& pairs) {
  const ChangeScope::Kind scope = judged_scope_of(comparison.before);
  const auto judge = [&](const std::function<bool(const Pair&)>& is_wanted) {
    bool has_any = false;
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      if (!is_wanted(pairs[index])) continue;
      has_any = true;
      // A metric that the machine cannot give has no direction, but the user is owed it.
      const Measurement& measurement = pairs[index].either();
      const bool is_unknown = measurement.definition.encodings.empty() && !measurement.reason.empty();
      comparison.changes[index].is_judged = measurement.definition.better != Better::neither || is_unknown;
    }
    return has_any;
  };
  if (comparison.options.patterns.empty()) {
    judge([&](const Pair& pair) {
      const bool was_asked_for =
          pair.either().was_asked_for || (pair.before != nullptr && pair.before->was_asked_for);
      return pair.either().scope.kind == scope && (was_asked_for || scope == ChangeScope::Kind::functions);
    });
  }
  for (const std::string& pattern : comparison.options.patterns) {
    const bool is_plain = pattern.find_first_of("*?") == std::string::npos;
    const auto is_chosen = [&](const Pair& pair) { return is_chosen_by(pair.either(), pattern); };
    if (!is_plain ||
        !judge([&](const Pair& pair) { return pair.either().scope.kind == scope && is_chosen(pair); }))
      judge(is_chosen);
  }
}

Change change_of(const Pair& pair, const Comparison& comparison) {
  const auto mean = [](const Measurement* measurement) {
    return measurement == nullptr || measurement->runs.empty() || !measurement->reason.empty()
               ? std::nullopt
               : std::optional(series_of(measurement->runs).mean);
  };
  Change change{.scope = pair.either().scope,
                .definition = pair.either().definition,
                .short_name = pair.either().short_name,
                .before = mean(pair.before),
                .after = mean(pair.after),
                .note = pair.either().note};
  if (pair.before == nullptr || pair.after == nullptr) {
    change.judgement = Judgement::one_side_only;
    change.reason = formatted("{} does not have it",
                              (pair.before == nullptr ? comparison.before : comparison.after).path);
    return change;
  }
  if (!change.has_difference()) {
    change.judgement = Judgement::not_measured;
    change.reason = formatted("in {}, {}", (change.before ? comparison.after : comparison.before).path,
                              (change.before ? pair.after : pair.before)->reason);
    return change;
  }
  change.before_runs = pair.before->runs;
  change.after_runs = pair.after->runs;
  const double first = change.before_runs.front();
  change.is_constant = first == 0 || change.before_runs.size() + change.after_runs.size() > 2;
  for (const Measurement* const side : {pair.before, pair.after}) {
    change.estimate_variance += side->variance / std::pow(static_cast<double>(side->runs.size()), 2);
    change.is_constant = change.is_constant && side->variance == 0 &&
                         std::ranges::count(side->runs, first) == std::ssize(side->runs);
  }
  change.reason = pair.after->gap.empty() ? pair.before->gap : pair.after->gap;
  for (const Measurement* const side : {pair.before, pair.after}) {
    if (side->objection.empty()) continue;
    change.judgement = Judgement::withheld;
    change.reason = side->objection;
  }
  return change;
}

}  // namespace

std::optional<double> Change::percent(double amount) const {
  if (!before || !after || *before == 0) return std::nullopt;
  return 100 * amount / std::abs(*before);
}

const Change* Comparison::time() const {
  const auto found = std::ranges::find_if(changes, &Change::is_the_time);
  return found == changes.end() ? nullptr : &*found;
}

double assumed_variance(const Change& change, double noise) {
  const double before = change.before.value_or(0), after = change.after.value_or(0);
  return noise * noise * (before * before + after * after) +
         (change.definition.is_count ? std::abs(before) + std::abs(after) : 0);
}

double least_variance(const Change& change) {
  return change.definition.is_count && !change.is_constant ? 1 : 0;
}

Comparison compare(Study earlier, Study later, ComparisonOptions options) {
  check_kinds(earlier, later);
  Comparison comparison{std::move(earlier), std::move(later), std::move(options), {}, {}, {}, {}, {}};
  Measurements before = measurements_of(comparison.before), after = measurements_of(comparison.after);
  add_profiles(before, after);
  add_data_objects(before, after);
  check_conditions(before, after, comparison);
  const std::vector<Pair> pairs = pairs_of(before, after, comparison.options.patterns);
  for (const Pair& pair : pairs) comparison.changes.push_back(change_of(pair, comparison));
  choose_the_judged(comparison, pairs);
  test_changes(comparison);
  if (const Change* const time = comparison.time(); time != nullptr && time->has_difference())
    comparison.breakdowns = breakdowns_of(comparison.before, comparison.after);
  return comparison;
}

}  // namespace countwise
