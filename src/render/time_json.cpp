#include <nlohmann/json.hpp>

#include "render/time_report.hpp"

namespace countwise {
namespace {

// A part that was not measured is null wherever it appears.
Json split_json(const JobTime& time, const TimeSplit& split, Json object = Json::object()) {
  for (std::size_t part = 0; part < TimeSplit::names.size(); ++part) {
    const char* const name = TimeSplit::names[part];
    object[name] = !time || time.number(name) ? Json(split.parts()[part]) : Json();
  }
  return object;
}

Json code_site_json(const CodeSite& site) {
  return {{"caller", text_or_null(site.function)},
          {"file", text_or_null(site.file)},
          {"line", site.file.empty() ? Json() : Json(site.line)}};
}

Json mpi_json(const JobTime& time, const MpiSite& site) {
  const auto if_told = [&](double seconds) { return time.has_all_ranks ? Json(seconds) : Json(); };
  Json sizes = Json::array();
  for (const auto& [bytes, calls] : site.sizes) sizes.push_back({{"up_to_bytes", bytes}, {"calls", calls}});
  return {{"function", site.function},
          {"calls", site.calls},
          {"seconds", site.seconds},
          {"waiting_seconds", if_told(site.waiting)},
          {"transfer_seconds", if_told(site.transfer)},
          {"bytes", site.bytes ? Json(*site.bytes) : Json()},
          {"sizes", std::move(sizes)},
          {"polls", site.polls}};
}

}  // namespace

void add_time_members(JsonStream& stream, const Report& report) {
  const JobTime& time = report.time;
  for (const Region& region : report.regions.regions) {
    const auto found = time.regions.find(region.context);
    if (found != time.regions.end())
      stream.add("region_times",
                 split_json(time, found->second, {{"path", region_path(*report.dataset, region.context)}}));
  }
  if (!time) return;
  stream.add_members({{"profiled_seconds", time.seconds}, {"profiled_threads", time.threads}});
  for (const RankTime& rank : time.ranks) {
    Json object = split_json(time, rank.split,
                             {{"rank", rank.rank},
                              {"host", rank.process->host},
                              {"cpus", text_or_null(rank.cpus)},
                              {"seconds", rank.seconds}});
    for (const TimeSplit& thread : rank.threads) object["threads"].push_back(split_json(time, thread));
    stream.add("rank_times", object);
  }
  for (const MpiSite& function : time.mpi_functions) stream.add("mpi_functions", mpi_json(time, function));
  for (const MpiSite& site : time.mpi_sites) {
    Json object = mpi_json(time, site);
    object.update(code_site_json(site.site));
    object.update(
        {{"ranks", site.ranks}, {"max_rank", site.slowest_rank}, {"max_seconds", site.slowest_seconds}});
    stream.add("mpi_sites", object);
  }
  for (const ParallelRegion& region : time.parallel_regions) {
    Json object = code_site_json(region.site);
    object.update({{"calls", region.calls},
                   {"threads", region.threads},
                   {"busy_seconds", region.busy},
                   {"imbalance_seconds", region.imbalance},
                   {"scheduling_seconds", region.scheduling},
                   {"idle_before_seconds", region.idle_before}});
    stream.add("parallel_regions", object);
  }
  for (const TimeBin& bin : time.timeline)
    stream.add("time_bins", split_json(time, bin.split, {{"end", bin.end}}));
}

}  // namespace countwise
