#include "estimate/interval.hpp"

#include <algorithm>
#include <cmath>

#include "core/stack_array.hpp"
#include "estimate/status.hpp"

namespace countwise {
namespace {

// A skew above this means that the reader was preempted, and must not excuse that much missing time.
constexpr double max_tolerance_ns = 200'000;
// In a nanosecond. Events that are rarer tend to come in bursts.
constexpr double rare_rate = 0.003;

}  // namespace

Estimator::Interval::Interval(const Estimator& estimator, const Snapshot& first, const Snapshot& now,
                              Progress& progress, const Memory& memory) noexcept
    : estimator_(estimator),
      earlier_(first.earlier),
      progress_(progress),
      pools_(memory.pools),
      slices_(memory.slices),
      operand_values_(memory.operand_values),
      is_provisional_(now.moment.is_provisional),
      elapsed_(now.moment.nanoseconds - first.moment.nanoseconds),
      tolerance_(std::min(static_cast<double>(now.moment.skew + first.moment.skew), max_tolerance_ns)),
      switched_off_(static_cast<double>(std::max(now.moment.switched_off, first.moment.switched_off) -
                                        first.moment.switched_off)) {
  progress.has_committed = progress.has_committed || is_provisional_;
  take_slices(first.tallies, now.tallies);
}

void Estimator::Interval::take_slices(std::span<const Tally> firsts,
                                      std::span<const Tally> tallies) noexcept {
  for (std::size_t group = 0; group < slices_.size(); ++group) {
    const Tally& tally = tallies[group];
    const Tally& first = firsts[group];
    Slice& slice = slices_[group];
    slice = {.state = first.state == GroupState::counting ? tally.state : first.state,
             .counts = tally.counts,
             .first_counts = first.counts,
             .flaws = tally.flaws,
             .total = {static_cast<double>(tally.enabled), static_cast<double>(tally.running)}};
    if (slice.state != GroupState::counting) continue;
    slice.waited = (tally.enabled - first.enabled) - (tally.running - first.running);
    // Signed, because a read in user space can give older times than the one before it.
    slice.enabled = static_cast<double>(static_cast<std::int64_t>(tally.enabled - first.enabled));
    slice.work.nanoseconds = static_cast<double>(static_cast<std::int64_t>(tally.running - first.running));
    Pool& pool = pools_[estimator_.pool_of_group_[group]];
    const auto anchor = [&](std::size_t member) { return static_cast<double>(count_of({group, member})); };
    const Anchors& anchors = estimator_.anchors_[group];
    slice.work.cycles = anchors.cycles ? anchor(*anchors.cycles) : 0;
    slice.work.instructions = anchors.instructions ? anchor(*anchors.instructions) : 0;
    pool.work.add(slice.work);
  }
}

std::uint64_t Estimator::Interval::count_of(Slot slot) const noexcept {
  const Slice& slice = slices_[slot.group];
  return slice.counts[slot.member] - slice.first_counts[slot.member];
}

// In this interval. Nothing if one of its groups could not be read.
std::optional<PartialSum> Estimator::Interval::counted(const Addend& addend) const noexcept {
  PartialSum sum;
  for (const Slot slot : addend.slots) {
    if (slices_[slot.group].state != GroupState::counting) return std::nullopt;
    sum.count += static_cast<double>(count_of(slot));
    sum.counted.add(slices_[slot.group].work);
  }
  return sum;
}

void Estimator::Interval::follow_trends() noexcept {
  for (const std::size_t quantity : estimator_.trending_) {
    for (const Addend& addend : estimator_.operands_[quantity][0].addends) {
      if (const std::optional<PartialSum> own = counted(addend))
        progress_.learnt[*addend.trend].trend.observe(
            own->count, own->counted, addend.anchored ? pools_[addend.pool].unit() : &Work::nanoseconds);
    }
  }
}

// From what was counted during `work` to the count for as long as the whole pool ran, on the same footing.
double Estimator::Interval::scaled(const Addend& addend, double count, const Work& work) const noexcept {
  const Pool& pool = pools_[addend.pool];
  const WorkUnit unit = pool.unit();
  const Trend trend = addend.trend ? progress_.learnt[*addend.trend].trend : Trend();
  const bool is_anchored = addend.anchored && work.*unit > 0;
  const double whole = scale_up(count, work, pool.work, is_anchored ? unit : &Work::nanoseconds) *
                       (is_anchored && pool.has_instructions ? trend.correction(pool.work, unit) : 1);
  if (!progress_.has_committed) return std::max(count, whole);
  // A first turn can be very short, and later ones will bring the factor down to the planned one.
  const double as_planned =
      scale_up(count, static_cast<double>(addend.slots.size()), static_cast<double>(pool.groups.size()));
  const bool is_early =
      is_provisional_ && work.nanoseconds < usual_turn_ns && count < rare_rate * work.nanoseconds;
  return count + std::max(0.0, (is_early ? std::min(whole, as_planned) : whole) - count) * trend.credence();
}

// Turns that nearly add up may be out only by the skew between the groups' reads, or someone may have had the
// counters for that long. So only turns that add up to the nanosecond make an exact count.
bool Estimator::Interval::fills_interval(const Pool& pool, double running) const noexcept {
  return std::any_of(pool.groups.begin(), pool.groups.end(), [&](std::size_t group) {
    return slices_[group].work.nanoseconds > 0 && slices_[group].enabled == running;
  });
}

// The count on one kind of core. Its coverage is a share of the whole interval.
Reading Estimator::Interval::scale_by_own_coverage(const Addend& addend) const noexcept {
  const Pool& pool = pools_[addend.pool];
  std::uint64_t count = 0;
  Work work;
  double enabled = 0;
  for (const Slot slot : addend.slots) {
    const Slice& slice = slices_[slot.group];
    if (slice.state == GroupState::lost) return not_measured(Reason::counters_lost);
    if (slice.state == GroupState::unreadable) return not_measured(Reason::read_failed);
    if (slice.waited == 0 && (slice.enabled > 0 || pool.groups.size() == 1)) return exact(count_of(slot));
    count += count_of(slot);
    work.add(slice.work);
    enabled = std::max(enabled, slice.enabled);
  }
  const double running = work.nanoseconds;
  if (enabled <= 0 && pool.work.nanoseconds <= 0 && !pool.kept) return exact(count);  // the target never ran
  const bool in_every_group = addend.slots.size() == pool.groups.size();
  const bool whole = pool.kept || in_every_group || pool.work.nanoseconds <= 0;
  if (pool.confined && whole && running <= enabled + tolerance_) {
    Reading reading = exact(count);
    reading.coverage = enabled > 0 ? running / enabled : 0;
    return reading;
  }
  if (in_every_group && pool.groups.size() > 1 && running > 0 && std::abs(running - enabled) <= tolerance_) {
    if (fills_interval(pool, running)) return exact(count);
    return estimated(static_cast<double>(count), running / enabled, Reason::rotated);
  }
  const double time = pool.confined ? std::min(pool.work.nanoseconds, enabled) : enabled;
  if (running <= 0)
    return not_measured(pool.work.nanoseconds > 0 ? Reason::never_scheduled : Reason::counters_lost);
  return estimated(scale_up(scaled(addend, static_cast<double>(count), work), pool.work.nanoseconds, time),
                   running / enabled, pool.groups.size() > 1 ? Reason::rotated : Reason::counters_taken);
}

// The same, but such that sums over intervals are not biased, whichever of them the caller adds together.
Reading Estimator::Interval::scale_addend(const Addend& addend) const noexcept {
  const Reading alone = scale_by_own_coverage(addend);
  const std::optional<PartialSum> sum = addend.adds_up ? counted(addend) : std::nullopt;
  if (!sum) return alone;
  const Pool& pool = pools_[addend.pool];
  Times whole;
  Times own{.running = sum->counted.nanoseconds};
  for (const Slot slot : addend.slots) {
    const Slice& slice = slices_[slot.group];
    if (slice.total.running >= slice.total.enabled) return alone;
    whole = {std::max(whole.enabled, slice.total.enabled), whole.running + slice.total.running};
    own.enabled = std::max(own.enabled, slice.enabled);
  }
  // Groups are enabled one after another, and the first has the counters until one before it in the queue is.
  Times of_pool{.enabled = whole.enabled};
  for (const std::size_t group : pool.groups) {
    const Times& total = slices_[group].total;
    of_pool = {std::min(of_pool.enabled, total.enabled), of_pool.running + total.running};
  }
  // The first interval stands for no other. All that came before it was the start's own enabling and reading.
  if (of_pool.enabled <= own.enabled + tolerance_) return alone;
  const double stagger = whole.enabled - of_pool.enabled;
  const double coverage = std::max(0.0, own.running) / std::max(1.0, own.enabled);
  if (pool.confined) {
    whole.enabled = std::min(whole.enabled, of_pool.running);
    own.enabled = std::min(own.enabled, pool.work.nanoseconds);
  }
  if (whole.running <= 0 || own.enabled <= 0) return alone;

  const auto turns = static_cast<double>(addend.slots.size());
  const Allowance planned{turns / static_cast<double>(pool.groups.size()), turns * pool.turn_ns};
  const double share = long_run_share(whole, planned, stagger);
  const bool has_value = alone.status != Status::not_measured;
  const double threads = estimator_.is_inherited_ && elapsed_ > 0
                             ? std::max(1.0, own.enabled / static_cast<double>(elapsed_))
                             : 1;
  const Times before{whole.enabled - own.enabled, whole.running - own.running};
  const double weight = weight_of_own_coverage(before, own, planned, threads);
  if (weight >= 1 || (share >= 1 && has_value)) return alone;
  const bool is_starved = !pool.confined && of_pool.running + pool.turn_ns < of_pool.enabled / 2;
  return estimated(std::lerp(scale_up(sum->count, share, 1), has_value ? alone.value : 0, weight), coverage,
                   is_starved ? Reason::counters_taken : Reason::earlier_turns);
}

Reading Estimator::Interval::read_addend(const Addend& addend) const noexcept {
  const Reading reading = scale_addend(addend);
  const Slot slot = addend.slots.front();
  const Slice& slice = slices_[slot.group];
  if (slice.flaws == nullptr || slice.state != GroupState::counting) return reading;
  const Reason flaw = slice.flaws[slot.member];
  if (flaw == Reason::shorter_than_tick || flaw == Reason::shorter_than_second) return not_measured(flaw);
  if (flaw == Reason::none || reading.status == Status::not_measured) return reading;
  return estimated(reading.value, reading.coverage, flaw);
}

Reading Estimator::Interval::read_operand(const Operand& operand) const noexcept {
  if (operand.addends.empty())
    return operand.is_command_time ? not_measured(Reason::elsewhere) : exact(elapsed_);
  const bool is_whole =
      operand.addends.size() == 1 && operand.on_every_kind && !pools_[operand.addends[0].pool].confined;
  Reading reading = operand.is_shared ? add_instances(operand)
                    : is_whole        ? read_addend(operand.addends[0])
                                      : add_addends(operand);
  if (reading.status == Status::not_measured) return reading;
  // Not scaled up: a program that switches its counters off wants that time left out.
  if (switched_off_ > 0) {
    const double on = busy_time();
    if (on <= 0) return not_measured(Reason::switched_off);
    reading = estimated(reading.value, reading.coverage * on / (on + switched_off_), Reason::switched_off);
  }
  if (!operand.witnesses.are_all_counted()) demote(reading, Status::estimated, Reason::unwitnessed);
  const Reason seen = operand.witnesses.doubt([&](std::size_t group, std::size_t member) {
    return slices_[group].state == GroupState::counting ? count_of({group, member}) : 0;
  });
  const Reason doubt = seen != Reason::none ? seen : operand.doubt;
  if (doubt != Reason::none) {
    if (reading.status != Status::exact) reading.count = rounded_count(reading.value);
    reading.status = Status::suspect;
    reading.reason = doubt;
  }
  return reading;
}

// `operand` is a position among those of all quantities.
[[gnu::cold]] Reading Estimator::Interval::with_earlier_part(const Reading& later,
                                                             std::size_t operand) const noexcept {
  if (later.reason == Reason::read_failed) return later;
  const Reading& earlier = earlier_->operands[operand];
  const double later_time = busy_time();
  // Each part weighs as much as was counted of it, which may be a moment of the earlier one.
  double count = 0;
  double covered_time = 0;
  for (const auto& [part, time] : {std::pair(earlier, earlier_->nanoseconds), std::pair(later, later_time)}) {
    count += part.value * part.coverage;
    covered_time += time * part.coverage;
  }
  if (covered_time <= 0) return earlier.status == Status::exact ? later : earlier;
  // The first moments on the new counters say little about all that went before.
  if (earlier.status == Status::not_measured && covered_time < usual_turn_ns / 8) return earlier;
  const double whole_time = earlier_->nanoseconds + later_time;
  Reading whole =
      estimated(scale_up(count, covered_time, whole_time), covered_time / whole_time, Reason::rotated);
  for (const Reading& part : {earlier, later}) {
    if (part.reason == Reason::switched_off) whole.reason = part.reason;
    if (part.status == Status::suspect) whole = {part.status, part.reason, whole.coverage, whole.value, 0};
  }
  return whole;
}

// Each instance of a shared PMU counts for the whole interval, beside the others.
Reading Estimator::Interval::add_instances(const Operand& operand) const noexcept {
  const Reason flaw = flaw_of_length(static_cast<double>(elapsed_), operand.update_ns);
  if (flaw == Reason::shorter_than_update) return not_measured(flaw);
  Reading sum = exact(0);
  for (const Addend& addend : operand.addends) {
    Reading reading = read_addend(addend);
    if (reading.status == Status::not_measured) return reading;
    reading.value += sum.value;
    reading.count += sum.count;
    if (is_worse(reading, sum)) sum = reading;
    sum.value = reading.value;
    sum.count = reading.count;
  }
  return sum.status != Status::exact || flaw == Reason::none ? sum : estimated(sum.value, 1, flaw);
}

// Time on another kind of core, or another CPU, is not multiplexing.
Reading Estimator::Interval::add_addends(const Operand& operand) const noexcept {
  Reading sum = exact(0);
  sum.coverage = 0;
  double seen = 0;
  double enabled = 0;
  bool kept = true;
  for (const Addend& addend : operand.addends) {
    const Pool& pool = pools_[addend.pool];
    const double pool_enabled = slices_[addend.slots.front().group].enabled;
    const Reading reading = read_addend(addend);
    if (reading.status == Status::not_measured) return reading;
    if (reading.status != Status::exact) sum = {reading.status, reading.reason, sum.coverage, sum.value, 0};
    sum.value += reading.value;
    sum.count += reading.count;
    sum.coverage += pool_enabled > 0 ? reading.coverage : 0;
    seen += pool.work.nanoseconds;
    enabled = std::max(enabled, pool_enabled);
    kept = kept && pool.kept;
  }
  sum.coverage = std::min(sum.coverage, 1.0);
  const bool is_filled =
      std::any_of(operand.addends.begin(), operand.addends.end(),
                  [&](const Addend& addend) { return fills_interval(pools_[addend.pool], seen); });
  // A set that may not estimate has to be given the benefit of the doubt, where the doubt is slight.
  const double doubt = estimator_.may_rotate_ ? tolerance_ : std::min(tolerance_, enabled / 1000);
  const bool saw_all = is_filled || (seen > 0 && seen + doubt >= enabled);
  if (!operand.on_every_kind && !saw_all) {
    return seen > 0 ? estimated(sum.value, sum.coverage, Reason::partial) : not_measured(Reason::never_ran);
  }
  if (saw_all || kept || enabled <= 0) {
    if (sum.status != Status::exact) return sum;
    if (estimator_.may_rotate_ && saw_all && !is_filled && !kept)
      return estimated(sum.value, sum.coverage, Reason::rotated);
    sum.coverage = 1;
    return sum;
  }
  // The missing time was taken by others, unless the thread spent it on CPUs that it is not counted on.
  const bool one_cpu = pools_[operand.addends[0].pool].one_cpu;
  if (seen <= 0) return not_measured(one_cpu ? Reason::never_ran : Reason::counters_lost);
  if (one_cpu) return estimated(sum.value, sum.coverage, Reason::partial);
  return estimated(scale_up(sum.value, seen, enabled), sum.coverage,
                   sum.status == Status::exact ? Reason::counters_taken : sum.reason);
}

Reading Estimator::Interval::read_formula(std::size_t position) noexcept {
  const Quantity& quantity = estimator_.request_.quantities[position];
  const std::vector<Operand>& operands = estimator_.operands_[position];
  Reading worst = exact(0);
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Reading operand = read_operand(operands[index]);
    if (earlier_ != nullptr)
      operand = with_earlier_part(operand, estimator_.operand_position(position, index));
    if (operand.status == Status::not_measured) return operand;
    operand_values_[index] = operand.value;
    if (is_worse(operand, worst)) worst = operand;
  }
  Reading result =
      reading_of(quantity.formula, quantity.is_count, {operand_values_.data(), operands.size()}, worst);
  if (result.status == Status::not_measured) return result;
  if (result.reason == Reason::rotated && result.coverage < estimator_.planned_shares_[position] / 2) {
    // If our groups together ran for under half of time_enabled, another perf user held the PMU.
    const auto is_starved = [&](const Pool& pool) {
      return pool.work.nanoseconds + tolerance_ < slices_[pool.groups[0]].enabled / 2;
    };
    if (std::all_of(pools_.begin(), pools_.end(),
                    [&](const Pool& pool) { return pool.kept || is_starved(pool); })) {
      result.reason = Reason::counters_taken;
    }
  }
  return result;
}

