#include "analysis/findings.hpp"

#include <algorithm>

#include "analysis/number_text.hpp"
#include "analysis/time_findings.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

constexpr double notable_imbalance = 1.15;
constexpr std::size_t most_named = 3;
// With fewer, which function leads is a matter of chance.
constexpr std::uint64_t fewest_samples = 30;

std::optional<Finding> limit_of(const Report& report) {
  const std::vector<const Region*> hottest = report.regions.hottest_first();
  const auto is_elsewhere = [](const NamedValue& named) { return named.value.is_elsewhere(); };
  if (const JobTime& time = report.time; time) {
    if (!time.number("compute_seconds")) return {};
    return verdict_on_computing(report.values, report.job, time.split.computing / time.threads,
                                time.launch_prefix());
  }
  if (std::optional<Finding> stalled = stall_of(report.job, report.resources);
      stalled && (report.job.facts.has_default_events || is_overview(report.values)))
    return stalled;
  // Where stat left the counters to the regions, it has none of their values.
  if (!report.values.empty() && (hottest.empty() || std::ranges::none_of(report.values, is_elsewhere)))
    return verdict_on(report.values, report.job, report.job.facts.seconds);
  if (hottest.empty()) return {};
  const Region& region = *hottest.front();
  std::optional<Finding> verdict = verdict_on(region.values, report.regions.job, region.mean);
  if (verdict) verdict->text = formatted("In {}, the hottest region: {}", region.label, verdict->text);
  return verdict;
}

std::optional<Finding> hot_regions(const Report& report) {
  std::vector<std::string> parts;
  double together = 0;
  for (const Region* const region : report.regions.hottest_first()) {
    const double share = region->own_share.value_or(0);
    if (parts.size() == most_named || share < 0.01) break;
    parts.push_back(formatted("{} ({})", region->label, share_text(share)));
    together += share;
  }
  if (parts.empty() || report.regions.regions.size() == 1 || !report.view.selection.regions.empty())
    return {};
  return Finding{"hot-regions",
                 formatted("{} {}, not counting the regions inside.{}",
                           together > 0.5 ? "Most of the regions' time goes to" : "The hottest regions are",
                           listed(parts), report.regions.job.caveat())};
}

// A rank is longest in a region either because it has more to do there, or because it waits there.
std::optional<Finding> region_imbalance_of(const Report& report) {
  const RegionTree& tree = report.regions;
  const auto excess = [](const Region* region) { return region->slowest - region->mean; };
  std::vector<const Region*> uneven;
  for (const Region& region : tree.regions) {
    const auto split = report.time.regions.find(region.context);
    const bool mostly_waits =
        split != report.time.regions.end() && split->second.mpi > split->second.total() / 2;
    if (region.slowest > notable_imbalance * region.mean && region.slowest >= 0.05 * tree.job.facts.seconds &&
        !mostly_waits)
      uneven.push_back(&region);
  }
  if (uneven.empty()) return {};
  std::ranges::stable_sort(uneven, std::greater(), excess);
  const Region& worst = *uneven.front();
  const int rank = worst.slowest_by_member.highest_member;
  std::string text = formatted("{} is out of balance: its longest thread{} took {}, and the mean is {}.",
                               worst.label, tree.job.has_ranks() ? formatted(", in rank {},", rank) : "",
                               magnitude_text(worst.slowest, "s"), magnitude_text(worst.mean, "s"));
  if (!tree.job.has_ranks() || report.time) return Finding{"region-imbalance", text, excess(&worst)};
  const auto other = std::ranges::find_if(
      uneven, [&](const Region* region) { return region->slowest_by_member.highest_member != rank; });
  text += other == uneven.end()
              ? formatted(" Rank {} may be waiting there, and not working.", rank)
              : formatted(" In {} the longest is rank {}, so one of the two probably waits for the other.",
                          (*other)->label, (*other)->slowest_by_member.highest_member);
  return Finding{"region-imbalance", text + " \"countwise profile\" tells waiting from computing.",
                 excess(&worst)};
}

std::optional<Finding> imbalance_of(const Report& report) {
  if (std::optional<Finding> of_a_region = region_imbalance_of(report)) return of_a_region;
  for (const NamedValue& named : report.job.has_ranks() && !report.time ? report.values : NamedValues()) {
    const Range& range = *named.range;
    const ValueDefinition& definition = *named.definition;
    if (!definition.is_count || range.outliers.empty() || range.maximum <= notable_imbalance * range.mean)
      continue;
    return Finding{"rank-imbalance",
                   formatted("The ranks are out of balance: rank {} has {} of {}, and the mean is {}.",
                             range.highest_member, magnitude_text(definition, range.maximum), definition.name,
                             magnitude_text(definition, range.mean))};
  }
  return {};
}

