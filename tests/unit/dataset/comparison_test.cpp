#include "analysis/gate.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "core/format.hpp"
#include "unit/dataset/studies.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// Twenty values, each with noise of up to 3%. The first is `factor` times its usual size.
Study noisy_side(std::mt19937_64& random, std::size_t runs, double factor = 1) {
  Study side;
  for (std::size_t run = 0; run < runs; ++run) {
    std::vector<std::tuple<std::string, std::string, double>> rows;
    rows.reserve(20);
    for (int value = 0; value < 20; ++value)
      rows.emplace_back(formatted("value{}", value), "",
                        (value == 0 ? factor : 1) * 1e9 * (1 + 0.01 * (1 + value % 3) * gaussian(random)));
    Counted result = counted_with(rows);
    result.process.seconds = 10 * (1 + 0.02 * gaussian(random));
    for (ValueDefinition& definition : result.definitions) definition.better = Better::lower;
    side.runs.push_back(report_of(result));
  }
  return side;
}

Counted overview_with(double frontend, double backend, double memory) {
  Counted result = counted_with({{"frontend_bound", "", frontend},
                                 {"backend_bound", "", backend},
                                 {"retiring", "", 100 - frontend - backend},
                                 {"memory_stall_share", "", memory},
                                 {"ipc", "", 1},
                                 {"gflops", "", 1},
                                 {"vector_share", "", 5}},
                                "%");
  result.definitions[0].sample = "STALL_FRONTEND";
  result.definitions[3].sample = "STALL_BACKEND_MEM";
  result.process.command = "./solver";
  result.process.seconds = 10;
  return result;
}

}  // namespace

TEST(with_no_true_change_at_most_one_comparison_in_twenty_raises_an_alarm) {
  std::mt19937_64 random(1);
  for (const auto& [before, after] : {std::pair(2, 2), std::pair(3, 8), std::pair(5, 5), std::pair(1, 5)}) {
    int alarms = 0;
    for (int pair = 0; pair < 300; ++pair) {
      Study first = noisy_side(random, before);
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
  const Study before = noisy_side(random, 5);
  const Comparison slower = compare(before, noisy_side(random, 5, 1.1));
  const Gate failed = gate_of(slower, 5);
  ASSERT_TEXT_EQ(failed.values_that(GateOutcome::failed).at(0)->change->definition.name, "value0");
  ck_assert(gate_of(slower, 15).outcome == GateOutcome::passed);
  const Comparison quicker = compare(before, noisy_side(random, 5, 0.9));
  ck_assert(gate_of(quicker, 0).outcome == GateOutcome::undecided &&
            gate_of(quicker, 10).outcome == GateOutcome::passed);
}

TEST(several_runs_lead_with_their_mean_and_its_interval) {
  const auto run = [](double number) { return dataset_of(counted_with({{"a", "", number}})); };
  const Report report = countwise::report_of(merged({run(10), run(12), run(14)}));
  ck_assert_double_eq(report.values[0].value.value, 12);
  ck_assert_double_eq_tol(report.values[0].value.error.value_or(0), 4.303 * 2 / std::sqrt(3), 1e-2);
}

TEST(repeats_keep_their_error_bars_and_their_flaws) {
  const auto side_of = [](double number, Reason reason) {
    Counted run = counted_with({{"a", "", number}});
    run.definitions[0].better = Better::lower;
    static_cast<Reading&>(run.values[0]) = estimated(number, 0.25, reason);
    run.values[0].error = 50;
    Study side;
    for (Dataset& each : runs_of(merged({dataset_of(run), dataset_of(run), dataset_of(run)})))
      side.runs.push_back(countwise::report_of(std::move(each)));
    return side;
  };
  ck_assert(compare(side_of(100, Reason::rotated), side_of(110, Reason::rotated), {{"a"}})
                .changes.at(0)
                .judgement == Judgement::noise);
  ck_assert(compare(side_of(100, Reason::rotated), side_of(155, Reason::rotated), {{"a"}})
                .changes.at(0)
                .judgement == Judgement::worse);
  const Comparison partial = compare(side_of(100, Reason::rotated), side_of(1, Reason::incomplete), {{"a"}});
  ck_assert(gate_of(partial, 5).outcome == GateOutcome::undecided);
}

TEST(the_overview_names_the_limit_and_the_event_to_sample) {
  const Report memory = report_of(overview_with(5, 70, 55));
  ASSERT_CONTAINS(finding_in(memory, "memory-bound"), "Memory limits this program");
  ASSERT_TEXT_EQ(memory.findings.at(0).next, "countwise record -g -e STALL_BACKEND_MEM -- ./solver");
  ck_assert_double_eq_tol(memory.findings[0].seconds.value_or(0), 5.5, 1e-9);
  for (const char* const form : {"txt", "html", "json"})
    ASSERT_CONTAINS(shown(memory, form), "caches in 55% of its cycles");
  ASSERT_CONTAINS(finding_in(report_of(overview_with(45, 10, 2)), "bottleneck"),
                  "record -g -e STALL_FRONTEND --");
  ASSERT_CONTAINS(finding_in(report_of(overview_with(5, 10, 2)), "instruction-bound"),
                  "The core is kept busy");
}

TEST(the_overview_gives_no_verdict_without_its_values) {
  for (const std::size_t lacking : {0, 1, 2, 3, 4}) {
    Counted run = overview_with(5, 70, 55);
    run.values[lacking] = missing_value(Reason::never_scheduled, {});
    ASSERT_CONTAINS(finding_in(report_of(run), "no-verdict"), "No verdict: " + run.definitions[lacking].name);
  }
}
