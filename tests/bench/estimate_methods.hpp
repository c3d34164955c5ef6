// The two methods that estimate_bench compares, each with the calls of a multiplexed PAPI set.
#pragma once

#include "backend/perf/perf_backend.hpp"
#include "bench/stock_set.hpp"
#include "count/counter_set.hpp"
#include "fakes/trace.hpp"
#include "plan/rotation.hpp"

namespace countwise::test {

inline constexpr std::uint64_t millisecond = 1'000'000;
inline constexpr double rare_rate = 1e-4;  // an instruction

using Values = StockSet::Values;

// The first event is instructions and the last cycles. A value that was not measured is scored as 0 too.
class CountwiseSet {
 public:
  CountwiseSet(FakeKernel& kernel, const std::vector<Event>& events) : backend_(kernel, kernel.machine()) {
    Request request;
    for (const Event& event : events) {
      request.quantities.emplace_back().name = event.name;
      request.quantities.back().operands = {event};
    }
    CountOptions options;
    options.may_rotate = true;
    options.adds_intervals = true;
    options.outlasts_holders = true;
    options.anchors = {events.front(), events.back()};
    counter_set_.emplace(backend_, kernel.machine(), request, options);
  }

  std::size_t groups() { return turn_count(counter_set_->plan()); }

  void start() { counter_set_->start(); }
  void reset() { counter_set_->reset(); }
  Values read() { return values_of(counter_set_->read(true)); }

  Values stop() {
    Values values = values_of(counter_set_->read());
    counter_set_->stop();
    return values;
  }

 private:
  static Values values_of(std::span<const Reading> readings) {
    Values values;
    for (const Reading& reading : readings)
      values.push_back(reading.status == Status::not_measured ? 0 : reading.value);
    return values;
  }

  perf::PerfBackend backend_;
  std::optional<CounterSet> counter_set_;
};

// Prints how far out each method's sums by region are, for some chosen patterns.
void print_sums(const std::vector<Trace>& traces);
// The same, for lengths and numbers of events that are drawn at random.
void print_sweeps(const std::vector<Trace>& traces);

}  // namespace countwise::test
