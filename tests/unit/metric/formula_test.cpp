#include <cstdlib>

#include "unit/metric/metric_helpers.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

Quantity compiled(const std::string& formula, std::string_view machine = "skylake") {
  return Bench(machine, with_metrics({{"m", formula}})).library.resolve("m");
}

// The events are worth 6, 3 and 0, in the order in which they are first needed.
double value_of(const std::string& formula, std::string_view machine = "skylake") {
  const double counts[] = {6, 3, 0};
  return compiled(formula, machine).formula.evaluate(counts);
}

Error refusal_of(const std::string& formula) {
  return error_of([&] { compiled(formula); });
}

std::string repeated(const std::string& text, int times) {
  std::string whole;
  while (times-- > 0) whole += text;
  return whole;
}

}  // namespace

TEST(operators_bind_as_in_perf) {
  const std::pair<const char*, double> cases[] = {{"1 + 2 * 3", 7},
                                                  {"(1 + 2) * 3", 9},
                                                  {"8 - 3 - 2", 3},
                                                  {"8 / 4 / 2", 1},
                                                  {"7.9 % 4", 3},
                                                  {"-r1 * -2", 12},
                                                  {"1 - -1", 2},
                                                  {"r1-r2", 3},
                                                  {"1 + 1 > 1", 1},
                                                  {"r1 < r2", 0},
                                                  {"2 & 4", 1},
                                                  {"2 ^ 4", 0},
                                                  {"1 | 1 ^ 1", 1},
                                                  {"1 ^ 1 & 0", 1},
                                                  {"0 | r1", 1},
                                                  {"2.5e-1 + .5 + 1e1", 10.75},
                                                  {"min(r1, r2)", 3},
                                                  {"MAX(r1, r2)", 6},
                                                  {"d_ratio(r1, r2)", 2},
                                                  {"source_count(r1) * r1", 6},
                                                  {"aggr_nr(r1) * r1", 6},
                                                  {"1 if 0 else 2 if 0 else 3", 3},
                                                  {"10 if r1 > r2 else 20", 10},
                                                  {"1 + 1 if 0 else 2 + 2", 4},
                                                  {"duration_time * 1e9", 6}};
  for (const auto& [formula, expected] : cases) {
    ck_assert_msg(std::abs(value_of(formula) - expected) < 1e-9, "%s gives %g", formula, value_of(formula));
  }
}

TEST(a_division_by_zero_has_no_value) {
  for (const char* formula : {"(r1 + r2) / r3", "d_ratio(r1 + r2, r3)", "(r1 + r2) % r3", "r1 % 0.5",
                              "max((r1 + r2) / r3, 0)", "min(0, (r1 + r2) / r3)", "0 * ((r1 + r2) / r3)",
                              "1 if (r1 + r2) / r3 > 1 else 2", "r1 * 1e308", "r1 + NaN"}) {
    ck_assert_msg(std::isnan(value_of(formula)), "%s has a value", formula);
  }
  ASSERT_NEAR(value_of("r1 / r3 if r1 + r2 < r3 else 5"), 5);
}

TEST(an_operand_with_no_value_gives_none) {
  const double counts[] = {NAN, 1};
  for (const char* formula : {"r1", "max(r1, r2)", "r1 < r2", "0 * r1 + r2"}) {
    ck_assert(std::isnan(compiled(formula).formula.evaluate(counts)));
  }
  ck_assert(std::isnan(compiled("r1 + r2").formula.evaluate({})));
}

TEST(settled_conditions_prune_events) {
  for (const char* formula : {"r1 if #SMT_on else absent", "absent if #core_wide else r1",
                              "absent if has_event(absent) & absent > 0 else r1", "r1 if r2 > 0 | 1 else r3",
                              "r1 if r2 > r3 else r1", "r1 if has_event(cycles) else r2"}) {
    const Quantity quantity = compiled(formula);
    ck_assert_msg(quantity.formula.is_identity() && quantity.operands.size() == 1, "%s", formula);
    ck_assert_uint_eq(quantity.operands[0].best().config, 1);
  }
  ck_assert_uint_eq(compiled("r1 if r2 else r3").operands.size(), 3);
}

