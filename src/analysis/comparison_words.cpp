#include "analysis/comparison_words.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/number_text.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_changes_named = 3;

std::string change_name(const Change& change) {
  if (change.scope.kind == ChangeScope::Kind::objects)
    return formatted("{} of {}", change.scope.name, change.short_name);
  const bool is_in_region = change.scope.kind == ChangeScope::Kind::region;
  return is_in_region ? formatted("{} in {}", change.short_name, scope_text(change.scope))
                      : change.short_name;
}

std::string some_changes(std::vector<const Change*> changes) {
  std::ranges::stable_sort(changes, std::greater(), [](const Change* change) {
    return std::pair(change->scope.kind == ChangeScope::Kind::run,
                     change->percent(std::abs(change->difference())).value_or(INFINITY));
  });
  std::vector<std::string> names;
  names.reserve(changes.size());
  for (const Change* const change : changes) {
    names.push_back(
        change_name(*change) +
        (change->has_difference() ? formatted(" ({})", signed_text(*change, change->difference())) : ""));
  }
  return first_few(std::move(names), most_changes_named);
}

// "time changed by -1.0% to +4.1%".
std::string bounds_text(const std::vector<const JudgedValue*>& values) {
  std::vector<std::string> clauses;
  for (const JudgedValue* const value : values) {
    const Change& change = *value->change;
    const bool is_turned = change.definition.better == Better::higher;
    clauses.push_back(change.is_constant
                          ? change_name(change) + " is unchanged"
                          : formatted("{} changed by {} to {}", change_name(change),
                                      signed_text(change, is_turned ? -value->at_most : value->at_least),
                                      signed_text(change, is_turned ? -value->at_least : value->at_most)));
  }
  return first_few(std::move(clauses), most_changes_named);
}

std::string undecided_text(const Comparison& comparison, const Gate& gate) {
  if (gate.are_sides_unlike)
    return formatted("the {}. Add --allow-different to judge them all the same.",
                     comparison.differences.front());
  if (!comparison.doubts.empty()) return listed(comparison.doubts) + '.';
  const std::vector<const JudgedValue*> open = gate.values_that(GateOutcome::undecided);
  for (const JudgedValue* const value : open) {
    const Change& change = *value->change;
    if (change.has_verdict()) continue;
    return formatted("there is no verdict on {}: {}.{}", change_name(change), change.reason,
                     change.is_the_time() ? "" : " Choose other values with --only.");
  }
  if (std::ranges::all_of(open, &JudgedValue::is_noise_assumed)) {
    return formatted(
        "one run on each side does not show how much runs differ, so it cannot rule out a worsening "
        "of more than {:g}%. {} runs on each side would show that.",
        gate.percent, gate.runs_needed.value_or(0));
  }
  const bool is_time_open = std::ranges::any_of(open, &Change::is_the_time, &JudgedValue::change);
  return formatted("{}, so a worsening of more than {:g}% is neither shown nor ruled out. {}{}",
                   bounds_text(open), gate.percent,
                   gate.runs_needed
                       ? formatted("About {} runs on each side would settle it.", *gate.runs_needed)
                       : formatted("That would take more than {} runs on each side.", most_runs_needed),
                   is_time_open ? "" : " --only chooses the values that are judged.");
}

Finding time_finding(const Change& time) {
  if (!time.has_verdict()) return {"no-verdict", formatted("No verdict on the time: {}.", time.reason)};
  return {"time",
          formatted("The time went from {} to {}: {} +-{}, {}.", magnitude_text(time.before.value_or(0), "s"),
                    magnitude_text(time.after.value_or(0), "s"), signed_text(time, time.difference()),
                    relative_text(time, time.error), verdict_words(time.judgement)),
          time.difference()};
}

