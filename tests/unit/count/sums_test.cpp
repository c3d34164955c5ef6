// A multiplexed set's values, added up by region over resets or over starts and stops.
#include <random>

#include "bench/stock_set.hpp"
#include "core/format.hpp"
#include "unit/count/rig.hpp"
// Last, because Check's macros break the standard headers.
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

constexpr std::uint64_t microsecond = 1000;

// On Power10 each of these needs PMC1, so they are three groups.
std::vector<std::string> three_rivals() {
  return {"r100f6", "r100f8", "r100fc"};
}

// What a tool does with a set: it adds each value that was measured to its region's sum.
struct Tool : Rig {
  explicit Tool(const std::vector<std::string>& names = three_rivals(),
                const std::vector<std::string>& metrics = {}, LibraryOptions library_options = {})
      : Rig(builtin_machine("power10"), std::move(library_options)),
        request(library.parse_request(names, metrics)) {
    for (const std::string& name : names) events.push_back(library.catalog().resolve(name));
    begin_afresh();
  }

  void begin_afresh() {
    sums.assign(2, std::vector<double>(request.quantities.size()));
    truths = {};
    CountOptions options;
    options.may_rotate = true;
    options.adds_intervals = true;
    set = std::make_unique<CounterSet>(backend, machine, request, options);
  }

  void run(std::size_t region, double rate, std::uint64_t nanoseconds) {
    for (const Event& event : events) kernel.set_rate(event, rate);
    kernel.run(nanoseconds);
    truths.at(region) += rate * static_cast<double>(nanoseconds);
  }

  std::vector<Reading> collect(std::size_t region) {
    const std::span<const Reading> readings = set->read(true);
    for (std::size_t index = 0; index < readings.size(); ++index) {
      if (readings[index].status != Status::not_measured) sums[region][index] += readings[index].value;
    }
    return {readings.begin(), readings.end()};
  }

  std::vector<Reading> interval(std::size_t region, double rate, std::uint64_t nanoseconds) {
    run(region, rate, nanoseconds);
    std::vector<Reading> readings = collect(region);
    set->reset();
    return readings;
  }

  // Within a tenth either way.
  std::uint64_t about(std::uint64_t nanoseconds) { return nanoseconds * (900 + random() % 201) / 1000; }

  void check_sums(std::size_t region, double tolerance) const {
    for (std::size_t event = 0; event < events.size(); ++event)
      ck_assert_double_eq_tol(sums[region][event] / truths.at(region), 1, tolerance);
  }

  Request request;
  std::vector<Event> events;
  std::unique_ptr<CounterSet> set;
  std::vector<std::vector<double>> sums;
  std::array<double, 2> truths{};
  std::mt19937 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

}  // namespace

TEST(starts_and_stops_shorter_than_a_turn_add_up) {
  // In the second, enabling the groups one by one takes longer than the region.
  for (const std::uint64_t length : {500 * microsecond, 4 * microsecond}) {
    Tool tool;
    tool.set->open();
    tool.kernel.set_call_time(microsecond);
    while (tool.kernel.nanoseconds() < 250 * millisecond) {
      tool.set->start();
      tool.run(0, 1, tool.about(length));
      tool.collect(0);
      tool.set->stop();
    }
    tool.check_sums(0, 0.15);
  }
}

TEST(ticks_between_short_runs_give_the_groups_equal_shares) {
  Tool tool;
  std::vector<double> coverages(tool.events.size());
  for (int call = 0; call < 2000; ++call) {
    tool.set->start();
    tool.run(0, 1, tool.about(50 * microsecond));
    const std::vector<Reading> readings = tool.collect(0);
    for (std::size_t event = 0; event < readings.size(); ++event)
      coverages[event] += readings[event].coverage;
    tool.set->stop();
    tool.kernel.run(tool.about(450 * microsecond));
  }
  for (const double coverage : coverages) ck_assert_double_eq_tol(coverage / 2000, 1.0 / 3, 0.01);
}

TEST(a_short_first_run_is_not_scaled_for_the_time_that_its_start_took) {
  Tool tool;
  tool.set->open();
  tool.kernel.run(turn - 700 * microsecond);
  tool.kernel.set_call_time(20 * microsecond);
  tool.set->start();
  tool.run(0, 1, 700 * microsecond);
  tool.collect(0);
  ck_assert_double_gt(std::ranges::max(tool.sums[0]), 0);
  ck_assert_double_le(std::ranges::max(tool.sums[0]), 1.05 * tool.truths[0]);
}

TEST(a_region_gets_nothing_from_the_turns_of_another) {
  for (const std::uint64_t length : {turn / 8, turn, 2 * turn, 5 * turn, 20 * turn}) {
    Tool tool;
    tool.set->start();
    for (int call = 0; call < 1500; ++call) {
      tool.interval(0, 1, tool.about(length));
      tool.interval(1, 0, tool.about(length + length / 7));
    }
    tool.check_sums(0, 0.05);
    for (const double sum : tool.sums[1]) ck_assert_double_eq(sum, 0);
  }
}

