// How counts are scaled, and faults that the random sessions once found.
#include "backend/perf/perf_backend.hpp"
#include "count/counter_set.hpp"
#include "fakes/trace.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

constexpr std::uint64_t tick = 4'000'000;

// A set that may rotate, with the anchors that the product gives it.
struct RotatingSet {
  RotatingSet(const Machine& machine, const std::vector<Event>& events, Target target = {})
      : kernel(machine), backend(kernel, kernel.machine()) {
    Request request;
    for (const Event& event : events) request.quantities.emplace_back().operands = {event};
    CountOptions options;
    options.target = target;
    options.may_rotate = true;
    options.anchors = {instructions, {"cycles", {generic_encoding(machine, PERF_COUNT_HW_CPU_CYCLES)}}};
    counter_set.emplace(backend, kernel.machine(), request, options);
    counter_set->start();
  }

  FakeKernel kernel;
  perf::PerfBackend backend;
  Event instructions{"instructions", {generic_encoding(kernel.machine(), PERF_COUNT_HW_INSTRUCTIONS)}};
  std::optional<CounterSet> counter_set;
};

// Both need PMC4.
std::vector<Event> rivals(const Machine& machine) {
  return {{"first", {raw_encoding(machine, 0x4d05e)}}, {"second", {raw_encoding(machine, 0x400f6)}}};
}

}  // namespace

TEST(time_in_a_mode_that_is_not_counted_does_not_skew_an_estimate) {
  const Machine machine = builtin_machine("power10");
  const std::vector<Event> events = rivals(machine);
  RotatingSet set(machine, events);
  set.kernel.set_rate(events[0], 1);
  set.kernel.set_rate(events[1], 1);
  set.kernel.run_in_kernel(tick * 3 / 4);
  set.kernel.run(tick * 5 / 4);
  // By time alone, one would be 2 million and the other 8.
  for (const Reading& reading : set.counter_set->read()) ck_assert_double_eq_tol(reading.value, 5e6, 1e4);
}

TEST(successive_reads_show_which_events_rise_with_instructions_and_which_fall) {
  const Machine machine = builtin_machine("power10");
  const std::vector<Event> events = rivals(machine);
  RotatingSet set(machine, events);
  double truths[2] = {};
  for (int turn = 0; turn < 40; ++turn) {
    // One group sees faster phases than the other: by time alone, each count is out by a fifth or more.
    const double speed = 1 + turn % 2 + turn % 5 * 0.25;
    const double rates[] = {speed / 4, 4 - speed};
    set.kernel.set_rate(set.instructions, speed);
    for (const int event : {0, 1}) {
      set.kernel.set_rate(events[event], rates[event]);
      truths[event] += rates[event] * tick;
    }
    set.kernel.run(tick);
    set.counter_set->read();
  }
  const std::span<const Reading> readings = set.counter_set->read();
  for (const int event : {0, 1}) ck_assert_double_eq_tol(readings[event].value / truths[event], 1, 0.06);
}

TEST(a_theft_shorter_than_the_reads_still_makes_an_estimate) {
  const Machine machine = builtin_machine("power10");
  std::vector<Event> events = rivals(machine);
  events.push_back({"cycles", {generic_encoding(machine, PERF_COUNT_HW_CPU_CYCLES)}});
  RotatingSet set(machine, events);
  set.kernel.set_call_time(2000);
  set.kernel.run(tick * 5 / 2);
  ck_assert(set.counter_set->read()[2].status == Status::exact);
  set.kernel.hold_every_counter();
  set.kernel.run(300);
  ck_assert(set.counter_set->read()[2].status == Status::estimated);
}

TEST(time_on_other_cpus_is_not_scaled_for_on_a_hybrid_machine) {
  const Machine machine = builtin_machine("alderlake");
  const Event branches{"branches", {raw_encoding(machine, 0xc4), raw_encoding(machine, 0xc4, 0, 1)}};
  Target on_one_cpu;
  on_one_cpu.cpu = 0;
  RotatingSet set(machine, {branches}, on_one_cpu);
  set.kernel.set_rate(branches, 1);
  set.kernel.run(1000);
  set.kernel.move_to_cpu(1);
  set.kernel.run(tick);
  ck_assert_int_eq(set.counter_set->read()[0].count, 1000);
}

TEST(a_watchdog_that_any_counter_suits_does_not_bar_the_last_one) {
  Machine machine = builtin_machine("power9");
  machine.watchdog = true;
  RotatingSet set(machine, rivals(machine));
  set.kernel.run(2 * tick);
  for (const Reading& reading : set.counter_set->read()) ck_assert_double_eq_tol(reading.coverage, 0.5, 0.01);
}

TEST(a_replayed_trace_is_counted_in_full) {
  const Machine machine = builtin_machine("zen4");
  const Trace trace = load_trace(SOURCE_DIR "/tests/bench/traces/tuning/sort.tsv");
  const std::vector<Event> events = events_for(trace, machine);
  RotatingSet set(machine, {events[1]});
  std::uint64_t periods = 0;
  replay(set.kernel, trace, events, tick, [&] { ++periods; });
  double loads = 0;
  for (const Trace::Interval& interval : trace.intervals) loads += interval.counts[1];
  ck_assert_double_eq_tol(set.counter_set->read()[0].value, loads, 1.5);
  ck_assert_uint_eq(periods, set.kernel.nanoseconds() / tick);
}
