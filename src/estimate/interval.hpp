#pragma once

#include "estimate/estimator.hpp"
#include "estimate/long_run.hpp"

namespace countwise {

// The working of one estimate: what each group did between two snapshots, and the readings that follow.
class Estimator::Interval {
 public:
  // What a group did in the interval.
  struct Slice {
    GroupState state = GroupState::counting;
    double enabled = 0;
    std::uint64_t waited = 0;
    const std::uint64_t* counts = nullptr;
    const std::uint64_t* first_counts = nullptr;
    const Reason* flaws = nullptr;
    Work work{};    // while it was running
    Times total{};  // since it was opened
  };

  // The caller's. The pools are a copy of the estimator's.
  struct Memory {
    std::span<Pool> pools;
    std::span<Slice> slices;
    std::span<double> operand_values;
  };

  Interval(const Estimator& estimator, const Snapshot& first, const Snapshot& now, Progress& progress,
           const Memory& memory) noexcept;

  void read(std::span<Reading> readings, std::span<Reading> operands) noexcept;
  double busy_time() const noexcept;

 private:
  void take_slices(std::span<const Tally> firsts, std::span<const Tally> tallies) noexcept;
  std::uint64_t count_of(Slot slot) const noexcept;
  void follow_trends() noexcept;
  double scaled(const Addend& addend, double count, const Work& work) const noexcept;
  bool fills_interval(const Pool& pool, double running) const noexcept;
  std::optional<PartialSum> counted(const Addend& addend) const noexcept;
  Reading scale_by_own_coverage(const Addend& addend) const noexcept;
  Reading scale_addend(const Addend& addend) const noexcept;
  Reading read_addend(const Addend& addend) const noexcept;
  Reading read_operand(const Operand& operand) const noexcept;
  Reading with_earlier_part(const Reading& later, std::size_t operand) const noexcept;
  Reading add_addends(const Operand& operand) const noexcept;
  Reading add_instances(const Operand& operand) const noexcept;
  Reading read_formula(std::size_t quantity) noexcept;
  Reading read_quantity(std::size_t quantity) noexcept;

  const Estimator& estimator_;
  const Earlier* const earlier_;
  Progress& progress_;
  const std::span<Pool> pools_;
  const std::span<Slice> slices_;
  const std::span<double> operand_values_;
  const bool is_provisional_;
  const std::uint64_t elapsed_;
  const double tolerance_;
  const double switched_off_;
};

}  // namespace countwise
