#include "analysis/measurements.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/matched_functions.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/scale.hpp"

namespace countwise {
namespace {

// Each further value widens every interval, so the smallest are left out. The share is of both sides
// together, which says nothing of their difference.
constexpr double least_compared_share = 0.0025;
// A path is left out if one of its continuations has this much of it, and so says the same.
constexpr double same_path_share = 0.95;

// One event in one run.
struct SampledRun {
  Measurements* side;
  std::size_t side_number;
  const EventProfile* event;
  Hits total;
};

// Samples come as a Poisson process at worst, and having none does not prove that there was nothing.
double sampling_variance(const SampledRun& run, const Hits& hits) {
  const Hits& basis = hits.samples > 0 ? hits : run.total;
  const double period = basis.samples > 0 ? basis.weight / static_cast<double>(basis.samples)
                                          : static_cast<double>(run.event->rate.period);
  const auto taken = static_cast<double>(run.total.samples),
             lost = static_cast<double>(run.event->losses.lost);
  const double seen = run.event->losses.coverage * (lost > 0 ? taken / (taken + lost) : 1);
  // wperf.exe loses long stretches, so all that is missing may belong to a function that has no samples.
  const double known = run.event->losses.flaws.empty() ? hits.weight : run.total.weight;
  const double unseen = seen > 0 ? scale_up(known, seen, 1) - known : 0;
  return period * period * static_cast<double>(hits.samples + 1) + unseen * unseen;
}

// Where sampling outlasts the command, any or all of this may be another program's.
double foreign_weight(const EventProfile& event) {
  double weight = 0;
  for (const auto& [name, function] : event.functions) {
    if (name.module == outside_module || name.module == kernel_module) weight += function.hits.weight;
  }
  return weight;
}

Measurement& add_sampled(const SampledRun& run, const ChangeScope& scope, const std::string& name,
                         const Hits& hits) {
  Measurement& measurement =
      run.side->of(scope, {.name = name, .unit = run.event->unit, .better = Better::lower});
  measurement.runs.push_back(hits.weight);
  measurement.variance += sampling_variance(run, hits);
  if (!run.event->losses.flaws.empty() &&
      (!scope.is_sampled() || name == outside_module || name == kernel_module))
    measurement.variance += std::pow(std::min(hits.weight, foreign_weight(*run.event)), 2);
  return measurement;
}

void add_compared_functions(const std::vector<SampledRun>& runs, const MatchedFunctions& matched) {
  std::map<std::string, std::vector<Hits>> by_run;
  Hits all;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    all += runs[run].total;
    for (const auto& [name, hits] : matched.hits_of(runs[run].side_number, *runs[run].event))
      by_run.try_emplace(name, runs.size()).first->second[run] = hits;
  }
  const ChangeScope scope{ChangeScope::Kind::functions, runs.front().event->name};
  for (const auto& [name, hits] : by_run) {
    Hits sum;
    for (const Hits& each : hits) sum += each;
    if (sum.share_of(all) < least_compared_share) continue;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      Measurement& function = add_sampled(runs[run], scope, name, hits[run]);
      (matched.may_be_inlined(name) ? function.objection : function.note) = matched.note_on(name);
    }
  }
}

// Adds the stacks to `all`, and returns their inclusive hits by its nodes.
std::vector<Hits> add_compared_stacks(CallTree& all, const SampledRun& run, const MatchedFunctions& matched) {
  const CallTree tree = run.event->calls.without_recursion(false);
  const std::vector<Hits> inclusive = tree.inclusive_hits();
  std::vector<std::size_t> nodes{CallTree::root};
  std::vector<Hits> hits;
  for (std::size_t node = 1; node < tree.nodes().size(); ++node) {
    const std::size_t function =
        all.function({.module = {}, .name = matched.name_of(run.side_number, tree.name_of(node))});
    // A function calls the part that the compiler has split off it.
    const std::size_t outer = nodes[tree.nodes()[node].parent];
    const bool is_same = outer != CallTree::root && all.nodes()[outer].function == function;
    nodes.push_back(is_same ? outer : all.child(outer, function));
    all.add_hits(nodes.back(), tree.nodes()[node].self);
    hits.resize(all.nodes().size());
    if (!is_same) hits[nodes.back()] += inclusive[node];
  }
  return hits;
}