// Either method is far out at some lengths, so only the mean over many can be compared.
TEST(over_a_sweep_of_lengths_sums_are_unbiased_and_nearer_than_those_of_stock_papi) {
  constexpr int lengths = 24;  // from half a turn to eight
  // Two, three and four groups.
  for (const int events : {7, 11, 14}) {
    std::vector<std::string> names;
    names.reserve(events);
    for (int event = 0; event < events; ++event) names.push_back(formatted("r{:x}", 0x4080 + 2 * event));
    Tool tool(names);
    double bias = 0;
    double error = 0;
    double stock_error = 0;
    for (int step = 0; step < lengths; ++step) {
      const auto length = static_cast<std::uint64_t>(turn * std::exp2(4 * (step + 0.5) / lengths - 1));
      FakeKernel stock_kernel(tool.machine);
      StockSet stock(stock_kernel, tool.events);
      std::vector<double> stock_sums(names.size());
      for (const Event& event : tool.events) stock_kernel.set_rate(event, 1);
      tool.begin_afresh();
      tool.set->start();
      stock.start();
      for (std::uint64_t call = 0; call < 500 * millisecond / length; ++call) {
        const std::uint64_t nanoseconds = tool.about(length);
        tool.interval(call % 2, 1, nanoseconds);
        stock_kernel.run(nanoseconds);
        if (call % 2 == 0) std::ranges::transform(stock_sums, stock.read(), stock_sums.begin(), std::plus());
        stock.reset();
      }
      for (std::size_t event = 0; event < names.size(); ++event) {
        bias += tool.sums[0][event] / tool.truths[0] - 1;
        error += std::abs(tool.sums[0][event] / tool.truths[0] - 1);
        stock_error += std::abs(stock_sums[event] / tool.truths[0] - 1);
      }
    }
    ck_assert_double_eq_tol(bias / (lengths * events), 0, 0.01);
    ck_assert_double_lt(error, stock_error);
  }
}

// Left to Linux, the first region would meet one or two of the three groups for ever.
TEST(regions_in_step_with_the_round_come_to_meet_every_group) {
  for (const std::uint64_t rounds : {1, 2}) {
    for (const std::uint64_t first : {turn / 2, turn, 3 * turn / 2}) {
      Tool tool;
      tool.set->start();
      tool.interval(1, 1, turn / 4);
      for (int call = 0; call < 300; ++call) {
        tool.interval(0, 1, first);
        tool.interval(1, 4, rounds * 3 * turn - first);
      }
      for (const std::size_t region : {0U, 1U}) tool.check_sums(region, 0.1);
    }
  }
}

TEST(the_round_is_left_alone_unless_regions_are_in_step_with_it) {
  for (const std::uint64_t pair : {turn / 10, turn, 2 * turn, 5 * turn, 7 * turn}) {
    Tool tool;
    tool.set->start();
    const std::uint64_t switches = tool.kernel.calls(FakeKernel::Call::ioctl);
    for (int call = 0; call < 600; ++call) tool.interval(call % 2, 1, pair / 2);
    ck_assert_uint_eq(tool.kernel.calls(FakeKernel::Call::ioctl), switches);
  }
}

TEST(short_gaps_between_regions_add_up_to_their_own_work) {
  Tool tool;
  tool.set->start();
  for (int call = 0; call < 1000; ++call) {
    tool.interval(0, 2, tool.about(500 * microsecond));
    tool.interval(1, 0.5, tool.about(10 * microsecond));
  }
  for (const std::size_t region : {0U, 1U}) tool.check_sums(region, 0.04);
}

TEST(a_burst_has_the_same_weight_wherever_it_is_in_its_region) {
  for (const std::uint64_t length : {2 * turn, 5 * turn, 8 * turn}) {
    for (const std::uint64_t before : {std::uint64_t{0}, length / 2}) {
      Tool tool;
      tool.set->start();
      for (int call = 0; call < 2000; ++call) {
        tool.run(0, 0, before);
        tool.run(0, 1, 100 * microsecond);
        tool.interval(0, 0, length - before);
        tool.interval(1, 0, tool.random() % (3 * turn));
      }
      tool.check_sums(0, 0.15);
    }
  }
}

// Scaled by the coverage so far, the last group's first turn would count for ten times what it should.
TEST(the_first_rounds_of_a_run_are_not_inflated) {
  Tool tool;
  tool.set->start();
  for (int call = 0; call < 240; ++call) tool.interval(0, 1, turn / 40);
  ck_assert_double_eq_tol(tool.sums[0][0] + tool.sums[0][1] + tool.sums[0][2], 16 * turn, turn / 10.0);
  for (const double sum : tool.sums[0]) ck_assert_double_le(sum, tool.truths[0] * 1.001);
}

