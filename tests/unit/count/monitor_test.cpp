// A multiplexed PAPI set, beside a monitor that arrives after the add and takes some of the counters.
#include "core/format.hpp"
#include "unit/count/rig.hpp"
// Last, because Check's macros break the standard headers.
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// Its events can use any general counter, and each happens once in a nanosecond.
struct Monitored : Rig {
  Monitored(const char* machine_name, int events, bool has_statuses = false)
      : Rig(builtin_machine(machine_name)) {
    std::vector<std::string> names;
    const int first_code = machine.architecture == "arm64" ? 0x40 : 0x4080;
    for (int event = 0; event < events; ++event) {
      names.push_back(formatted("r{:x}", first_code + 2 * event));
      set_rate(names.back(), 1);
    }
    set = measure(names, true,
                  {.anchors = session().anchors(),
                   .outlasts_holders = true,
                   .adds_intervals = true,
                   .detects_pauses = has_statuses});
    set->open();
    kernel.set_call_time(10);
  }

  void let_monitor_come() { kernel.hold_counters(0b11); }

  void check_values(std::uint64_t truth, double tolerance) const {
    for (const Reading& reading : set->read(true)) {
      ck_assert(reading.status <= Status::estimated);
      ck_assert_double_eq_tol(reading.value / static_cast<double>(truth), 1, tolerance);
    }
  }

  std::unique_ptr<CounterSet> set;
};

// One group, and several.
constexpr std::pair<const char*, int> monitored_sets[] = {
    {"power10", 4}, {"power10", 11}, {"neoverse-n1", 6}, {"neoverse-n1", 13}};

}  // namespace

TEST(a_start_makes_way_for_a_monitor_that_came_since_the_add_or_the_last_run) {
  for (const auto& [machine, events] : monitored_sets) {
    for (const bool has_run : {false, true}) {
      Monitored rig(machine, events);
      if (has_run) rig.count_for(*rig.set, 20 * turn);
      rig.let_monitor_come();
      rig.set->start();
      rig.kernel.run(100 * turn);
      rig.check_values(100 * turn, 0.001);
    }
  }
}

TEST(trying_the_groups_at_a_start_gives_none_of_them_a_turn) {
  Monitored rig("power10", 11);
  const std::vector<Reading> readings = rig.count_for(*rig.set, turn / 100);
  ck_assert_int_eq(std::ranges::count(readings, Status::exact, &Reading::status), 4);
  ck_assert_int_eq(std::ranges::count(readings, Status::not_measured, &Reading::status), 7);
}

TEST(reads_go_on_beside_a_monitor_that_came_in_the_run_and_never_decrease) {
  for (const auto& [machine, events] : monitored_sets) {
    for (const bool has_statuses : {false, true}) {
      Monitored rig(machine, events, has_statuses);
      rig.set->start();
      std::vector<double> highest(events);
      for (int step = 0; step < 400; ++step) {
        if (step == 50) rig.let_monitor_come();
        rig.kernel.run(turn / 2);
        const std::span<const Reading> readings = rig.set->read(true);
        for (int event = 0; event < events; ++event)
          ck_assert_double_le(std::exchange(highest[event], readings[event].value), readings[event].value);
      }
      rig.check_values(200 * turn, 0.01);
      for (const Reading& reading : rig.set->read(true)) ck_assert_double_gt(reading.coverage, 1.5 / events);
    }
  }
}

TEST(a_run_that_had_no_turn_before_its_first_read_is_estimated_from_the_rest) {
  Monitored rig("neoverse-n1", 13);
  rig.set->start();
  rig.let_monitor_come();
  rig.kernel.run(50 * turn);
  const std::span<const Reading> readings = rig.set->read(true);
  ck_assert_int_gt(std::ranges::count(readings, Status::not_measured, &Reading::status), 0);
  rig.kernel.run(50 * turn);
  rig.check_values(100 * turn, 0.001);
}

TEST(sums_by_region_go_on_beside_a_monitor_that_came_in_the_run) {
  for (const auto& [machine, events] : monitored_sets) {
    Monitored rig(machine, events);
    rig.set->start();
    rig.let_monitor_come();
    std::vector<double> sums(events);
    for (int call = 0; call < 4000; ++call) {
      rig.kernel.run(turn / 4);
      const std::span<const Reading> readings = rig.set->read(true);
      for (int event = 0; event < events; ++event) sums[event] += readings[event].value;
      rig.set->reset();
    }
    for (const double sum : sums) ck_assert_double_eq_tol(sum / (1000 * turn), 1, 0.06);
  }
}

TEST(the_groups_are_given_up_for_no_more_descriptors_and_hold_no_counter_once_stopped) {
  Monitored rig("neoverse-n1", 13);
  rig.set->start();
  rig.let_monitor_come();
  rig.kernel.run(20 * turn);
  rig.set->read(true);
  ck_assert_int_eq(rig.kernel.open_descriptors(), 13);
  rig.set->stop();
  rig.kernel.run(20 * turn);
  rig.set->start();
  rig.kernel.run(50 * turn);
  rig.check_values(50 * turn, 0.001);
  rig.set.reset();
  ck_assert_int_eq(rig.kernel.open_descriptors(), 0);
  ck_assert_int_eq(rig.kernel.misuses(), 0);
}

TEST(with_no_descriptor_to_spare_the_groups_stay_until_a_later_read) {
  Monitored rig("neoverse-n1", 6);
  rig.set->start();
  rig.kernel.run(20 * turn);
  const int descriptors = rig.kernel.open_descriptors();
  rig.kernel.fail_nth(FakeKernel::Call::open, 3, EMFILE);
  rig.let_monitor_come();
  rig.kernel.run(20 * turn);
  rig.check_values(40 * turn, 0.001);
  ck_assert_int_eq(rig.kernel.open_descriptors(), descriptors);
  rig.kernel.run(20 * turn);
  rig.set->read(true);
  rig.set->reset();
  rig.kernel.run(50 * turn);
  rig.check_values(50 * turn, 0.001);
}

TEST(a_read_does_not_end_a_pause_of_the_programs) {
  Monitored rig("neoverse-n1", 6);
  rig.set->start();
  rig.kernel.run(10 * turn);
  rig.let_monitor_come();
  rig.kernel.run(10 * turn);
  rig.kernel.switch_every_event(false);
  rig.set->read(true);
  rig.kernel.run(100 * turn);
  rig.kernel.switch_every_event(true);
  rig.kernel.run(10 * turn);
  rig.check_values(30 * turn, 0.001);
}

TEST(a_read_that_fails_after_the_change_gives_no_value) {
  Monitored rig("neoverse-n1", 6);
  rig.set->start();
  rig.kernel.run(10 * turn);
  rig.let_monitor_come();
  rig.kernel.run(10 * turn);
  rig.set->read(true);
  rig.kernel.fail_every(FakeKernel::Call::read, EBADF);
  for (const Reading& reading : rig.set->read(true)) ck_assert(reading.reason == Reason::read_failed);
}

TEST(without_a_monitor_no_pattern_of_calls_opens_anything) {
  for (const auto& [machine, events] : monitored_sets) {
    Monitored rig(machine, events);
    rig.kernel.set_call_time(2000);
    const std::uint64_t opens = rig.kernel.calls(FakeKernel::Call::open);
    for (std::uint64_t call = 0; call < 3000; ++call) {
      rig.count_for(*rig.set, call * 7919 % (call % 100 == 0 ? 20 * turn : turn / 16));
      rig.kernel.sleep(call * 104'729 % turn);
    }
    ck_assert_uint_eq(rig.kernel.calls(FakeKernel::Call::open), opens);
  }
}
