#include "analysis/named_values.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/fold.hpp"
#include "estimate/statistics.hpp"
#include "estimate/status.hpp"

namespace countwise {
namespace {

double median_of(std::vector<double> numbers) {
  const auto upper = numbers.begin() + std::ssize(numbers) / 2;
  std::nth_element(numbers.begin(), upper, numbers.end());
  return numbers.size() % 2 == 1 ? *upper : (*upper + *std::max_element(numbers.begin(), upper)) / 2;
}

// By the median and its deviation, which the outliers themselves do not move. The two floors keep out
// differences too small to matter, and the chance variation of rare events.
std::vector<int> outliers_of(const Range& range, bool is_count) {
  constexpr double deviations = 3.5 * 1.4826;
  std::vector<double> numbers = range.numbers();
  if (numbers.size() < 3) return {};
  const double median = median_of(numbers);
  for (double& number : numbers) number = std::abs(number - median);
  const double limit = std::max({deviations * median_of(numbers), std::abs(median) / 10,
                                 is_count ? 5 * std::sqrt(std::abs(median) + 1) : 0});
  std::vector<std::pair<double, int>> distant;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if (numbers[index] > limit) distant.emplace_back(-numbers[index], range.by_member[index].first);
  }
  std::sort(distant.begin(), distant.end());
  std::vector<int> outliers;
  outliers.reserve(distant.size());
  for (const auto& [distance, rank] : distant) outliers.push_back(rank);
  return outliers;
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

// A region's multiplexed estimate has no error bar of its own. Each rank has its own time slices, so its
// error is no more than what makes the ranks differ.
void add_bar_from_ranks(Value& value, const std::vector<double>& ranks) {
  constexpr std::size_t fewest_ranks = 3;
  const bool is_multiplexed = value.reason == Reason::rotated || value.reason == Reason::earlier_turns;
  if (value.error || value.status != Status::estimated || !is_multiplexed || ranks.size() < fewest_ranks)
    return;
  const Series series = series_of(ranks);
  if (series.mean != 0 && series.squares > 0)
    value.error = std::abs(value.value / series.mean) * series.error();
}

}  // namespace

std::vector<double> Range::numbers() const {
  std::vector<double> all;
  all.reserve(by_member.size());
  for (const auto& [member, number] : by_member) all.push_back(number);
  return all;
}

Range range_of(std::vector<std::pair<int, double>> by_member, bool is_count) {
  Range range;
  range.by_member = std::move(by_member);
  if (range.by_member.empty()) return range;
  const auto number = &std::pair<int, double>::second;
  std::tie(range.lowest_member, range.minimum) = std::ranges::min(range.by_member, {}, number);
  std::tie(range.highest_member, range.maximum) = std::ranges::max(range.by_member, {}, number);
  const std::vector<double> numbers = range.numbers();
  range.mean = std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
  range.outliers = outliers_of(range, is_count);
  return range;
}

NamedValues values_in(const Dataset& dataset, const Row& row) {
  NamedValues values;
  for (const Cell& cell : row.cells) {
    const Measure& measure = dataset.measures[cell.measure];
    if (measure.role == Role::value) values.push_back({&measure.definition, cell.value()});
  }
  return values;
}

MemberRows rows_by_member(const Dataset& dataset, const Job& job, const std::vector<const Row*>& rows) {
  std::map<int, std::vector<const Row*>> grouped;
  for (const Row* const row : rows) grouped[job.member_with(dataset, *row)->number].push_back(row);
  MemberRows sums;
  sums.reserve(grouped.size());
  for (const auto& [number, own] : grouped) sums.emplace_back(number, fold(dataset, own));
  return sums;
}

NamedValues values_over(const Dataset& dataset, const Job& job, const MemberRows& rows) {
  std::vector<const Row*> all;
  all.reserve(rows.size());
  for (const auto& [number, row] : rows) all.push_back(&row);
  Row sum = fold(dataset, all, job.silent);
  std::erase_if(sum.cells,
                [&](const Cell& cell) { return dataset.measures[cell.measure].role != Role::value; });
  NamedValues values = values_in(dataset, sum);
  for (NamedValue& named : values) {
    if (named.value.is_elsewhere() && (job.is_merged || (!job.facts.rank && job.facts.spread)))
      named.value = missing_value(Reason::never_scheduled, "no rank or thread counted it");
  }
  if (!job.is_merged) return values;
  std::vector<std::vector<std::pair<int, double>>> by_member(values.size());
  for (const auto& [number, row] : rows) {
    const std::vector<const Cell*> cells = cells_in_order_of(sum, dataset, row);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (cells[index] != nullptr && !std::isnan(cells[index]->number))
        by_member[index].emplace_back(number, cells[index]->number);
    }
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    NamedValue& named = values[index];
    named.range =
        std::make_shared<const Range>(range_of(std::move(by_member[index]), named.definition->is_count));
    job.is_mean() ? take_mean(named.value, named.range->numbers())
                  : add_bar_from_ranks(named.value, named.range->numbers());
  }
  return values;
}

Value value_from_members(double number, const Job& job) {
  if (!job.has_seconds()) return missing_value(Reason::incomplete, "no result was written");
  Value value = Cell{.number = number}.value();
  if (job.silent == 0) return value;
  const std::size_t all = job.members.size() + job.missing.size();
  static_cast<Reading&>(value) =
      estimated(number, static_cast<double>(all - job.silent) / static_cast<double>(all), Reason::incomplete);
  value.wording = formatted("{} {} of its {}", describe(value.reason), job.silent, counted(all, job.noun()));
  return value;
}

const NamedValue* value_named(const NamedValues& values, std::string_view name) {
  const auto found = std::ranges::find_if(values, [&](const NamedValue& named) {
    const std::string typed = lower_case(named.definition->name);
    return typed == name || typed == formatted("cpu_core/{}/", name) ||
           typed.starts_with(formatted("{}:", name));
  });
  return found == values.end() ? nullptr : &*found;
}

const Value* sound_value(const NamedValues& values, std::string_view name) {
  const NamedValue* const named = value_named(values, name);
  return named != nullptr && named->value.status <= Status::estimated ? &named->value : nullptr;
}

bool is_lacking(const NamedValue& named) {
  return named.value.status == Status::not_measured && !named.value.is_elsewhere();
}

}  // namespace countwise
