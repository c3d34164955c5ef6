#include "render/page_data.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_page_sites = 500, most_brief_sites = 50;

Json page_mpi_sites(const std::vector<MpiSite>& sites, double whole, std::size_t most) {
  Json list = Json::array();
  for (const MpiSite& site : std::span(sites).first(std::min(sites.size(), most))) {
    list.push_back({{"function", site.function},
                    {"site", site.site.text()},
                    {"calls", site.calls},
                    {"seconds", site.seconds},
                    {"share", site.seconds / whole},
                    {"bytes", or_null(site.bytes)},
                    {"waiting", site.waiting},
                    {"transfer", site.transfer},
                    {"ranks", site.ranks},
                    {"longestRank", site.slowest_rank},
                    {"longestSeconds", site.slowest_seconds}});
  }
  return list;
}

Json page_parallel_regions(const std::vector<ParallelRegion>& regions, std::size_t most) {
  Json list = Json::array();
  for (const ParallelRegion& region : std::span(regions).first(std::min(regions.size(), most))) {
    list.push_back({{"site", region.site.text()},
                    {"calls", region.calls},
                    {"elapsed", region.elapsed},
                    {"threads", region.threads},
                    {"busy", region.busy},
                    {"imbalance", region.imbalance},
                    {"scheduling", region.scheduling},
                    {"idleBefore", region.idle_before}});
  }
  return list;
}

}  // namespace

Json page_splits(const std::vector<TimeSplit>& splits) {
  Json list = Json::array();
  for (const TimeSplit& split : splits) list.push_back(split.parts());
  return list;
}

Json page_time(const Report& report, PageReadings& readings, bool is_brief) {
  const std::size_t most = is_brief ? most_brief_sites : most_page_sites;
  const JobTime& time = report.time;
  if (!time) return {};
  Json parts = Json::array(), efficiencies = Json::array(), ends = Json::array(), bins = Json::array();
  for (std::size_t part = 0; part < TimeSplit::names.size(); ++part) {
    const NamedValue& named = *value_named(time.readings, TimeSplit::names.at(part));
    parts.emplace_back(readings.amount(*named.definition, named.value))
        .update({{"title", TimeSplit::titles.at(part)}, {"meaning", named.definition->description}});
  }
  for (const Efficiency& each : time.efficiencies) {
    efficiencies.emplace_back(readings.amount({}, each.value))
        .update({{"title", each.title}, {"meaning", each.meaning}, {"depth", each.depth}});
  }
  for (const TimeBin& bin : time.timeline) {
    ends.push_back(bin.end);
    bins.push_back(bin.split.parts());
  }
  Json regions = Json::array();
  for (const Region& region : report.regions.regions) {
    const auto found = time.regions.find(region.context);
    regions.push_back(found == time.regions.end() ? Json() : Json(found->second.parts()));
  }
  return {{"seconds", time.seconds},
          {"threads", time.threads},
          {"hasAllRanks", time.has_all_ranks},
          {"parts", std::move(parts)},
          {"split", time.split.parts()},
          {"byThread", time.ranks.size() == 1 ? page_splits(time.ranks.front().threads) : Json::array()},
          {"byRegion", std::move(regions)},
          {"efficiencies", std::move(efficiencies)},
          {"mpiFunctions", page_mpi_sites(time.mpi_functions, time.seconds * time.threads, most)},
          {"mpiSites", page_mpi_sites(time.mpi_sites, time.seconds * time.threads, most)},
          {"parallelRegions", page_parallel_regions(time.parallel_regions, most)},
          {"timeline", {{"ends", std::move(ends)}, {"splits", std::move(bins)}}}};
}

}  // namespace countwise
