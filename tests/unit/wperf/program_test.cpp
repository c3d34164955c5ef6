// What wperf.exe prints. Running it is tested under Wine, in tests/scripts/windows_program.sh.
#include "backend/wperf/program_backend.hpp"
#include "unit/harness.hpp"

using namespace countwise;

TEST(a_share_comes_from_the_turns_or_else_from_the_scaled_value) {
  const wperf::PrintedRun run = wperf::run_in(R"({"Time_elapsed": 1.5, "core": {"cores": [{"core_number": 3,
      "Performance_counter": [{"counter_value": 9, "event_idx": "fixed"},
        {"counter_value": 0, "event_idx": "0x1b", "multiplexed": "1/4", "scaled_value": 0},
        {"counter_value": 10, "event_idx": "0x08", "scaled_value": 20},
        {"counter_value": 0, "event_idx": "0x03", "scaled_value": 0}]}]}})");
  const std::vector<wperf::PrintedCount>& counts = run.cores.at(3);
  ck_assert(!counts[0].event && counts[1].event == 0x1b);
  ck_assert(counts[1].share == 0.25 && counts[2].share == 0.5 && !counts[3].share);
}

TEST(json_of_another_shape_is_named) {
  ASSERT_CONTAINS(test::error_of([] { wperf::run_in(R"({"timeline": []})"); }).what(), "Time_elapsed");
  ASSERT_CONTAINS(test::error_of([] { wperf::run_in(""); }).what(), "unknown shape");
  ASSERT_CONTAINS(test::error_of([] { wperf::counters_in(R"({"Test_Results": []})"); }).what(),
                  "lacks the number");
}

TEST(each_kind_of_core_gets_a_pmu) {
  const auto midrs = wperf::midrs_in(
      "core vendor product variant revision MIDR_EL1\r\n 0 Arm n1 3 1 0x00000000413fd0c1\r\n"
      " 1 Arm v1 1 1 0x00000000411fd401\r\n 2 Arm n1 4 1 0x00000000414fd0c1\r\n");
  const Machine machine = wperf::with_kinds_of_core(builtin_machine("neoverse-n1"), {0, 1, 64}, midrs);
  ck_assert_uint_eq(machine.core_pmus.size(), 2);
  ck_assert((machine.core_pmus[0].cpus == std::vector{0, 64}));
  ASSERT_TEXT_EQ(machine.core_pmus[1].model, "neoverse-v1");
}