// The parts that went the same way as the whole, and had a tenth of it or more.
void add_causes(std::vector<Finding>& findings, const Comparison& comparison, const Change& time) {
  for (const Breakdown& breakdown : comparison.breakdowns) {
    std::vector<std::string> causes;
    double seconds = 0;
    for (const TimePart& part : breakdown.parts) {
      if (part.is_rest || part.difference() / time.difference() < 0.1 ||
          std::abs(part.difference()) < part.error.value_or(0) || causes.size() == most_changes_named)
        continue;
      causes.push_back(formatted("{} ({})", part.name, signed_seconds_text(part.difference())));
      seconds += part.difference();
    }
    if (causes.empty()) continue;
    findings.push_back({"cause",
                        formatted("By {}, the {} came from {}.", noun_of(breakdown.kind),
                                  signed_seconds_text(time.difference()), listed(causes)),
                        seconds});
  }
}

}  // namespace

std::string scope_text(const ChangeScope& scope) {
  constexpr std::array leads{"", "region ", "functions of ", "paths of ", "objects by "};
  return leads.at(static_cast<std::size_t>(scope.kind)) + scope.name;
}

std::string relative_text(const Change& change, double amount) {
  // Of a value that is next to nothing, the noise is no useful share.
  constexpr double widest_percent = 1000;
  const bool is_tiny = !change.is_real() && change.percent(change.error) > widest_percent;
  const std::optional<double> percent = change.percent(amount);
  return percent && !is_tiny ? formatted("{:.1f}%", *percent) : amount_text(change.definition, amount);
}

std::string signed_text(const Change& change, double amount) {
  return (amount > 0 ? "+" : amount < 0 ? "-" : "") + relative_text(change, std::abs(amount));
}

std::string signed_seconds_text(double seconds) {
  return (seconds < 0 ? "-" : "+") + magnitude_text(std::abs(seconds), "s");
}

std::string_view verdict_words(Judgement judgement) {
  constexpr std::array words{"within noise", "better",        "worse",     "changed",
                             "not measured", "one side only", "no verdict"};
  return words.at(static_cast<std::size_t>(judgement));
}

std::string gate_text(const Comparison& comparison, const Gate& gate) {
  if (gate.outcome == GateOutcome::undecided) return "Undecided: " + undecided_text(comparison, gate);
  return formatted(
      "{} more than {:g}%: {}.",
      gate.outcome == GateOutcome::passed ? "Passed: nothing that is judged is worse by" : "Failed: worse by",
      gate.percent, bounds_text(gate.values_that(gate.outcome)));
}

std::vector<Finding> findings_of(const Comparison& comparison, const std::optional<Gate>& gate) {
  std::vector<Finding> findings;
  const Change* const time = comparison.time();
  if (time != nullptr) findings.push_back(time_finding(*time));
  if (gate) findings.push_back({"gate", gate_text(comparison, *gate)});
  if (time != nullptr && time->is_real()) add_causes(findings, comparison, *time);
  if (std::ranges::none_of(comparison.changes, &Change::has_difference)) {
    findings.push_back({"not-measured", "No value was measured on both sides."});
  } else if (std::ranges::none_of(comparison.changes, &Change::is_real) &&
             (time == nullptr || time->has_verdict()) &&
             std::ranges::any_of(comparison.changes, &Change::has_verdict)) {
    findings.push_back({"no-change", "No change stands out from the noise."});
  }
  for (const auto& [judgement, code, label] :
       {std::tuple(Judgement::worse, "worse", "Worse"), std::tuple(Judgement::better, "better", "Better"),
        std::tuple(Judgement::changed, "changed", "Changed"),
        std::tuple(Judgement::not_measured, "not-measured", "Not measured")}) {
    std::vector<const Change*> changes;
    for (const Change& change : comparison.changes) {
      // What nobody asked for, and neither side has, is no news.
      const bool is_of_interest = change.is_judged || change.before || change.after;
      if (change.judgement == judgement && &change != time && is_of_interest) changes.push_back(&change);
    }
    if (!changes.empty())
      findings.push_back({code, formatted("{}: {}.", label, some_changes(std::move(changes)))});
  }
  return findings;
}

}  // namespace countwise
