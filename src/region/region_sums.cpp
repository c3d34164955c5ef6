#include "region/region_sums.hpp"

#include <algorithm>

namespace countwise {
namespace {

// An event that this kind of core lacks, or that the program switched off, has missed no turn, and must not
// be scaled up for the time here.
bool has_failed(const Reading& reading) {
  return reading.status == Status::not_measured && reading.reason != Reason::elsewhere &&
         reading.reason != Reason::never_ran && reading.reason != Reason::switched_off;
}

// Why a value that has been counted was not in some stretches, given why it failed in the last of those.
Reason reason_for_gaps(Reason failure) {
  if (failure == Reason::never_scheduled) return Reason::rotated;
  return failure == Reason::counters_lost || failure == Reason::unavailable ? Reason::counters_taken
                                                                            : failure;
}

}  // namespace

void RegionSums::Operand::add(const Reading& reading, const Work& work) noexcept {
  sum.add(reading.value, reading.coverage, work);
  count += reading.count;
  if (reading.status != Status::exact)
    add_flaw(reading.reason == Reason::never_ran ? Reason::partial : reading.reason);
}

void RegionSums::Operand::add_flaw(Reason reason) noexcept {
  if (flaw != Reason::partial && !is_doubt(flaw) && (flaw == Reason::none || !is_gap(reason))) flaw = reason;
}

RegionSums::RegionSums(const std::vector<ValueDefinition>& definitions) : definitions_(&definitions) {
  for (const ValueDefinition& definition : definitions) {
    operands_.emplace_back(definition.shared.size());
    scratch_.resize(std::max(scratch_.size(), definition.shared.size()));
  }
}

void RegionSums::add(const TargetCount* target_count, const Work& work) noexcept {
  all_.add(work);
  for (std::size_t quantity = 0; quantity < operands_.size(); ++quantity) {
    std::vector<Operand>& operands = operands_[quantity];
    Reason failure = target_count == nullptr ? Reason::read_failed : Reason::none;
    for (std::size_t index = 0; target_count != nullptr && index < operands.size(); ++index) {
      scratch_[index] = target_count->operand(quantity, index);
      if (has_failed(scratch_[index])) failure = scratch_[index].reason;
    }
    for (std::size_t index = 0; index < operands.size(); ++index) {
      // Some of a ratio's operands without the others would bias it.
      if (failure != Reason::none) {
        operands[index].failure = failure;
      } else if (scratch_[index].reason != Reason::elsewhere) {
        operands[index].add(scratch_[index], work);
      }
    }
  }
}

void RegionSums::add(const RegionSums& other) {
  all_.add(other.all_);
  for (std::size_t quantity = 0; quantity < operands_.size(); ++quantity) {
    for (std::size_t index = 0; index < operands_[quantity].size(); ++index) {
      Operand& own = operands_[quantity][index];
      const Operand& more = other.operands_[quantity][index];
      own.sum.count += more.sum.count;
      own.sum.counted.add(more.sum.counted);
      own.sum.covered.add(more.sum.covered);
      own.count += more.count;
      if (more.flaw != Reason::none) own.add_flaw(more.flaw);
      if (more.failure != Reason::never_scheduled) own.failure = more.failure;
    }
  }
}

Reading RegionSums::scaled(const Operand& operand, bool by_number) const {
  const PartialSum& sum = operand.sum;
  if (sum.counted.pieces == 0) return not_measured(operand.failure);
  if (sum.covered.pieces == 0)
    return not_measured(operand.flaw == Reason::switched_off ? operand.flaw : Reason::never_ran);
  if (sum.counted.pieces == all_.pieces && operand.flaw == Reason::none)
    return exact(static_cast<std::uint64_t>(operand.count));
  const WorkUnit unit = sum.counted.instructions > 0                ? &Work::instructions
                        : by_number || sum.counted.nanoseconds <= 0 ? &Work::pieces
                                                                    : &Work::nanoseconds;
  const bool is_for_gaps =
      operand.flaw == Reason::none || (is_gap(operand.flaw) && sum.counted.pieces < all_.pieces);
  Reading reading = estimated(scale_up(sum.count, anchored_throughout(sum.counted, all_), work(), unit),
                              share_of(anchored_throughout(sum.covered, all_), work(), unit),
                              is_for_gaps ? reason_for_gaps(operand.failure) : operand.flaw);
  if (is_doubt(operand.flaw)) reading.status = Status::suspect;
  return reading;
}

Value RegionSums::value(std::size_t quantity, const Subrequest& share, bool by_number) const {
  std::vector<Reading> readings;
  for (const Operand& operand : operands_[quantity]) {
    const bool is_ours = share.positions[quantity][readings.size()].has_value();
    readings.push_back(is_ours ? scaled(operand, by_number) : not_measured(Reason::elsewhere));
  }
  Value value = value_of((*definitions_)[quantity], readings);
  if (value.reason == Reason::never_scheduled)
    value.wording = "the region's calls were too few and too short for it to get a time slice";
  return value;
}

}  // namespace countwise
