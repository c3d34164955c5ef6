#include "result/result.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "estimate/total.hpp"

namespace countwise {

Result begin_result() {
  Result result;
  result.host = host_name();
  result.started = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  result.rank = rank_from_environment();
  return result;
}

std::vector<Region> regions_over_threads(const Result& result) {
  std::vector<Region> regions;
  std::vector<Totals> totals;
  std::map<std::string_view, std::size_t> position_of;
  for (const Region& region : result.regions) {
    const auto [entry, is_new] = position_of.try_emplace(region.name, regions.size());
    if (is_new) {
      regions.push_back({.name = region.name, .work = {}, .values = region.values});
      totals.emplace_back(result.definitions, result.spread);
    }
    Region& sum = regions[entry->second];
    ++sum.thread;
    sum.calls += region.calls;
    sum.seconds = std::max(sum.seconds, region.seconds);
    const bool knows_work = region.work.instructions > 0 && (is_new || sum.work.instructions > 0);
    sum.work.add(region.work);
    if (!knows_work) sum.work = {};
    totals[entry->second].add(region.values, region.work);
  }
  for (std::size_t index = 0; index < regions.size(); ++index) {
    if (regions[index].thread > 1) regions[index].values = totals[index].values();
    for (Value& value : regions[index].values) {
      if (value.is_elsewhere() && !result.rank)
        value = missing_value(Reason::never_scheduled, "no thread counted it");
    }
  }
  return regions;
}

}  // namespace countwise
