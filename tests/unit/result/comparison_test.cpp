#include "result/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/format.hpp"
#include "report/findings.hpp"
#include "report/result_report.hpp"
#include "unit/result/results.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// The standard's distributions differ between libraries.
double gaussian(std::mt19937_64& random) {
  double sum = -6;
  for (int term = 0; term < 12; ++term) sum += static_cast<double>(random() >> 11) * 0x1p-53;
  return sum;
}

// Twenty values, each with noise of up to 3%. The first is `factor` times its usual size.
Side noisy_side(std::mt19937_64& random, std::size_t runs, double factor = 1) {
  Side side;
  for (std::size_t run = 0; run < runs; ++run) {
    std::vector<std::tuple<std::string, std::string, double>> rows;
    rows.reserve(20);
    for (int value = 0; value < 20; ++value)
      rows.emplace_back(formatted("value{}", value), "",
                        (value == 0 ? factor : 1) * 1e9 * (1 + 0.01 * (1 + value % 3) * gaussian(random)));
    Result result = result_with(rows);
    result.seconds = 10 * (1 + 0.02 * gaussian(random));
    for (ValueDefinition& definition : result.definitions) definition.better = Better::lower;
    add_report(side, report_of(result));
  }
  return side;
}

Region region_of(const char* name, const char* parent, int thread, double seconds, double own_seconds) {
  const Values values = result_with({{"work", "", seconds}}).values;
  return {.name = name,
          .thread = thread,
          .calls = 1,
          .seconds = seconds,
          .work = {},
          .values = values,
          .parent = parent,
          .own_seconds = own_seconds,
          .own_values = own_seconds == seconds ? Values() : result_with({{"work", "", own_seconds}}).values};
}

Report overview_with(double frontend, double backend, double memory) {
  Result result = result_with({{"frontend_bound", "", frontend},
                               {"backend_bound", "", backend},
                               {"retiring", "", 100 - frontend - backend},
                               {"memory_stall_share", "", memory},
                               {"ipc", "", 1},
                               {"gflops", "", 1},
                               {"vector_share", "", 5}},
                              "%");
  result.definitions[0].sample = "STALL_FRONTEND";
  result.definitions[3].sample = "STALL_BACKEND_MEM";
  result.command = "./solver";
  return report_of(result);
}

}  // namespace

TEST(with_no_true_change_at_most_one_comparison_in_twenty_raises_an_alarm) {
  std::mt19937_64 random(1);
  for (const auto& [before, after] : {std::pair(2, 2), std::pair(3, 8), std::pair(5, 5), std::pair(1, 5)}) {
    int alarms = 0;
    for (int pair = 0; pair < 300; ++pair) {
      Side first = noisy_side(random, before);
      const Comparison comparison = compare(std::move(first), noisy_side(random, after));
      alarms += std::ranges::any_of(
          comparison.changes, [](const Change& change) { return change.judgement != Judgement::noise; });
    }
    printf("# %d and %d runs: %d alarms in 300\n", before, after, alarms);
    ck_assert_int_le(alarms, 15);
  }
}

TEST(a_real_change_for_the_worse_fails_only_above_the_limit) {
  std::mt19937_64 random(2);
  const Side before = noisy_side(random, 5);
  const Comparison slower = compare(before, noisy_side(random, 5, 1.1));
  ASSERT_TEXT_EQ(gate_of(slower, 5).worse.at(0)->definition.name, "value0");
  ck_assert(gate_of(slower, 15).worse.empty());
  const Comparison quicker = compare(before, noisy_side(random, 5, 0.9));
  ck_assert(gate_of(quicker, 0).worse.empty() && !gate_of(quicker, 0).is_undecided());
}

TEST(several_runs_lead_with_their_mean_and_its_interval) {
  const Report report = mean_of_runs(
      {result_with({{"a", "", 10}}), result_with({{"a", "", 12}}), result_with({{"a", "", 14}})});
  ck_assert_double_eq(report.result.values[0].value, 12);
  ck_assert_double_eq_tol(report.result.values[0].error.value_or(0), 4.303 * 2 / std::sqrt(3), 1e-2);
}

TEST(repeats_keep_their_error_bars_and_their_flaws) {
  const auto side_of = [](double number, Reason reason) {
    Result run = result_with({{"a", "", number}});
    run.definitions[0].better = Better::lower;
    static_cast<Reading&>(run.values[0]) = estimated(number, 0.25, reason);
    run.values[0].error = 50;
    Side side;
    add_report(side, mean_of_runs({run, run, run}));
    return side;
  };
  ck_assert(
      compare(side_of(100, Reason::rotated), side_of(110, Reason::rotated), {"a"}).changes.at(0).judgement ==
      Judgement::noise);
  ck_assert(
      compare(side_of(100, Reason::rotated), side_of(155, Reason::rotated), {"a"}).changes.at(0).judgement ==
      Judgement::worse);
  const Comparison partial = compare(side_of(100, Reason::rotated), side_of(1, Reason::incomplete), {"a"});
  ck_assert(gate_of(partial, 5).is_undecided());
}

TEST(an_exclusive_value_of_several_runs_is_their_mean) {
  Result run = result_with({{"work", "", 0}});
  run.values.clear();
  run.regions = {region_of("step", "", 0, 9, 2), region_of("solve", "step", 0, 7, 7)};
  ck_assert_double_eq(mean_of_runs({run, run, run}).result.regions.at(0).own_values.at(0).value, 2);
}

TEST(regions_form_a_ranked_tree_that_explains_a_wider_child) {
  Result result = result_with({{"work", "", 0}});
  result.values.clear();
  result.seconds = 10;
  result.regions = {region_of("output", "step", 0, 1, 1), region_of("step", "", 0, 9, 2),
                    region_of("solve", "step", 0, 6, 6), region_of("solve", "", 1, 2, 2)};
  const Report report = report_of(through_a_file(result));
  const std::string text = report_text(report, {});
  ASSERT_CONTAINS(text,
                  "step      90.0%        9.000        2.000      1        1       9.000   9.000\n"
                  "  solve   60.0%        6.000        6.000      2        2       2.000   4.000\n"
                  "  output  10.0%");
  ASSERT_CONTAINS(text, "solve ran in 2 threads but step around it in 1");
  ASSERT_CONTAINS(report_html(report), "solve is out of balance");
}

TEST(the_overview_names_the_limit_and_the_event_to_sample) {
  ASSERT_CONTAINS(verdict_of(overview_with(5, 70, 55), {}), "Memory limits this program");
  ASSERT_CONTAINS(verdict_of(overview_with(5, 70, 55), {}), "record -g -e STALL_BACKEND_MEM -- ./solver");
  ASSERT_CONTAINS(verdict_of(overview_with(45, 10, 2), {}), "record -g -e STALL_FRONTEND --");
  ASSERT_CONTAINS(verdict_of(overview_with(5, 10, 2), {}), "The core is kept busy");
}

TEST(the_overview_gives_no_verdict_without_its_values) {
  for (const std::size_t lacking : {0, 1, 2, 3, 4}) {
    Report report = overview_with(5, 70, 55);
    report.result.values[lacking] = missing_value(Reason::never_scheduled, {});
    ASSERT_CONTAINS(verdict_of(report, {}), "No verdict: " + report.result.definitions[lacking].name);
  }
}