void add_compared_paths(const std::vector<SampledRun>& runs, const MatchedFunctions& matched) {
  CallTree all;
  std::vector<std::vector<Hits>> by_run;
  by_run.reserve(runs.size());
  for (const SampledRun& run : runs) by_run.push_back(add_compared_stacks(all, run, matched));
  const std::vector<Hits> sums = all.inclusive_hits();
  const std::vector<std::vector<std::size_t>> children = all.children();
  const ChangeScope scope{ChangeScope::Kind::paths, runs.front().event->name};
  for (std::size_t node = 1; node < sums.size(); ++node) {
    if (sums[node].share_of(sums[CallTree::root]) < least_compared_share) continue;
    if (!children[node].empty() && sums[children[node].front()].share_of(sums[node]) >= same_path_share)
      continue;
    std::vector<std::string> frames;
    for (const std::size_t function : all.stack_of(node)) frames.push_back(all.functions()[function].name);
    const std::string path = joined(frames, ";");
    const std::string last_two =
        frames.size() <= 2 ? path : "...;" + joined({frames.end() - 2, frames.end()}, ";");
    for (std::size_t run = 0; run < runs.size(); ++run)
      add_sampled(runs[run], scope, path, node < by_run[run].size() ? by_run[run][node] : Hits()).short_name =
          last_two;
  }
}

// Beside counts, a sampled total could take the name of a count.
void add_event_totals(Measurements& side, std::size_t side_number, const Report& report,
                      std::map<std::string, std::vector<SampledRun>>& by_event) {
  const char* const suffix = side.study->kind() == ResultKind::profile ? "" : " (sampled)";
  for (const EventProfile& event : report.profile) {
    if (event.status() == Status::not_measured) {
      side.of({}, {.name = event.name + suffix, .unit = event.unit, .better = Better::lower}).reason =
          event.reason();
      continue;
    }
    if (event.status() != Status::exact) {
      side.warnings.push_back(formatted("{}: {} is {}, since {}.", side.study->path, event.name,
                                        event.losses.flaws.empty() ? "too low" : "estimated",
                                        event.reason()));
    }
    const SampledRun run{.side = &side, .side_number = side_number, .event = &event, .total = event.total};
    add_sampled(run, {}, event.name + suffix, run.total);
    by_event[lower_case(event.name)].push_back(run);
  }
}

}  // namespace

void add_profiles(Measurements& before, Measurements& after) {
  std::map<std::string, std::vector<SampledRun>> by_event;
  for (Measurements* const side : {&before, &after}) {
    for (const Report* const run : side->runs)
      add_event_totals(*side, side == &before ? 0 : 1, *run, by_event);
  }
  const auto has_stacks = [](const SampledRun& run) { return !run.event->calls.empty(); };
  for (const auto& [name, runs] : by_event) {
    if (runs.front().side == runs.back().side) continue;
    MatchedFunctions::Sides sides;
    for (const SampledRun& run : runs) sides.at(run.side_number).push_back(run.event);
    const MatchedFunctions matched(sides);
    add_compared_functions(runs, matched);
    const auto lacking = std::ranges::find_if(
        runs, [&](const SampledRun& run) { return run.total.samples > 0 && !has_stacks(run); });
    if (lacking == runs.end()) {
      add_compared_paths(runs, matched);
    } else if (std::ranges::any_of(runs, has_stacks)) {
      lacking->side->warnings.push_back(
          formatted("{} has no call stacks of {}, so paths are not compared. Record it with -g.",
                    lacking->side->study->path, lacking->event->name));
    }
  }
}

}  // namespace countwise
