#include "estimate/total.hpp"

#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "estimate/status.hpp"

namespace countwise {
namespace {

Reading reading_of_operands(const Value& value) {
  const Reason reason = value.operand_reason;
  if (is_doubt(reason)) return {.status = Status::suspect, .reason = reason};
  if (value.operand_coverage >= 1 && (reason == Reason::none || reason == Reason::whole_core))
    return exact(0);
  return estimated(0, 0, reason == Reason::none ? Reason::rotated : reason);
}

bool has_every_operand(const Value& value, std::size_t operands) {
  return value.operands.size() == operands &&
         std::find(value.operands.begin(), value.operands.end(), std::nullopt) == value.operands.end();
}

}  // namespace

Total::Total(const ValueDefinition& definition, bool spread)
    : definition_(&definition), spread_(spread), operands_(definition.shared.size()) {
  static_cast<Reading&>(worst_) = exact(0);
}

void Total::add(const Value& value, Work work, const std::string& node) {
  work.pieces = 1;
  all_.add(work);
  knows_work_ = knows_work_ && work.instructions > 0;
  // Some of a ratio's operands without the others would bias it.
  if (!value.is_elsewhere() && !has_every_operand(value, operands_.size())) {
    if (failures_++ == 0) failure_ = missing_value(value.reason, value.wording);
    return;
  }
  bool contributes = false;
  for (std::size_t index = 0; index < std::min(operands_.size(), value.operands.size()); ++index) {
    const std::optional<double>& count = value.operands[index];
    if (!count) continue;
    PartialSum& sum = operands_[index];
    double more = definition_->shared[index] ? std::max(*count - sum.count, 0.0) : *count;
    if (definition_->is_node_wide(index)) {
      double& highest = highest_on_node_[{index, node}];
      more = std::max(*count - highest, 0.0);
      highest += more;
    }
    sum.add(more, value.operand_coverage, work);
    contributes = true;
  }
  if (!contributes) return;
  count_ += static_cast<std::uint64_t>(value.count);
  if (spread_) spread_bar_.add(value, work);
  if (value.status != Status::not_measured) magnitude_ += std::abs(value.value);
  variance_ += std::pow(value.error.value_or(0), 2);
  knows_error_ = knows_error_ && (value.status == Status::exact || is_gap(value.reason) || value.error);
  // A value that was not measured may have operands that were.
  const bool has_status = value.status != Status::not_measured;
  const Reading own = has_status ? Reading(value) : reading_of_operands(value);
  // Any other reason for an estimate says more than that the value is an approximation.
  const bool yields =
      worst_.reason == Reason::none || (is_gap(worst_.reason) && own.reason != Reason::approximate);
  if (own.status < worst_.status || (own.status == worst_.status && !yields)) return;
  worst_.status = own.status;
  worst_.reason = own.reason;
  worst_.wording = has_status ? value.wording : "";
}

void Total::leave_out(std::size_t workers, const std::string& why) {
  if (failures_ == 0 && workers > 0) failure_ = missing_value(Reason::incomplete, why);
  failures_ += workers;
  left_out_ += workers;
}

Value Total::value() const {
  Value total = worst_;
  total.operand_coverage = 1;
  total.operand_reason = worst_.reason == Reason::other_jobs || worst_.reason == Reason::approximate
                             ? Reason::none
                             : worst_.reason;
  const WorkUnit unit = knows_work_ ? &Work::instructions : &Work::pieces;
  const double workers = all_.pieces + static_cast<double>(left_out_);
  const double measured = 1 - static_cast<double>(failures_) / std::max(workers, 1.0);
  bool is_scaled = false;
  for (std::size_t index = 0; index < operands_.size(); ++index) {
    const PartialSum& operand = operands_[index];
    std::optional<double>& sum = total.operands.emplace_back();
    if (operand.counted.pieces == 0) continue;
    const bool scales = spread_ && !definition_->shared[index] && !definition_->is_node_wide(index) &&
                        operand.counted.pieces < all_.pieces;
    sum = scales ? scale_up(operand.count, operand.counted, all_, unit) : operand.count;
    const double coverage = scales ? share_of(operand.covered, all_, unit) * all_.pieces / workers
                                   : measured * share_of(operand.covered, operand.counted, &Work::pieces);
    total.operand_coverage = std::min(total.operand_coverage, coverage);
    is_scaled = is_scaled || scales;
  }
  if (!has_every_operand(total, operands_.size()) || all_.pieces == 0) {
    static_cast<Reading&>(total) = not_measured(failures_ == 0 ? Reason::elsewhere : failure_.reason);
    total.wording = failure_.wording;
    return total;
  }
  total.coverage = total.operand_coverage;
  total.count = !operands_.empty() && (definition_->shared[0] || definition_->is_node_wide(0))
                    ? rounded_count(operands_[0].count)
                    : static_cast<std::int64_t>(count_);
  if ((is_scaled || failures_ > 0) && total.status != Status::suspect) {
    const bool had_reason = total.status == Status::estimated && total.reason != Reason::spread &&
                            total.reason != Reason::incomplete;
    const std::string earlier = had_reason ? "; " + total.explanation() : "";
    total.status = Status::estimated;
    total.reason = is_scaled ? Reason::spread : Reason::incomplete;
    total.wording = is_scaled ? formatted("{}, by their {}", describe(total.reason),
                                          knows_work_ ? "instructions" : "number")
                              : formatted("{} {} of its {} parts: {}", describe(total.reason), failures_,
                                          workers, failure_.explanation());
    total.wording += earlier;
  }
  apply_formula(*definition_, total);
  if (total.status != Status::estimated || failures_ > 0 || is_gap(total.reason)) return total;
  if (is_scaled) {
    total.error = spread_bar_.error_of(*definition_, total, all_.pieces, knows_work_);
  } else if (knows_error_ && definition_->is_count) {
    total.error = std::sqrt(variance_);
  } else if (knows_error_ && magnitude_ > 0) {
    // A sum and a mean have the same relative error.
    total.error = std::sqrt(variance_) * std::abs(total.value) / magnitude_;
  }
  return total;
}

Totals::Totals(const std::vector<ValueDefinition>& definitions, bool spread) {
  totals_.reserve(definitions.size());
  for (const ValueDefinition& definition : definitions) totals_.emplace_back(definition, spread);
}

void Totals::add(const Values& values, const Work& work) {
  for (std::size_t index = 0; index < totals_.size(); ++index) totals_[index].add(values.at(index), work);
}

Values Totals::values() const {
  Values values;
  values.reserve(totals_.size());
  for (const Total& total : totals_) values.push_back(total.value());
  return values;
}

Reading partial_operand(double before, const std::vector<const Value*>& threads, std::size_t index) {
  Reading sum =
      threads.empty() ? not_measured(Reason::counters_lost) : estimated(before, 1, Reason::incomplete);
  for (const Value* const thread : threads) {
    if (index >= thread->operands.size() || !thread->operands[index])
      return not_measured(Reason::counters_lost);
    sum.value += thread->operands[index].value_or(0);
    sum.coverage = std::min(sum.coverage, thread->operand_coverage);
    if (thread->status != Status::suspect) continue;
    sum.status = Status::suspect;
    sum.reason = thread->reason;
  }
  return sum;
}

}  // namespace countwise
