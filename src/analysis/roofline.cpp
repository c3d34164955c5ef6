#include "analysis/roofline.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/number_text.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

// The controllers also count the node's other threads, so they serve only for what ran on all of them.
std::optional<RooflinePoint> point_of(const NamedValues& values, const Roofline& roofline, int cores,
                                      bool is_whole_job) {
  const auto value = [&](std::string_view name) { return sound_value(values, name); };
  const Value* const rate = value("gflops");
  const Value* const own = value("thread_memory_bandwidth");
  const Value* const controllers = is_whole_job ? value("memory_bandwidth") : nullptr;
  const Value* const traffic = controllers != nullptr ? controllers : own;
  if (rate == nullptr || traffic == nullptr || rate->value <= 0) return std::nullopt;
  // Multiplexed, the quotient of two rates is not quite the metric, whose operands are counted together.
  const Value* const intensity =
      value(controllers != nullptr ? "arithmetic_intensity" : "thread_arithmetic_intensity");
  const Value* const single = value("flop_count_sp");
  const Value* const twofold = value("flop_count_dp");
  const bool is_single = single != nullptr && twofold != nullptr && single->value > twofold->value &&
                         roofline.ceilings.find("flops_sp") != nullptr;
  std::vector<std::string> reasons;
  for (const Value* const each : {rate, traffic}) {
    if (each->status == Status::exact) continue;
    const std::string explanation = each->explanation();
    for (const std::string_view clause : split(explanation, ';')) {
      if (std::ranges::count(reasons, trimmed(clause)) == 0) reasons.emplace_back(trimmed(clause));
    }
  }
  const Ceiling& arithmetic = *roofline.ceilings.find(is_single ? "flops_sp" : "flops_dp");
  const Ceiling& memory = *roofline.ceilings.find("memory");
  if (!arithmetic.doubt.empty() || !memory.doubt.empty()) reasons.emplace_back("its ceilings are suspect");
  if (roofline.scale_for(cores) > 1)
    reasons.push_back(
        formatted("its ceilings are scaled up from {}", counted(roofline.ceilings.cores, "core")));
  return RooflinePoint{
      .region = {},
      .gflops = rate->value,
      .intensity = intensity != nullptr ? intensity->value : rate->value / traffic->value,
      .is_estimated = rate->status != Status::exact || traffic->status != Status::exact || !reasons.empty(),
      .is_from_threads = controllers == nullptr,
      .cores = cores,
      .peak_gflops = roofline.rate_of(arithmetic, cores),
      .peak_bandwidth = roofline.rate_of(memory, cores),
      .reason = joined(reasons, "; ")};
}

void add_roofline_notes(Roofline& roofline, const Platform& platform,
                        const std::vector<std::string>& left_out) {
  std::vector<std::string>& notes = roofline.notes;
  notes = notes_on(roofline.ceilings);
  if (!platform.cpu_id.empty() && platform.cpu_id != roofline.ceilings.cpu_id)
    notes.push_back(formatted("The ceilings are those of {}, but this ran on {}.", roofline.ceilings.cpu_id,
                              platform.cpu_id));
  if (!left_out.empty())
    notes.push_back(formatted("Not on the roofline, for want of arithmetic or of a sound value: {}.",
                              first_few(left_out)));
  std::map<std::string, std::vector<std::string>> estimated;
  for (const RooflinePoint& point : roofline.points) {
    if (!point.reason.empty()) estimated[point.reason].push_back(point.name());
  }
  for (const auto& [reason, names] : estimated)
    notes.push_back(formatted("{}: estimated: {}.", first_few(names), reason));
  if (std::ranges::any_of(roofline.points, &RooflinePoint::is_from_threads))
    notes.emplace_back(
        "The traffic is the threads' own, which misses some, so the true intensity may be lower.");
  if (std::ranges::any_of(roofline.points, [](const RooflinePoint& point) { return point.share() > 1.05; }))
    notes.emplace_back(
        "A share over 100% means single precision, or ceilings from fewer cores or a busy machine.");
}

}  // namespace

double Roofline::scale_for(int cores) const {
  const double on_a_host = std::min<double>(static_cast<double>(cores) / hosts, ceilings.node_cores);
  return std::max(1.0, on_a_host / ceilings.cores);
}

double Roofline::rate_of(const Ceiling& ceiling, int cores) const {
  return std::min(cores * ceiling.one_core, hosts * ceiling.all_cores * scale_for(cores));
}

Roofline roofline_of(const Job& job, const NamedValues& whole, const RegionTree& tree, Ceilings ceilings,
                     int threads) {
  const auto has_rate = [](const NamedValues& values) { return value_named(values, "gflops") != nullptr; };
  if (!has_rate(whole) && std::ranges::none_of(tree.regions, has_rate, &Region::values))
    throw Error(Cause::bad_request, "A roofline needs gflops and a bandwidth, and the result lacks them.",
                "Measure again with \"-M roofline\".");
  Roofline roofline{.ceilings = std::move(ceilings),
                    .hosts = job.has_ranks() ? static_cast<int>(job.hosts()) : 1,
                    .points = {},
                    .notes = {}};
  if (Ceilings& own = roofline.ceilings; own.node_cores == 0 && own.cpu_id == job.facts.platform.cpu_id)
    own.node_cores = job.facts.platform.cores;
  int job_cores = std::max(job.has_ranks() ? static_cast<int>(job.members.size()) : 1, threads);
  if (const Value* const busy = sound_value(whole, "cpus_utilised"))
    job_cores = std::max(job_cores, static_cast<int>(std::ceil(std::clamp(busy->value - 0.1, 0.0, 1e9))));
  for (const Region& region : tree.regions) job_cores = std::max(job_cores, region.threads);
  std::vector<std::string> left_out;
  const auto add = [&](const std::string& region, double seconds, const NamedValues& values, int cores) {
    std::optional<RooflinePoint> point = point_of(values, roofline, cores, cores == job_cores);
    if (!point) return left_out.push_back(region.empty() ? "the whole run" : region);
    point->region = region;
    point->seconds = seconds;
    roofline.points.push_back(std::move(*point));
  };
  const auto is_elsewhere = [](const NamedValue& named) { return named.value.is_elsewhere(); };
  if (!whole.empty() && std::ranges::none_of(whole, is_elsewhere))
    add("", job.facts.seconds, whole, job_cores);
  for (const Region* const region : tree.hottest_first())
    add(region->label, region->own_thread_seconds / region->threads, region->values, region->threads);
  std::ranges::stable_sort(roofline.points, std::greater(), &RooflinePoint::seconds);
  add_roofline_notes(roofline, job.facts.platform, left_out);
  return roofline;
}

}  // namespace countwise
