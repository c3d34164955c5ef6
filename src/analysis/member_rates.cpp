#include "analysis/member_rates.hpp"

#include <algorithm>

#include "analysis/time_fold.hpp"

namespace countwise {

bool is_rate_of_computing(const NamedValue& named) {
  const ValueDefinition& definition = *named.definition;
  return definition.node_wide.empty() && std::ranges::count(definition.shared, true) > 0;
}

void rate_members_by_computing_time(Report& report) {
  if (!report.job.is_merged || !report.time.number("compute_seconds")) return;
  std::map<std::string_view, std::vector<std::pair<int, double>>> rates;
  for (const auto& [number, row] : report.by_member) {
    const auto rank = std::ranges::lower_bound(report.time.ranks, number, {}, &RankTime::rank);
    if (rank == report.time.ranks.end() || rank->rank != number) continue;
    NamedValues values = values_in(*report.dataset, row);
    rate_by_computing_time(values, rank->split.computing / static_cast<double>(rank->threads.size()));
    for (const NamedValue& named : values) {
      if (is_rate_of_computing(named) && named.value.status != Status::not_measured)
        rates[named.definition->name].emplace_back(number, named.value.value);
    }
  }
  for (NamedValue& named : report.values) {
    if (is_rate_of_computing(named))
      named.range = std::make_shared<const Range>(range_of(rates[named.definition->name], false));
  }
  for (Region& region : report.regions.regions) {
    for (NamedValue& named : region.values) {
      if (is_rate_of_computing(named) && named.range) named.range = std::make_shared<const Range>();
    }
  }
}

void withhold_rates(NamedValues& values) {
  for (NamedValue& named : values) {
    if (!is_rate_of_computing(named) || named.value.status == Status::not_measured) continue;
    named = {named.definition,
             missing_value(Reason::unavailable, "it needs these ranks' own report, which --rank gives")};
  }
}

}  // namespace countwise
