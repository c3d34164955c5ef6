#include "result/merge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/format.hpp"
#include "estimate/statistics.hpp"
#include "estimate/status.hpp"
#include "result/merge_notes.hpp"

namespace countwise {
namespace {

constexpr std::size_t max_notes = 20;

double median_of(std::vector<double> numbers) {
  const auto upper = numbers.begin() + std::ssize(numbers) / 2;
  std::nth_element(numbers.begin(), upper, numbers.end());
  return numbers.size() % 2 == 1 ? *upper : (*upper + *std::max_element(numbers.begin(), upper)) / 2;
}

// By the median and its deviation, which the outliers themselves do not move. The two floors keep out
// differences too small to matter, and the chance variation of rare events.
std::vector<int> outliers_of(std::vector<double> numbers, const std::vector<int>& ranks, bool is_count) {
  constexpr double deviations = 3.5 * 1.4826;
  if (numbers.size() < 3) return {};
  const double median = median_of(numbers);
  for (double& number : numbers) number = std::abs(number - median);
  const double limit = std::max({deviations * median_of(numbers), std::abs(median) / 10,
                                 is_count ? 5 * std::sqrt(std::abs(median) + 1) : 0});
  std::vector<std::pair<double, int>> far;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if (numbers[index] > limit) far.emplace_back(-numbers[index], ranks[index]);
  }
  std::sort(far.begin(), far.end());
  std::vector<int> outliers;
  outliers.reserve(far.size());
  for (const auto& [distance, rank] : far) outliers.push_back(rank);
  return outliers;
}

Range range_of(std::vector<double> by_rank, const std::vector<RankSummary>& all, bool is_count) {
  std::vector<double> numbers;
  std::vector<int> ranks;
  for (std::size_t index = 0; index < by_rank.size(); ++index) {
    if (std::isnan(by_rank[index])) continue;
    numbers.push_back(by_rank[index]);
    ranks.push_back(all[index].number);
  }
  Range range;
  range.by_rank = std::move(by_rank);
  range.measured = numbers.size();
  if (numbers.empty()) return range;
  const auto lowest = std::min_element(numbers.begin(), numbers.end());
  const auto highest = std::max_element(numbers.begin(), numbers.end());
  range.minimum = *lowest;
  range.maximum = *highest;
  range.lowest_rank = ranks[lowest - numbers.begin()];
  range.highest_rank = ranks[highest - numbers.begin()];
  range.mean = std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
  range.outliers = outliers_of(std::move(numbers), ranks, is_count);
  return range;
}

// A total of runs becomes their mean, with the interval that their spread gives.
void take_mean(Value& value, const std::vector<double>& runs) {
  const Series series = series_of(runs);
  if (value.status == Status::not_measured || series.size == 0) return;
  value.value = series.mean;
  value.count = rounded_count(series.mean);
  value.operands.clear();
  if (series.size > 1) value.error = series.error();
}

void take_means(Report& report) {
  Result& result = report.result;
  const std::size_t runs = report.ranks.size();
  result.seconds = 0;
  for (const RankSummary& run : report.ranks) result.seconds += run.seconds / static_cast<double>(runs);
  for (std::optional<double>* const time : {&result.user_seconds, &result.system_seconds}) {
    if (*time) **time /= static_cast<double>(runs);
  }
  for (std::size_t index = 0; index < result.values.size(); ++index)
    take_mean(result.values[index], report.ranges[index].by_rank);
  for (std::size_t position = 0; position < result.regions.size(); ++position) {
    Region& region = result.regions[position];
    const Range& times = report.region_times[position];
    const auto present = static_cast<double>(times.measured);
    for (std::size_t index = 0; index < region.values.size(); ++index)
      take_mean(region.values[index], report.region_ranges[position][index].by_rank);
    if (region.seconds > 0) region.own_seconds *= times.mean / region.seconds;
    region.seconds = times.mean;
    region.all_seconds /= present;
    region.calls /= times.measured;
    region.thread /= static_cast<int>(times.measured);
  }
}

std::vector<int> missing_from(const std::vector<RankSummary>& ranks, int size) {
  std::vector<int> missing;
  auto next = ranks.begin();
  for (int number = 0; number < std::max(size, ranks.back().number + 1); ++number) {
    if (next != ranks.end() && next->number == number) {
      ++next;
    } else {
      missing.push_back(number);
    }
  }
  return missing;
}

}  // namespace

