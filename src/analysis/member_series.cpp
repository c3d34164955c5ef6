#include "analysis/member_series.hpp"

#include <algorithm>
#include <cmath>

namespace countwise {
namespace {

using SeriesKind = MemberSeries::Kind;

MemberSeries time_series(SeriesKind kind, const char* name, Range range, const Region* region = nullptr) {
  return {.kind = kind,
          .definition = {.name = name, .unit = "s", .is_count = false},
          .region = region,
          .range = std::make_shared<const Range>(std::move(range))};
}

Range cpu_time_by_member(const Report& report) {
  std::map<int, double> sums;
  for (const auto& [id, position] : report.job.member_of) {
    const Process& process = report.dataset->processes[id];
    if (process.user_seconds && process.system_seconds)
      sums[report.job.members[position].number] += *process.user_seconds + *process.system_seconds;
  }
  return range_of({sums.begin(), sums.end()}, false);
}

// In the mean of each rank's threads, so that they can be set beside its elapsed time.
void add_split_series(std::vector<MemberSeries>& all, const JobTime& time) {
  const auto add = [&](SeriesKind kind, const char* name, std::initializer_list<std::size_t> parts) {
    Status status = Status::exact;
    for (const std::size_t part : parts) {
      const Value* const whole = sound_value(time.readings, TimeSplit::names.at(part));
      if (whole == nullptr) return;
      // A rank's own time is not in doubt because another is missing.
      if (whole->reason != Reason::incomplete) status = std::max(status, whole->status);
    }
    std::vector<std::pair<int, double>> numbers;
    for (const RankTime& rank : time.ranks) {
      double& seconds = numbers.emplace_back(rank.rank, 0).second;
      for (const std::size_t part : parts)
        seconds += rank.split.parts().at(part) / static_cast<double>(rank.threads.size());
    }
    all.push_back(time_series(kind, name, range_of(std::move(numbers), false)));
    all.back().status = status;
  };
  add(SeriesKind::computing, "computing time", {0});
  add(SeriesKind::waiting, "waiting time", {1, 2, 3});
  if (time.split.io > 0.001 * time.split.total()) add(SeriesKind::io, "I/O time", {4});
}

std::vector<MemberSeries> series_of_members(const Report& report) {
  std::vector<MemberSeries> all{time_series(SeriesKind::elapsed, "elapsed time", report.elapsed)};
  if (report.time) {
    add_split_series(all, report.time);
  } else {
    all.push_back(time_series(SeriesKind::cpu_time, "CPU time", cpu_time_by_member(report)));
  }
  const auto add = [&](const NamedValues& values, const MemberRows& rows, const Region* region) {
    for (const NamedValue& named : values)
      all.push_back({.definition = *named.definition, .region = region, .range = named.range, .rows = &rows});
  };
  add(report.values, report.by_member, nullptr);
  add(report.resources, report.by_member, nullptr);
  for (const Region* const region : report.regions.hottest_first()) {
    all.push_back(time_series(SeriesKind::region_time, "time", region->slowest_by_member, region));
    add(region->values, region->by_member, region);
  }
  return all;
}

const Value* subtotal_value(const Part& part, const ValueDefinition& definition) {
  const auto found = std::ranges::find_if(
      part.values, [&](const NamedValue& named) { return named.definition->name == definition.name; });
  return found == part.values.end() || found->value.status == Status::not_measured ? nullptr : &found->value;
}

std::vector<MemberSeries> series_of_subtotals(const std::vector<Part>& parts) {
  std::vector<MemberSeries> all;
  if (parts.empty()) return all;
  for (const NamedValue& named : parts.front().values) {
    std::vector<std::pair<int, double>> numbers;
    for (std::size_t position = 0; position < parts.size(); ++position) {
      if (const Value* const value = subtotal_value(parts[position], *named.definition))
        numbers.emplace_back(static_cast<int>(position), value->value);
    }
    all.push_back(
        {.definition = *named.definition,
         .range = std::make_shared<const Range>(range_of(std::move(numbers), named.definition->is_count))});
  }
  return all;
}

}  // namespace

double MemberSeries::spread() const {
  const double width = range->maximum - range->minimum;
  const double size = std::max(std::abs(range->minimum), std::abs(range->maximum));
  if (size == 0 || (definition.is_count && width < 10 * std::sqrt(std::abs(range->mean) + 1))) return 0;
  return width / size;
}

std::vector<MemberSeries> member_series_of(const Report& report) {
  std::vector<MemberSeries> all =
      report.job.is_merged ? series_of_members(report) : series_of_subtotals(report.subtotals);
  std::erase_if(all, [](const MemberSeries& each) { return !each.range || each.range->by_member.empty(); });
  std::ranges::stable_sort(all, std::greater(), [](const MemberSeries& each) {
    const bool is_of_run = each.kind < SeriesKind::region_time;
    // Regions' times stay the hottest first, since the one that differs most is often where the others wait.
    return std::tuple(is_of_run || each.differs(), -static_cast<int>(each.kind), each.region == nullptr,
                      each.kind == SeriesKind::value ? each.spread() : 0);
  });
  return all;
}

std::vector<Status> statuses_in(const Report& report, const MemberSeries& series) {
  std::vector<Status> statuses;
  for (const auto& [number, amount] : series.range->by_member) {
    Status& status = statuses.emplace_back(series.status);
    if (!report.job.is_merged) {
      status = subtotal_value(report.subtotals[static_cast<std::size_t>(number)], series.definition)->status;
    } else if (series.rows != nullptr) {
      const auto row = std::ranges::lower_bound(*series.rows, number, {}, &MemberRows::value_type::first);
      for (const Cell& cell : row->second.cells) {
        if (cell.details && report.dataset->measures[cell.measure].definition.name == series.definition.name)
          status = cell.details->status;
      }
    }
  }
  return statuses;
}

}  // namespace countwise