TEST(a_formula_pruned_to_a_constant_is_not_a_measured_zero) {
  ck_assert(refusal_of("absent / cycles if has_event(absent) else 0").cause() == Cause::unsupported);
}

TEST(literals_describe_the_machine_or_make_the_metric_unavailable) {
  ASSERT_NEAR(value_of("#num_cpus * 100 + #num_cores * 10 + #num_packages + #has_pmem"), 1681);
  ASSERT_NEAR(value_of("#core_wide + 2 * #smt_on", "neoverse-n1"), 1);
  for (const char* formula : {"r1 / #system_tsc_freq", "r1 / #slots", "r1 / #other"}) {
    ck_assert(refusal_of(formula).cause() == Cause::unsupported);
    ASSERT_CONTAINS(refusal_of(formula).what(), "COUNTWISE_LITERALS");
  }
  setenv("COUNTWISE_LITERALS", " #System_TSC_freq = 2e9, core_wide=1,", 1);
  LibraryOptions options = with_metrics({{"m", "r1 / #SYSTEM_TSC_FREQ if #core_wide else r2"}});
  options.literals = LibraryOptions::from_environment().literals;
  ASSERT_NEAR(Bench("skylake", options).value("m", {{"r1", 4e9}}), 2);
  setenv("COUNTWISE_LITERALS", "core_wide", 1);
  ck_assert(error_of(LibraryOptions::from_environment).cause() == Cause::bad_request);
  unsetenv("COUNTWISE_LITERALS");
}

TEST(cpu_ids_match_from_a_revision_on) {
  ASSERT_NEAR(value_of("strcmp_cpuid_str(0x410fd0c0)", "neoverse-n1"), 1);
  ASSERT_NEAR(value_of("strcmp_cpuid_str(0x410fd0c1) + strcmp_cpuid_str(0x410fd050)", "neoverse-n1"), 0);
  ASSERT_NEAR(value_of("strcmp_cpuid_str(GenuineIntel\\-6\\-5E)"), 1);
}

TEST(terms_and_modifiers_reach_the_catalog) {
  const Bench bench(
      "skylake",
      with_metrics({{"m", R"(cpu@event\=0xd3\,umask\=1@k - cpu@event=2,edge@ + branch\-misses:u)"}}));
  ASSERT_NEAR(
      bench.value("m", {{"cpu/event=0xd3,umask=1/k", 9}, {"cpu/event=2,edge/", 2}, {"branch-misses:u", 1}}),
      8);
  const Quantity kernel = bench.library.resolve("m:k");
  ck_assert_uint_eq(kernel.operands[1].best().modes, kernel_mode);
  ck_assert_uint_eq(kernel.operands[2].best().modes, user_mode);
}

TEST(an_event_may_stand_in_place_of_the_pmu) {
  const Bench bench("skylake", with_metrics({{"m", R"(branch\-misses@cmask\=2@u)"}}));
  ASSERT_NEAR(bench.value("m", {{"cpu/branch-misses,cmask=2/u", 7}}), 7);
}

TEST(counts_are_told_from_ratios) {
  const auto shape = [](const char* formula) {
    const Quantity quantity = compiled(formula);
    return int{quantity.is_count} + int{quantity.is_monotonic};
  };
  for (const char* sum : {"r1", "r1 + 2 * r2", "(r1 + r2) * (8 / 2)", "r1 - -r2"})
    ck_assert_int_eq(shape(sum), 2);
  for (const char* difference : {"r1 - r2", "-r1", "2 * (r1 - r2) + r3"})
    ck_assert_int_eq(shape(difference), 1);
  for (const char* other : {"r1 / r2", "r1 * r2", "r1 * 0.5", "r1 + 1", "duration_time"})
    ck_assert_int_eq(shape(other), 0);
}