TEST(statuses_tell_which_short_intervals_had_a_turn) {
  Tool tool;
  tool.set->start();
  const auto count = [](const std::vector<Reading>& readings, Status status, double coverage, double value) {
    return std::ranges::count_if(readings, [&](const Reading& reading) {
      return reading.status == status && reading.coverage == coverage &&
             std::abs(reading.value - value) <= value / 1000;
    });
  };
  for (int call = 0; call < 2; ++call) {
    const std::vector<Reading> early = tool.interval(0, 1, 10'000);
    ck_assert_int_eq(count(early, Status::exact, 1, 10'000), 1);
    ck_assert_int_eq(count(early, Status::not_measured, 0, 0), 2);
  }
  tool.interval(0, 1, 30 * turn);
  const std::vector<Reading> later = tool.interval(0, 1, 10'000);
  ck_assert_int_eq(count(later, Status::estimated, 1, 30'000), 1);
  ck_assert_int_eq(count(later, Status::estimated, 0, 0), 2);
}

TEST(an_interval_that_is_long_or_is_most_of_the_run_is_scaled_by_its_own_coverage) {
  Tool tool;
  tool.set->start();
  tool.interval(0, 5, microsecond);
  for (const std::uint64_t length : {4 * turn, 13 * turn}) {
    for (const Reading& reading : tool.interval(0, 1, length))
      ck_assert_double_eq_tol(reading.value / static_cast<double>(length), 1, 1e-4);
  }
}

TEST(sums_and_differences_of_operands_add_up_and_a_ratio_is_never_scaled_by_the_long_run) {
  LibraryOptions options;
  options.metric_files = {
      scratch_file("sums.json", R"([{"MetricName": "a", "MetricExpr": "r100f6 + r100f8 / 2"},
      {"MetricName": "b", "MetricExpr": "3 * r100f6 - r100f8"}, {"MetricName": "c", "MetricExpr": "r100f6 / r100f8"}])")};
  Tool tool(three_rivals(), {"a", "b", "c"}, options);
  tool.set->start();
  for (int call = 0; call < 2000; ++call) {
    const Reading ratio = tool.interval(0, 1, tool.about(turn / 4)).back();
    if (ratio.status != Status::not_measured) ck_assert_double_eq_tol(ratio.value, 1, 0.01);
  }
  ck_assert_double_eq_tol(tool.sums[0][3] / tool.truths[0], 1.5, 0.03);
  ck_assert_double_eq_tol(tool.sums[0][4] / tool.truths[0], 2, 0.04);
}

TEST(sums_hold_while_another_user_has_the_counters_for_half_of_the_time) {
  for (const std::vector<std::string>& names : {three_rivals(), {"r100f6"}}) {
    Tool tool(names);
    tool.set->start();
    // The measured coverage takes some hundreds of rounds to settle.
    for (int call = 0; call < 20'000; ++call) {
      if (call % 40 == 20) tool.kernel.hold_every_counter();
      if (call % 40 == 0) tool.kernel.release_all();
      tool.interval(0, 1, turn / 8);
    }
    tool.check_sums(0, 0.04);
  }
}

TEST(a_long_interval_without_counters_is_not_measured_and_a_long_one_with_them_is_exact_again) {
  Tool tool({"r100f6"});
  tool.set->start();
  tool.interval(0, 1, 10 * turn);
  tool.kernel.hold_every_counter();
  ck_assert(tool.interval(0, 1, 30 * turn)[0].status == Status::not_measured);
  ck_assert(tool.interval(0, 1, turn)[0].reason == Reason::counters_taken);
  tool.kernel.release_all();
  tool.interval(0, 1, turn);
  ck_assert(tool.interval(0, 1, 5 * turn)[0].status == Status::exact);
}

TEST(reads_within_a_later_interval_never_decrease) {
  for (const std::vector<std::string>& names : {three_rivals(), {"r100f6"}}) {
    Tool tool(names);
    tool.set->start();
    tool.run(0, 1, 3 * turn);
    tool.kernel.hold_every_counter();
    tool.run(0, 1, 6 * turn);
    tool.kernel.release_all();
    tool.interval(0, 1, turn);
    std::vector<double> highest(names.size());
    for (int step = 0; step < 400; ++step) {
      tool.run(0, 1, turn / 5);
      const std::vector<Reading> readings = tool.collect(0);
      for (std::size_t event = 0; event < names.size(); ++event)
        ck_assert_double_le(std::exchange(highest[event], readings[event].value), readings[event].value);
    }
    for (const double value : highest) ck_assert_double_eq_tol(value / (80 * turn), 1, 0.03);
  }
}