// On nodes of different kinds, one name can stand for different formulas. Those are not added together.
std::vector<std::size_t> Merger::columns_for(const std::vector<ValueDefinition>& definitions) {
  std::vector<std::size_t> columns;
  std::vector<bool> used(definitions_.size() + definitions.size());
  for (const ValueDefinition& definition : definitions) {
    const auto [first, last] = column_named_.equal_range(definition.name);
    auto found = std::find_if(first, last, [&](const auto& entry) {
      const ValueDefinition& known = definitions_[entry.second];
      return !used[entry.second] && known.formula == definition.formula &&
             known.shared == definition.shared && known.node_wide == definition.node_wide;
    });
    if (found == last) {
      found = column_named_.emplace(definition.name, definitions_.size());
      definitions_.push_back(definition);
    }
    used[found->second] = true;
    columns.push_back(found->second);
  }
  return columns;
}

void Merger::widen(Scope& scope) const {
  while (scope.columns.size() < definitions_.size()) {
    scope.columns.push_back({.total = Total(definitions_[scope.columns.size()], first_.spread)});
  }
}

void Merger::add_to(Scope& scope, const std::vector<std::size_t>& columns, const Values& values,
                    const Work& work) {
  widen(scope);
  for (std::size_t index = 0; index < values.size(); ++index) {
    Column& column = scope.columns[columns[index]];
    column.total.add(values[index], work, node_);
    ++column.present;
    column.by_rank.resize(ranks_.size(), NAN);
    if (values[index].status != Status::not_measured) column.by_rank.back() = values[index].value;
  }
}

void Merger::add_to(std::vector<Total>& totals, const std::vector<std::size_t>& columns, const Values& values,
                    const Work& work) {
  while (totals.size() < definitions_.size()) totals.emplace_back(definitions_[totals.size()], first_.spread);
  for (std::size_t index = 0; index < values.size(); ++index)
    totals[columns[index]].add(values[index], work, node_);
}

Values Merger::values_of(std::vector<Total>& totals) const {
  while (totals.size() < definitions_.size()) totals.emplace_back(definitions_[totals.size()]);
  Values values;
  for (const Total& total : totals) values.push_back(total.value());
  return values;
}

void Merger::add_region(const Region& region, const std::vector<std::size_t>& columns, int rank) {
  const auto [entry, is_first] = region_named_.try_emplace(region.name, regions_.size());
  if (is_first) regions_.emplace_back().region.name = region.name;
  Scope& scope = regions_[entry->second];
  add_times(scope.region, region);
  scope.seconds_by_rank.resize(ranks_.size(), NAN);
  scope.seconds_by_rank.back() = region.seconds;
  if (!region.own_values.empty() || !scope.own_totals.empty()) {
    // In the ranks before, nothing was inside it.
    while (scope.own_totals.size() < scope.columns.size())
      scope.own_totals.push_back(scope.columns[scope.own_totals.size()].total);
    add_to(scope.own_totals, columns, region.own_values.empty() ? region.values : region.own_values,
           region.work);
  }
  const Values& own = region.own_values.empty() ? region.values : region.own_values;
  for (std::size_t index = 0; !first_.rank && index < own.size(); ++index) {
    scope.own_by_run.resize(definitions_.size());
    if (own[index].status != Status::not_measured)
      scope.own_by_run[columns[index]].push_back(own[index].value);
  }
  add_to(scope, columns, region.values, region.work);
  if (first_.spread) scope.workers.emplace_back(rank, region.work);
}

void Merger::add_note(const std::string& note, int rank) {
  auto known =
      std::find_if(notes_.begin(), notes_.end(), [&](const auto& each) { return each.first == note; });
  if (known == notes_.end() && notes_.size() <= max_notes) {
    notes_.push_back({notes_.size() < max_notes ? note : "Its own file has further notes.", {}});
    known = notes_.end();
  }
  (known == notes_.end() ? notes_.back() : *known).second.push_back(rank);
}