TEST(references_are_unscaled_and_files_may_be_untidy) {
  LibraryOptions options;
  options.metric_files = {scratch_file(
      "untidy.json",
      "\xef\xbb\xbf[\r\n"
      R"({"MetricName": " share ", "MetricExpr": " r1 /\r\n r2", "ScaleUnit": "100%", "MetricGroup": "a; Mine;"},)"
      R"({"MetricName": "twice", "MetricExpr": "2 * SHARE", "ScaleUnit": "1e3per_1k", "MetricGroup": "share_group"},)"
      R"({"MetricName": "cycles", "MetricExpr": "cycles"}, {"MetricName": "broken", "MetricExpr": "(("}])"
      "\r\n")};
  const Bench bench("skylake", options);
  ASSERT_NEAR(bench.value("share", {{"r1", 1}, {"r2", 4}}), 25);
  ASSERT_NEAR(bench.value("twice", {{"r1", 1}, {"r2", 4}}), 500);
  ASSERT_TEXT_EQ(bench.library.resolve("twice").unit, "per_1k");
  ASSERT_TEXT_EQ(bench.library.resolve("twice").parent, "share");
  ASSERT_TEXT_EQ(names_of(bench.metrics("MINE,cycles")), "share cycles");
}

TEST(mistakes_are_reported_with_file_metric_and_position) {
  const std::pair<const char*, const char*> cases[] = {
      {"r1 + * r2", "6: expected a number"},      {"(r1", "4: expected \")\""},
      {"r1 r2", "4: expected an operator"},       {"r1 if r2", "9: expected \"else\""},
      {"sqrt(r1)", "1: there is no function"},    {"", "1: expected a number"},
      {"cpu@event", "10: expected the \"@\""},    {"r1\\", "4: expected a character"},
      {"1 + m", "5: the references form a cycle"}};
  for (const auto& [formula, message] : cases) {
    const Error error = refusal_of(formula);
    ck_assert(error.cause() == Cause::bad_request);
    ASSERT_CONTAINS(error.what(), std::string("mine.json, metric m, position ") + message);
  }
  const Bench bench("power10",
                    with_metrics({{"a", "b"}, {"b", "1 + c"}, {"c", "2 * A"}, {"d", "1 / PM_CYCC"}}));
  ASSERT_CONTAINS(bench.refusal("a").what(),
                  "metric c, position 5: the references form a cycle: a -> b -> c -> a.");
  ASSERT_CONTAINS(bench.refusal("d").what(), "mine.json, metric d, position 5: it needs PM_CYCC");
  ASSERT_CONTAINS(bench.refusal("d").what(), "Did you mean PM_CYC?");
}

TEST(doubling_references_do_not_blow_up) {
  std::map<std::string, std::string> formulas{{"m0", "r1"}};
  for (int i = 1; i <= 100; ++i) formulas[formatted("m{}", i)] = formatted("m{0} + m{0}", i - 1);
  ck_assert(Bench("skylake", with_metrics(formulas)).value("m100", {{"r1", 1}}) == 0x1p100);
}

TEST(limits_are_refused_clearly) {
  ASSERT_NEAR(value_of("r1" + repeated("+r1", 9999)), 60000);
  ASSERT_CONTAINS(refusal_of(repeated("(", 5000) + "1").what(), "nested more than 100 deep");
  ASSERT_CONTAINS(refusal_of(repeated("-", 5000) + "1").what(), "nested more than 100 deep");
  ASSERT_CONTAINS(refusal_of(repeated("1+", 40000) + "1").what(), "longer than 65536 bytes");
  ASSERT_CONTAINS(refusal_of("r1" + repeated("+1", 30000)).what(), "more than 20000 terms");

  std::map<std::string, std::string> chain{{"m0", "r1"}};
  for (int i = 1; i <= 600; ++i) chain[formatted("m{}", i)] = formatted("m{}", i - 1);
  ASSERT_CONTAINS(Bench("skylake", with_metrics(chain)).refusal("m600").what(), "nested more than 500 deep");

  std::string sum = "r1", product = "r1";
  for (int i = 2; i < 300; ++i) {
    sum += formatted("+r{}", i);
    product += formatted("*r{}", i);
  }
  ASSERT_CONTAINS(refusal_of(formatted("({}) / ({})", sum, product)).what(),
                  "more than 256 intermediate values");
}