Reading Estimator::Interval::read_quantity(std::size_t position) noexcept {
  Reading result = read_formula(position);
  if (!estimator_.request_.quantities[position].is_count) return result;
  if (result.status == Status::not_measured || result.reason == Reason::negative) return result;
  double& highest = progress_.learnt[position].highest;
  if (earlier_ != nullptr && earlier_->readings[position].status != Status::not_measured)
    highest = std::max(highest, earlier_->readings[position].value);
  // A count never goes down, although a later slice of time can lower its estimate.
  if (estimator_.may_rotate_ && estimator_.request_.quantities[position].is_monotonic &&
      result.value < highest)
    demote(result, Status::estimated, Reason::earlier_turns);
  if ((result.status == Status::estimated || result.coverage < 1) && result.value < highest) {
    result.value = highest;
    result.count = rounded_count(result.value);
  }
  highest = result.value;
  return result;
}

double Estimator::Interval::busy_time() const noexcept {
  double longest = 0;
  for (const Slice& slice : slices_) longest = std::max(longest, slice.enabled);
  return longest;
}

void Estimator::Interval::read(std::span<Reading> readings, std::span<Reading> operands) noexcept {
  follow_trends();
  for (std::size_t quantity = 0; quantity < readings.size(); ++quantity) {
    readings[quantity] = read_quantity(quantity);
    if (!estimator_.request_.quantities[quantity].approximation.empty())
      demote(readings[quantity], Status::estimated, Reason::approximate);
  }
  if (operands.empty()) return;
  auto next = operands.begin();
  for (const std::vector<Operand>& of_quantity : estimator_.operands_) {
    for (const Operand& operand : of_quantity) *next++ = read_operand(operand);
  }
  for (std::size_t operand = 0; earlier_ != nullptr && operand < operands.size(); ++operand)
    operands[operand] = with_earlier_part(operands[operand], operand);
}

double Estimator::estimate(const Snapshot& first, const Snapshot& now, Progress& progress,
                           std::span<Reading> readings, std::span<Reading> operands) const noexcept {
  COUNTWISE_STACK_ARRAY(Pool, pools, pools_.size());
  COUNTWISE_STACK_ARRAY(Interval::Slice, slices, plan_.groups.size());
  COUNTWISE_STACK_ARRAY(double, operand_values, most_operands_);
  std::ranges::copy(pools_, pools.begin());
  Interval interval(*this, first, now, progress, {pools, slices, operand_values});
  interval.read(readings, operands);
  return interval.busy_time();
}

}  // namespace countwise