void Merger::add(const Result& result, const std::string& path) {
  if (!result.runs.empty() && !result.rank) {
    for (const Result& run : result.runs) add(run, path);
    return;
  }
  const Rank rank = result.rank.value_or(Rank{.number = static_cast<int>(ranks_.size())});
  const auto [earlier, is_new] = path_of_rank_.try_emplace(rank.number, path);
  if (!is_new) {
    throw Error(Cause::bad_request,
                formatted("{} and {} are both rank {}.", earlier->second, path, rank.number),
                "Give the files of one job, each once.");
  }
  if (ranks_.empty()) {
    first_.subject = result.subject;
    first_.rank = result.rank;
    first_.spread = result.spread;
    first_.host = result.host;
    first_.platform = result.platform;
    first_.command = result.command;
    first_.modes = result.modes;
  }
  node_ = result.rank ? result.host : std::to_string(rank.number);
  if (result.user_seconds) first_.user_seconds = first_.user_seconds.value_or(0) + *result.user_seconds;
  if (result.system_seconds)
    first_.system_seconds = first_.system_seconds.value_or(0) + *result.system_seconds;
  if (result.platform.cpu_id != first_.platform.cpu_id) other_machines_.push_back(rank.number);
  ranks_.push_back({.number = rank.number,
                    .host = result.host,
                    .cpus = rank.cpus,
                    .package = rank.package,
                    .started = result.started,
                    .seconds = result.seconds,
                    .work = result.work,
                    .cut_off = result.cut_off,
                    .has_values = !result.definitions.empty() || result.cut_off.empty()});
  if (result.subject != first_.subject) other_subjects_.push_back(rank.number);
  if (result.exit_status.value_or(0) != 0 && result.cut_off.empty()) failed_.push_back(rank.number);
  for (const std::string& note : result.notes) add_note(note, rank.number);
  if (!result.subtotals.empty())
    add_note("Totals of --per are not merged: report one file to see its own.", rank.number);
  if (!result.intervals.empty() && !result.rank)
    add_note("The timelines of runs are not merged: report one file to see its own.", rank.number);

  const std::vector<std::size_t> columns = columns_for(result.definitions);
  if (!result.values.empty()) add_to(whole_, columns, result.values, result.work);
  for (const Region& region : regions_over_threads(result)) add_region(region, columns, rank.number);
  // Ranks start together and take the same -I, so their intervals go together by number.
  for (std::size_t index = 0; result.rank && index < result.intervals.size(); ++index) {
    if (index == intervals_.size()) {
      intervals_.emplace_back();
      interval_totals_.emplace_back();
    }
    intervals_[index].end = std::max(intervals_[index].end, result.intervals[index].end);
    add_to(interval_totals_[index], columns, result.intervals[index].values, result.work);
  }
}

std::vector<Range> Merger::finish_scope(Scope& scope, const std::vector<std::size_t>& order,
                                        const Report& report) const {
  widen(scope);
  const auto is_silent = [](const RankSummary& rank) { return !rank.has_values; };
  const std::size_t silent = report.missing.size() +
                             static_cast<std::size_t>(std::count_if(ranks_.begin(), ranks_.end(), is_silent));
  // A rank that never entered a region is not missing from it.
  std::size_t expected = 0;
  for (const Column& column : scope.columns) expected = std::max(expected, column.present);
  if (&scope == &whole_) expected = ranks_.size() + report.missing.size() - silent;

  std::vector<Range> ranges;
  for (Column& column : scope.columns) {
    column.total.leave_out(silent, "some ranks wrote no result");
    column.total.leave_out(expected - column.present, "some files lack it, or define it otherwise");
    Value& value = scope.region.values.emplace_back(column.total.value());
    if (value.is_elsewhere()) value = missing_value(Reason::never_scheduled, "no rank or thread counted it");
    column.by_rank.resize(ranks_.size(), NAN);
    std::vector<double> by_rank;
    by_rank.reserve(order.size());
    for (const std::size_t position : order) by_rank.push_back(column.by_rank[position]);
    column.by_rank = std::vector<double>();
    ranges.push_back(range_of(std::move(by_rank), report.ranks, definitions_[ranges.size()].is_count));
  }
  return ranges;
}