// As in the table, which with stacks has a row for an inlined function too, unless it shows source lines.
std::vector<std::pair<std::string, Hits>> functions_by_own_hits(const EventProfile& event,
                                                                const ReportView& view) {
  std::vector<std::pair<std::string, Hits>> ranked;
  if (event.calls.empty() || view.annotate) {
    for (const NamedFunction* const function : event.hottest_first())
      ranked.emplace_back(frame_name(function->first), function->second.hits);
    return ranked;
  }
  const std::vector<CallTree::FunctionHits> hits = event.calls.function_hits();
  for (const std::size_t function : event.calls.functions_by_name())
    ranked.emplace_back(frame_name(event.calls.functions()[function]), hits[function].self);
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second.weight; });
  return ranked;
}

Finding hot_functions(const EventProfile& event, const Job& job, const ReportView& view) {
  std::vector<std::string> parts;
  double together = 0;
  for (const auto& [name, hits] : functions_by_own_hits(event, view)) {
    const double share = hits.share_of(event.total);
    if (!parts.empty() && (parts.size() == most_named || share < 0.01)) break;
    parts.push_back(formatted("{} ({})", name, share_text(share)));
    together += share;
  }
  std::string text = together > 0.5
                         ? formatted("Most of {} falls in {}.", event.name, listed(parts))
                         : formatted("{} is spread widely, and led by {}.", event.name, listed(parts));
  const CallTree tree = event.calls.without_recursion(true);
  const std::vector<CallRow> rows = call_rows(tree, 0, 2);
  if (rows.size() >= 2 && rows[1].depth == 1) {
    text += formatted(" {} of {} comes through {}.", share_text(rows[1].share_of_parent),
                      frame_name(*rows[0].function), frame_name(*rows[1].function));
  }
  if (event.status() == Status::estimated) text += " These shares are estimated.";
  return {"hot-functions", text + job.caveat()};
}

std::optional<Finding> roof_of(const Report& report) {
  if (!report.roofline || report.roofline->points.empty()) return {};
  const std::vector<RooflinePoint>& points = report.roofline->points;
  const RooflinePoint& point = points[points.size() > 1 && points[0].region.empty() ? 1 : 0];
  return Finding{"roofline", formatted("{} is under the {} roof, and reaches {}{:.0f}% of what that allows.",
                                       point.region.empty() ? "The run" : point.region, point.roof(),
                                       point.is_estimated ? "an estimated " : "", 100 * point.share())};
}

std::optional<Finding> unmeasured_in(const Report& report) {
  std::vector<std::string> names;
  for (const NamedValue& named : report.values) {
    if (is_lacking(named) && !report.job.facts.has_default_events) names.push_back(named.definition->name);
  }
  for (const char* const part : TimeSplit::names) {
    if (report.time && !report.time.number(part)) names.emplace_back(part);
  }
  std::map<std::string, std::size_t> regions_without;
  for (const Region& region : report.regions.regions) {
    for (const NamedValue& named : region.values) {
      if (is_lacking(named) && !(report.time && report.job.facts.has_default_events))
        ++regions_without[named.definition->name];
    }
  }
  for (const auto& [name, regions] : regions_without) {
    if (std::ranges::count(names, name) > 0) continue;
    const bool is_everywhere = report.values.empty() && regions >= report.regions.regions.size();
    names.push_back(name + (is_everywhere ? "" : " (in " + counted(regions, "region") + ")"));
  }
  for (const EventProfile& event : report.profile) {
    if (event.status() == Status::not_measured) names.push_back(event.name);
  }
  if (names.empty()) return {};
  return Finding{"not-measured", formatted("Not measured: {}.", first_few(names))};
}

}  // namespace

std::vector<Finding> findings_of(const Report& report) {
  std::vector<std::optional<Finding>> all{limit_of(report), imbalance_of(report), hot_regions(report)};
  std::ranges::move(findings_on(report.data, report.profile_job), std::back_inserter(all));
  for (const EventProfile& event : report.profile) {
    const bool is_cut =
        !report.view.selection.functions.empty() || event.functions.contains({others_name, ""});
    if (event.total.samples >= fewest_samples && !is_cut && report.data.objects.empty())
      all.emplace_back(hot_functions(event, report.profile_job, report.view));
  }
  all.insert(all.end(), {roof_of(report), unmeasured_in(report)});
  std::vector<Finding> findings;
  if (report.time) {
    findings = time_findings(report.time);
    std::ranges::move(placement_findings(report.time), std::back_inserter(findings));
  }
  for (std::optional<Finding>& finding : all) {
    if (finding) findings.push_back(std::move(*finding));
  }
  std::ranges::stable_sort(findings, std::greater(),
                           [](const Finding& finding) { return finding.seconds.value_or(0); });
  return findings;
}

}  // namespace countwise
