#include "estimate/error_bar.hpp"

#include <algorithm>
#include <cmath>

namespace countwise {
namespace {

constexpr std::size_t fewest_differences = 2;

// Student's t at 97.5%, to within 7%.
double t_quantile(double freedom) {
  return 1.96 + 2.4 / freedom + 3 / std::pow(freedom, 2) + 5.3 / std::pow(freedom, 3);
}

// How much the value moves for each unit of each operand.
std::vector<double> slopes_of(const Formula& formula, std::vector<double> operands) {
  const double centre = formula.evaluate(operands);
  std::vector<double> slopes;
  for (double& operand : operands) {
    const double at = operand;
    const double step = std::max(std::abs(at), 1.0) * 1e-4;
    operand = at + step;
    slopes.push_back((formula.evaluate(operands) - centre) / step);
    operand = at;
  }
  return slopes;
}

}  // namespace

ErrorBar::ErrorBar(std::size_t operands) : operands_(operands), fourth_powers_(operands) {}

void ErrorBar::add_lap(std::span<const Reading> operands, double busy_time) {
  time_ += busy_time;
  const auto is_missing = [](const Reading& operand) { return operand.status == Status::not_measured; };
  if (busy_time <= 0 || std::any_of(operands.begin(), operands.end(), is_missing)) return;
  std::vector<double> rates;
  std::vector<double> differences;
  for (const Reading& operand : operands) {
    rates.push_back(operand.value / busy_time);
    if (last_rates_.empty()) continue;
    const double unseen = std::max(1 - operand.coverage, 0.0);
    differences.push_back((rates.back() - last_rates_[differences.size()]) *
                          std::sqrt(busy_time * last_time_ * unseen / 2));
  }
  if (!differences.empty()) {
    ++differences_;
    compared_time_ += busy_time;
    products_.resize(operands_ * operands_);
  }
  for (std::size_t row = 0; row < differences.size(); ++row) {
    fourth_powers_[row] += std::pow(differences[row], 4);
    for (std::size_t column = 0; column < operands_; ++column) {
      products_[row * operands_ + column] += differences[row] * differences[column];
    }
  }
  last_rates_ = std::move(rates);
  last_time_ = busy_time;
}

void ErrorBar::add(const ErrorBar& other) {
  products_.resize(std::max(products_.size(), other.products_.size()));
  for (std::size_t index = 0; index < other.products_.size(); ++index)
    products_[index] += other.products_[index];
  for (std::size_t index = 0; index < operands_; ++index)
    fourth_powers_[index] += other.fourth_powers_[index];
  differences_ += other.differences_;
  time_ += other.time_;
  compared_time_ += other.compared_time_;
}

// Satterthwaite's: few, when a few bursts make up most of the variance.
double ErrorBar::degrees_of_freedom() const {
  auto freedom = static_cast<double>(differences_);
  for (std::size_t index = 0; index < operands_; ++index) {
    if (fourth_powers_[index] <= 0) continue;
    freedom = std::min(freedom, std::pow(products_[index * operands_ + index], 2) / fourth_powers_[index]);
  }
  return std::max(freedom, 1.0);
}

std::optional<double> ErrorBar::error_of(const ValueDefinition& definition, const Value& value) const {
  // Laps say nothing of a kind of core that has no such event.
  const bool is_partial = value.reason == Reason::partial || value.reason == Reason::incomplete;
  if (value.status != Status::estimated || is_partial || is_gap(value.reason) ||
      differences_ < fewest_differences)
    return std::nullopt;
  std::vector<double> totals;
  totals.reserve(operands_);
  for (const std::optional<double>& operand : value.operands) totals.push_back(operand.value_or(NAN));
  const std::vector<double> slopes = slopes_of(definition.formula, totals);
  double variance = 0;
  for (std::size_t row = 0; row < operands_; ++row) {
    for (std::size_t column = 0; column < operands_; ++column) {
      variance += slopes[row] * slopes[column] * products_[row * operands_ + column];
    }
  }
  if (!std::isfinite(variance)) return std::nullopt;
  return t_quantile(degrees_of_freedom()) * std::sqrt(std::max(variance, 0.0) * scale());
}

void SpreadErrorBar::add(const Value& value, const Work& work) {
  if (pairs_.empty()) operands_ = value.operands.size();
  if (value.operands.size() != operands_) return;
  pairs_.resize(operands_ * operands_);
  for (std::size_t row = 0; row < operands_; ++row) {
    for (std::size_t column = 0; value.operands[row] && column < operands_; ++column) {
      if (!value.operands[column]) continue;
      const double count = value.operands[row].value_or(0);
      Moments& sums = pairs_[row * operands_ + column];
      ++sums.workers;
      sums.first += count;
      sums.products += count * value.operands[column].value_or(0);
      sums.work += work.instructions;
      sums.work_squares += work.instructions * work.instructions;
      sums.first_by_work += count * work.instructions;
    }
  }
}

// The variance of a ratio estimator in a sample without replacement, carried through the formula.
std::optional<double> SpreadErrorBar::error_of(const ValueDefinition& definition, const Value& total,
                                               double workers, bool by_instructions) const {
  if (total.operands.size() != operands_) return std::nullopt;
  const auto at = [&](std::size_t row, std::size_t column) {
    Moments sums = pairs_[row * operands_ + column];
    if (by_instructions) return sums;
    sums.work = sums.work_squares = sums.workers;
    sums.first_by_work = sums.first;
    return sums;
  };
  std::vector<double> totals;
  std::vector<std::size_t> scaled;
  double fewest = workers;
  for (std::size_t index = 0; index < operands_; ++index) {
    totals.push_back(total.operands[index].value_or(NAN));
    if (definition.shared[index] || definition.is_node_wide(index) || at(index, index).workers >= workers)
      continue;
    scaled.push_back(index);
    fewest = std::min(fewest, at(index, index).workers);
  }
  if (fewest < 2) return std::nullopt;
  const std::vector<double> slopes = slopes_of(definition.formula, totals);
  double variance = 0;
  for (const std::size_t row : scaled) {
    for (const std::size_t column : scaled) {
      const Moments one = at(row, column), other = at(column, row);
      if (one.workers < 2) continue;
      const double rate = one.first / one.work, other_rate = other.first / other.work;
      const double residuals = one.products - other_rate * one.first_by_work - rate * other.first_by_work +
                               rate * other_rate * one.work_squares;
      const double unseen = one.workers * workers / (at(row, row).workers * at(column, column).workers) - 1;
      variance += slopes[row] * slopes[column] * residuals / (one.workers - 1) * workers * unseen;
    }
  }
  if (!std::isfinite(variance)) return std::nullopt;
  return t_quantile(fewest - 1) * std::sqrt(std::max(variance, 0.0));
}

}  // namespace countwise
