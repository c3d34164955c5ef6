#include "analysis/measurements.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"
#include "estimate/statistics.hpp"
#include "metric/gaps.hpp"

namespace countwise {
namespace {

// For one process's estimate that has no error bar, of the part that was not seen.
constexpr double assumed_estimate_error = 0.2;
// The error that any part of a profile's time is taken to have.
constexpr double least_share_of_time = 0.001;

// The standard deviation among the ranks that measured it, as a share of their mean.
std::optional<double> scatter_among_ranks(const NamedValue& named) {
  const Series ranks = series_of(named.range ? named.range->numbers() : std::vector<double>());
  if (ranks.size < 2 || ranks.mean == 0) return std::nullopt;
  return std::sqrt(ranks.squares / static_cast<double>(ranks.size - 1)) / std::abs(ranks.mean);
}

std::optional<double> usual_scatter_among_ranks(const NamedValues& values) {
  std::vector<double> all;
  for (const NamedValue& named : values) {
    if (const std::optional<double> scatter = scatter_among_ranks(named)) all.push_back(*scatter);
  }
  std::ranges::sort(all);
  return all.empty() ? std::nullopt : std::optional(all[all.size() / 2]);
}

// An estimate that too few ranks counted to give it a bar is taken to differ among them as the others do.
double variance_of(const NamedValue& named, const std::optional<double>& usual_scatter) {
  const Value& value = named.value;
  if (value.status == Status::exact) return 0;
  if (value.error) return std::pow(*value.error / 1.96, 2);
  const double unseen = std::max(1 - value.coverage, 0.0);
  if (const std::optional<double> own = scatter_among_ranks(named))
    return std::pow(*own * value.value, 2) * unseen / static_cast<double>(named.range->by_member.size());
  return usual_scatter ? std::pow(*usual_scatter * value.value, 2) * unseen
                       : std::pow(assumed_estimate_error * unseen * value.value, 2);
}

void add_values(Measurements& side, const Report* run, const ChangeScope& scope, const NamedValues& values,
                bool were_asked_for) {
  const std::optional<double> usual_scatter = usual_scatter_among_ranks(values);
  for (const NamedValue& named : values) {
    Measurement& measurement = side.of(scope, *named.definition);
    // An event that was asked for twice is not two runs.
    if (std::exchange(measurement.last_run, run) == run) continue;
    measurement.was_asked_for = measurement.was_asked_for || were_asked_for;
    const Value& value = named.value;
    // A sum that lacks some of its parts would pass for an improvement.
    const bool is_partial = value.reason == Reason::incomplete;
    if (value.status == Status::not_measured || value.status == Status::suspect || is_partial) {
      measurement.reason = value.explanation();
    } else {
      measurement.runs.push_back(value.value);
      if (is_resource(*named.definition) && value.reason == Reason::approximate)
        measurement.objection = "only a bound on it is known";
      measurement.variance += variance_of(named, usual_scatter);
      if (!measurement.definition.approximation.empty()) {
        measurement.gap = approximation_reason(measurement.definition.approximation);
      } else if (is_gap(value.reason)) {
        measurement.gap = value.explanation();
      }
    }
  }
}

// Events have one meaning in any case, and functions do not.
std::pair<ChangeScope, std::string> key_of(const ChangeScope& scope, const std::string& name) {
  return {scope, scope.is_sampled() ? name : lower_case(name)};
}

ValueDefinition time_definition() {
  return {.name = "time",
          .unit = "s",
          .is_count = false,
          .better = Better::lower,
          .description = "Wall-clock time."};
}

// A name's sum is compared whatever its paths are, since a change may add a path or move the region.
void add_regions(Measurements& side, const Report& run) {
  const auto add = [&](const Region& region) {
    const ChangeScope scope{ChangeScope::Kind::region, region.label};
    Measurement& time = side.of(scope, time_definition());
    time.runs.push_back(region.slowest);
    time.was_asked_for = true;
    time.threads = region.threads;
    side.of(scope, {.name = thread_seconds_name, .unit = "s", .is_count = false})
        .runs.push_back(region.mean * region.threads);
    add_values(side, &run, scope, region.values, !run.regions.job.facts.has_default_events);
  };
  std::map<std::string_view, std::vector<const Region*>> paths_of;
  for (const Region& region : run.regions.regions) {
    if (region.threads > 0) paths_of[region.name].push_back(&region);
  }
  for (const Region& region : run.regions.regions) {
    if (region.threads == 0 || region.name == others_name) continue;
    const std::vector<const Region*>& paths = paths_of[region.name];
    const bool is_alone = paths.size() == 1 && region.label == region.name;
    if (&region == paths.front())
      add(is_alone ? region : region_over_paths(*run.dataset, run.regions.job, paths));
    if (paths.size() > 1 && region.depth > 0) add(region);
  }
}

void choose_runs(Measurements& side) {
  const Study& study = *side.study;
  const std::vector<const Report*> timed = study.timed_runs();
  if (std::ranges::none_of(timed, [](const Report* run) { return flaw_of(*run).empty(); }))
    side.flaw = formatted(
        "{} run of {} {}", timed.size() == 1 ? "the" : "every", study.path,
        timed.size() == 1 ||
                std::ranges::all_of(
                    timed, [&](const Report* run) { return flaw_of(*run) == flaw_of(*timed.front()); })
            ? flaw_of(*timed.front())
            : "failed or was cut off");
  std::map<std::string, std::size_t> left_out;
  for (const Report& run : study.runs) {
    const std::string flaw = flaw_of(run);
    if (flaw.empty() || !side.flaw.empty()) {
      side.runs.push_back(&run);
    } else {
      ++left_out[flaw];
    }
  }
  for (const auto& [flaw, runs] : left_out)
    side.warnings.push_back(formatted("{}: left out {} that {}.", study.path, counted(runs, "run"), flaw));
}

}  // namespace

Measurement& Measurements::of(const ChangeScope& scope, const ValueDefinition& definition) {
  const auto [entry, is_new] = positions.try_emplace(key_of(scope, definition.name), all.size());
  if (is_new) all.push_back({.scope = scope, .definition = definition, .short_name = definition.name});
  return all[entry->second];
}

const Measurement* Measurements::find(const Measurement& like) const {
  const auto found = positions.find(key_of(like.scope, like.definition.name));
  return found == positions.end() ? nullptr : &all[found->second];
}

Measurements measurements_of(const Study& study) {
  Measurements side{.study = &study};
  choose_runs(side);
  const ResultKind timed = study.kind();
  for (const Report* const run : side.runs) {
    for (const std::string& note : run->warnings) {
      std::string warning = formatted("{}: {}", study.path, note);
      if (std::ranges::count(side.warnings, warning) == 0) side.warnings.push_back(std::move(warning));
    }
    if (run->job.facts.kind == timed) {
      Measurement& time = side.of({}, time_definition());
      time.was_asked_for = true;
      if (run->elapsed.by_member.empty()) time.reason = "the run left no result";
      time.runs.push_back(run->job.facts.seconds);
    }
    add_values(side, run, {}, run->values, !run->job.facts.has_default_events);
    add_values(side, run, {}, run->time.readings, false);
    // A part of a few microseconds may double by chance, and that is no change in the program.
    for (const NamedValue& part : run->time.readings) {
      if (part.definition->unit == "s" && part.value.value > 0)
        side.of({}, *part.definition).variance += std::pow(least_share_of_time * run->time.split.total(), 2);
    }
    if (run->job.facts.kind == timed) add_values(side, run, {}, run->resources, false);
    add_regions(side, *run);
  }
  return side;
}

}  // namespace countwise
