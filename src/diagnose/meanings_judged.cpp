#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "core/text.hpp"
#include "diagnose/meaning_rules.hpp"
#include "diagnose/meanings.hpp"

namespace countwise {
namespace {

struct WorkloadOutcome {
  const Observation* observation;
  double expected;
  double measured;
};

// How far a value may be from the expected one: as factors, or where 0 is expected, as a share of the
// largest.
struct Band {
  double least;
  double most;
  double slack;

  bool holds(double measured, double expected, double largest) const {
    if (expected == 0) return std::abs(measured) <= slack * largest;
    return least * expected <= measured && measured <= most * expected;
  }
};
constexpr Band close_band{.least = 0.97, .most = 1.03, .slack = 0.002};
constexpr Band rough_band{.least = 0.7, .most = 1.4, .slack = 0.15};
// Outside the rough band but inside this one, a prefetcher or a busy neighbour may be the cause.
constexpr Band doubtful_band{.least = 0.3, .most = 3, .slack = 0.5};

std::vector<WorkloadOutcome> outcomes_of(const MeaningRule& rule, const Pmu& pmu,
                                         const std::vector<Observation>& observations) {
  std::vector<WorkloadOutcome> outcomes;
  for (const Observation& observation : observations) {
    const double expected = rule.expected(observation.kind, observation.traits);
    if (observation.pmu != pmu.name || std::isnan(expected)) continue;
    std::vector<double> operands;
    for (const Event& event : rule.quantity.operands) {
      if (const auto count = observation.counts.find(event.name); count != observation.counts.end())
        operands.push_back(count->second);
    }
    if (operands.size() < rule.quantity.operands.size()) continue;
    // A ratio of dead events has no value, and a difference may hide one.
    const bool hides_one = rule.needs_every_operand && std::ranges::count(operands, 0) > 0;
    const double measured = hides_one ? 0 : rule.quantity.formula.evaluate(operands);
    outcomes.push_back({.observation = &observation,
                        .expected = expected,
                        .measured = std::isfinite(measured) ? measured : 0});
  }
  return outcomes;
}

double largest_expected(const std::vector<WorkloadOutcome>& outcomes) {
  return outcomes.empty() ? 0 : std::ranges::max(outcomes, {}, &WorkloadOutcome::expected).expected;
}

bool all_hold(const std::vector<WorkloadOutcome>& outcomes, const Band& band, double factor = 1) {
  const double largest = factor * largest_expected(outcomes);
  return std::ranges::all_of(outcomes, [&](const WorkloadOutcome& outcome) {
    return band.holds(outcome.measured, factor * outcome.expected, largest);
  });
}

bool is_dead(const std::vector<WorkloadOutcome>& outcomes) {
  return std::ranges::all_of(outcomes, [](const WorkloadOutcome& outcome) { return outcome.measured == 0; });
}

Verdict verdict_on(const MeaningRule& rule, const std::vector<WorkloadOutcome>& outcomes) {
  if (is_dead(outcomes)) return Verdict::failed;
  if (rule.match == MeaningRule::Match::some) return Verdict::ok;
  if (rule.match == MeaningRule::Match::close)
    return all_hold(outcomes, close_band) ? Verdict::ok : Verdict::failed;
  return all_hold(outcomes, rough_band)      ? Verdict::ok
         : all_hold(outcomes, doubtful_band) ? Verdict::warning
                                             : Verdict::failed;
}

// What the wrong counts have in common, as a sentence.
std::string fault_in(const MeaningRule& rule, const std::vector<WorkloadOutcome>& outcomes,
                     const std::vector<MeaningRule>& rules) {
  if (is_dead(outcomes)) return "It opens and runs, but does not count.";
  for (const MeaningRule& other : rules) {
    if (other.match != MeaningRule::Match::close || &other == &rule) continue;
    std::vector<WorkloadOutcome> as_other = outcomes;
    for (WorkloadOutcome& outcome : as_other)
      outcome.expected = other.expected(outcome.observation->kind, outcome.observation->traits);
    if (all_hold(as_other, close_band)) return formatted("It counts what {} should.", other.name);
  }
  const WorkloadOutcome clearest = std::ranges::max(outcomes, {}, &WorkloadOutcome::expected);
  const double factor = clearest.measured / clearest.expected;
  return all_hold(outcomes, close_band, factor) ? formatted("It counts {:.2f} times what it should.", factor)
                                                : "It counts something else.";
}

Finding finding_on(const MeaningRule& rule, const std::vector<WorkloadOutcome>& outcomes,
                   const std::vector<MeaningRule>& rules) {
  Finding finding{.check = "meaning",
                  .subject = rule.name,
                  .verdict = Verdict::skipped,
                  .seen = "No workload has a known value of it.",
                  .expected = {},
                  .remedy = {}};
  if (!rule.expression.empty() && outcomes.empty())
    finding.seen = "Its events, or the workloads that would test it, could not be counted here.";
  if (largest_expected(outcomes) <= 0) return finding;
  finding.verdict = verdict_on(rule, outcomes);
  const bool is_right = finding.verdict == Verdict::ok;
  const WorkloadOutcome shown = std::ranges::max(outcomes, {}, [&](const WorkloadOutcome& outcome) {
    return is_right ? outcome.expected : std::abs(outcome.measured - outcome.expected);
  });
  const std::string expected =
      rule.match == MeaningRule::Match::some ? "more than 0" : formatted("{:.4g}", shown.expected);
  finding.expected = formatted("{} in an iteration of {}.", expected, shown.observation->workload);
  finding.seen = formatted("Measured {:.4g} for {} in an iteration of {}, {} of {}.", shown.measured,
                           expected, shown.observation->workload, is_right ? "one" : "the worst",
                           counted(outcomes.size(), "workload"));
  if (is_right) return finding;
  finding.seen = fault_in(rule, outcomes, rules) + ' ' + finding.seen;
  finding.remedy =
      finding.verdict == Verdict::failed
          ? "Do not trust it. \"countwise doctor --install\" marks it as suspect for every user."
          : "A prefetcher or another job may be the cause. Run the doctor again on an idle machine.";
  return finding;
}

}  // namespace

Meanings judge_meanings(const Library& library, const Machine& machine,
                        const std::vector<Observation>& observations) {
  Meanings meanings;
  for (const Pmu& pmu : machine.core_pmus) {
    if (std::ranges::count(observations, pmu.name, &Observation::pmu) == 0) continue;
    const std::vector<MeaningRule> rules = meaning_rules(library, machine, pmu);
    for (const MeaningRule& rule : rules) {
      Finding& finding =
          meanings.findings.emplace_back(finding_on(rule, outcomes_of(rule, pmu, observations), rules));
      if (finding.verdict == Verdict::failed)
        meanings.failures.push_back({.model = model_key_of(pmu), .name = rule.name, .reason = finding.seen});
      if (machine.core_pmus.size() > 1) finding.subject.insert(0, pmu.name + ": ");
    }
  }
  return meanings;
}

}  // namespace countwise