Report Merger::finish() && {
  std::vector<std::size_t> order(ranks_.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](std::size_t left, std::size_t right) { return ranks_[left].number < ranks_[right].number; });
  Report report;
  Result& result = report.result = first_;
  result.started = ranks_.front().started;
  for (const std::size_t position : order) {
    const RankSummary& rank = report.ranks.emplace_back(ranks_[position]);
    result.started = std::min(result.started, rank.started);
    result.seconds = std::max(result.seconds, rank.seconds);
  }
  if (!first_.rank) report.noun = "run";
  report.missing = missing_from(report.ranks, first_.rank ? first_.rank->size : 0);
  result.definitions.assign(definitions_.begin(), definitions_.end());
  if (!whole_.columns.empty()) report.ranges = finish_scope(whole_, order, report);
  result.values = std::move(whole_.region.values);
  for (Scope& scope : regions_) {
    report.region_ranges.push_back(finish_scope(scope, order, report));
    if (!scope.own_totals.empty()) scope.region.own_values = values_of(scope.own_totals);
    for (std::size_t index = 0; index < std::min(scope.own_by_run.size(), scope.region.own_values.size());
         ++index)
      take_mean(scope.region.own_values[index], scope.own_by_run[index]);
    scope.seconds_by_rank.resize(ranks_.size(), NAN);
    std::vector<double> seconds;
    seconds.reserve(order.size());
    for (const std::size_t position : order) seconds.push_back(scope.seconds_by_rank[position]);
    report.region_times.push_back(range_of(std::move(seconds), report.ranks, false));
    result.regions.push_back(std::move(scope.region));
  }
  const std::size_t silent = report.missing.size() + static_cast<std::size_t>(std::ranges::count(
                                                         ranks_, false, &RankSummary::has_values));
  for (std::size_t index = 0; index < intervals_.size(); ++index) {
    for (Total& total : interval_totals_[index]) total.leave_out(silent, "some ranks wrote no result");
    intervals_[index].values = values_of(interval_totals_[index]);
  }
  result.intervals = std::move(intervals_);
  if (report.is_mean()) take_means(report);
  report.has_failures = !failed_.empty();
  report.warnings = notes_of_ranks(report, {{"The CPU differs from the one shown.", other_machines_},
                                            {"The command differs from the one shown.", other_subjects_},
                                            {"The command ended with an error status.", failed_}});
  result.notes = notes_on_merge(report, notes_);
  result.notes.insert(result.notes.end(), report.warnings.begin(), report.warnings.end());
  for (std::size_t index = 0; index < regions_.size(); ++index) {
    const std::string note = imbalance_note(report.noun, regions_[index].workers);
    if (!note.empty()) result.notes.push_back(formatted("Region {}: {}", result.regions[index].name, note));
  }
  result.rank.reset();
  return report;
}

Report mean_of_runs(std::vector<Result> runs) {
  Merger merger;
  for (const Result& run : runs) merger.add(run, {});
  Report report = std::move(merger).finish();
  const auto failure =
      std::ranges::find_if(runs, [](const Result& run) { return run.exit_status.value_or(0) != 0; });
  report.result.exit_status = (failure == runs.end() ? runs.back() : *failure).exit_status;
  for (const Result& run : runs)
    report.result.work.nanoseconds += run.work.nanoseconds / static_cast<double>(runs.size());
  report.result.runs = std::move(runs);
  return report;
}

bool is_incomplete(const Report& report) {
  const std::vector<Region> regions = regions_over_threads(report.result);
  return !report.result.cut_off.empty() || !report.missing.empty() || report.unreadable_files > 0 ||
         lacks_a_value(report.result.values) ||
         std::any_of(report.ranks.begin(), report.ranks.end(),
                     [](const RankSummary& rank) { return !rank.cut_off.empty(); }) ||
         std::any_of(regions.begin(), regions.end(),
                     [](const Region& region) { return lacks_a_value(region.values); });
}

}  // namespace countwise
