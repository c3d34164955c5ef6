#include "analysis/callers.hpp"
#include "collect/choice.hpp"
#include "core/files.hpp"
#include "symbols/symbols.hpp"
#include "unit/dataset/results.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

constexpr const char* sample_path = SOURCE_DIR "/tests/unit/profile/samples/profile-1.json";

// A copy of the sample with the first of each text replaced.
std::string edited_sample(const std::string& name,
                          const std::vector<std::pair<std::string, std::string>>& edits) {
  std::string text = read_file(sample_path);
  for (const auto& [from, to] : edits) text.replace(text.find(from), from.size(), to);
  return scratch_file(name, text);
}

Choice choice_of(const std::string& list) {
  static const Machine machine = builtin_machine("power10");
  return choose_events(Library(machine, {}), {list}, {.frequency = 2000}, "");
}

}  // namespace

TEST(a_profile_of_format_1_is_shown) {
  const Report report = report_of_files({sample_path}, {.annotate = true});
  ASSERT_TEXT_EQ(shown(report),
                 "./solver: rank 0 of 2 on node7, 1.250 s\n\n"
                 "Most of cycles falls in grid::relax(long) (75.0%) and [anonymous] (25.0%). These shares "
                 "are estimated.\n"
                 "Not measured: cache-misses.\n\n"
                 "cycles: 400 samples, 4,000 a second (estimated)\n"
                 "Share  Samples  Module       Function\n"
                 "75.0%      200  solver       grid::relax(long)\n"
                 "25.0%       50                 no line\n"
                 "50.0%      150                 grid.cpp:12  a[i] = b[i] < c;\n"
                 "25.0%      200  [anonymous]  -\n"
                 "25.0%      200                 no line\n\n"
                 "cache-misses: not measured\n\n"
                 "cycles is estimated: a full buffer lost 100 of its samples (20%) and the kernel throttled "
                 "it 2 times.\n"
                 "cache-misses was not measured: it never got a counter.\n");
  ck_assert(report.is_incomplete());
  ASSERT_TEXT_EQ(shown(countwise::report_of(through_files(load_dataset(sample_path)), {.annotate = true})),
                 shown(report));
}

TEST(a_recursive_function_counts_once_for_its_outermost_caller) {
  CallTree tree;
  const auto add = [&](const std::vector<const char*>& stack, std::uint64_t samples) {
    std::size_t node = CallTree::root;
    for (const char* const name : stack) node = tree.child(node, tree.function({"a.out", name}));
    tree.add_hits(node, {samples, static_cast<double>(samples)});
  };
  add({"main", "once", "walk"}, 10);
  add({"main", "often", "walk", "visit", "walk", "leaf"}, 6);
  add({"main", "other", "often", "walk", "walk"}, 7);
  const std::vector<Caller> callers = direct_callers(tree)[tree.function({"a.out", "walk"})];
  ck_assert_uint_eq(callers.size(), 2);
  ASSERT_TEXT_EQ(tree.functions()[callers[0].first].name, "often");
  ck_assert_uint_eq(callers[0].second.samples, 13);
  ck_assert_uint_eq(callers[1].second.samples, 10);
}

TEST(equal_functions_rank_by_name_however_they_were_stored) {
  EventProfile event;
  CallTree& tree = event.calls;
  const std::size_t leaf = tree.function({"a.out", "leaf"});
  for (const char* const name : {"c", "a", "b"})
    tree.add_hits(tree.child(tree.child(CallTree::root, tree.function({"a.out", name})), leaf), {2, 2});
  std::string ranked, called, callers;
  for (const std::size_t function : event.hottest_in_stacks(tree.function_hits()))
    ranked += tree.functions()[function].name;
  for (const CallRow& row : call_rows(tree, 0, 1)) called += row.function->name;
  const std::vector<Caller> of_leaf = direct_callers(tree)[leaf];
  for (const Caller& caller : of_leaf) callers += tree.functions()[caller.first].name;
  ASSERT_TEXT_EQ(ranked + ' ' + called + ' ' + callers, "leafabc abc abc");
}

TEST(ranks_add_up_by_weight_and_keep_their_spread) {
  const std::string other = edited_sample("other.json", {{"\"number\": 0", "\"number\": 1"},
                                                         {"relax", "smooth"},
                                                         {"3000.0", "11000.0"},
                                                         {"2000.0", "10000.0"},
                                                         {"4000", "99"}});
  const Report report = report_of_files({other, sample_path});
  const std::string csv = shown(report, "csv");
  ASSERT_CONTAINS(csv, "cycles,estimated,0.687500,200,/opt/solver,grid::smooth(long),0,100.0,200,1\n");
  ASSERT_CONTAINS(csv, "cycles,estimated,0.125000,400,[anonymous],,200,200.0,200,0\n");
  ASSERT_CONTAINS(csv, "cache-misses,not-measured,,,");
  ASSERT_CONTAINS(shown(report), "cycles: 800 samples, at rates that differ");
  ck_assert_uint_eq(report.profile[0].losses.lost, 200);
  ASSERT_TEXT_EQ(shown(report_of_files({sample_path, other}), "csv"), csv);
}

TEST(an_earlier_jobs_samples_are_left_out) {
  const std::string old = edited_sample("old.json", {{"\"41\"", "\"40\""}, {"1700000000", "1600000000"}});
  const Report report = report_of_files({sample_path, old});
  ck_assert_uint_eq(report.profile[0].total.samples, 400);
  ASSERT_CONTAINS(shown(report), "Left out 1 file of an earlier job");
  ASSERT_CONTAINS(shown(report), "Rank 1: missing");
}

TEST(a_bad_profile_is_refused_by_its_field) {
  const auto refusal = [](const std::string& from, const std::string& to) {
    return error_of([&] { report_of_files({edited_sample("bad.json", {{from, to}})}); }).problem();
  };
  ASSERT_CONTAINS(refusal("\"format\": 1", "\"format\": 3"), "it has format 3");
  ASSERT_CONTAINS(refusal("\"samples\": 200", "\"samples\": -1"), "\"samples\"");
  ASSERT_CONTAINS(refusal("3000.0", "-3.0"), "\"weight\"");
  ASSERT_CONTAINS(refusal("\"line\": 12", "\"line\": \"x\""), "\"line\"");
  ASSERT_CONTAINS(refusal("\"events\"", "\"other\""), "\"events\"");
  ASSERT_CONTAINS(refusal("\"profile\"", "\"ceilings\""), "of the kind \"ceilings\"");
}

TEST(names_stay_text_in_every_form) {
  const Report report = report_of_files({edited_sample("odd.json", {{"grid::relax", "=<script>\\u001b"}})});
  ASSERT_CONTAINS(shown(report, "html"), "\"name\":\"=\\u003cscript>\\\\x1b(long)\"");
  ASSERT_CONTAINS(shown(report, "html"), "b[i] \\u003c c");
  ASSERT_CONTAINS(shown(report), "=<script>\\x1b(long)");
  ASSERT_CONTAINS(shown(report, "csv"), ",'=<script>");
}

TEST(symbols_are_spelt_as_in_their_source) {
  ASSERT_TEXT_EQ(source_name("_ZN4grid5relaxEl", false), "grid::relax(long)");
  ASSERT_TEXT_EQ(source_name("_Zbroken", false), "_Zbroken");
  ASSERT_TEXT_EQ(source_name("memcpy@@GLIBC_2.14", false), "memcpy");
  for (const char* const symbol :
       {"__grid_MOD_relax", "__grid_NMOD_relax", "_QMgridPrelax", "grid_mp_relax_"})
    ASSERT_TEXT_EQ(source_name(symbol, true), "grid::relax");
  ASSERT_TEXT_EQ(source_name("dgemm_", true), "dgemm");
  ASSERT_TEXT_EQ(source_name("dgemm_", false), "dgemm_");
}

// The symbols are rustc 1.95's, and the names are as c++filt gives them, less the hash.
TEST(rust_names_are_demangled) {
  ASSERT_TEXT_EQ(
      source_name("_ZN47_$LT$r..Solver$LT$_$GT$$u20$as$u20$r..Relax$GT$5relax17h21e3903243b77b25E.llvm.12",
                  false),
      "<r::Solver<_> as r::Relax>::relax");
  const std::string symbol = "_RNvXCs6GmmlP4bgsG_1rINtB2_6SolverKj3_ENtB2_5Relax5relaxB2_";
  ASSERT_TEXT_EQ(source_name(symbol, false), "<r::Solver<3> as r::Relax>::relax");
  for (std::size_t length = 0; length < symbol.rfind('x'); ++length)
    ASSERT_TEXT_EQ(source_name(symbol.substr(0, length), false), symbol.substr(0, length));
  ASSERT_TEXT_EQ(source_name("_RNvB_1a", false), "_RNvB_1a");
}

TEST(a_period_is_the_decimal_qualifier) {
  const Choice choice =
      choice_of("PM_CYC:5000:u, {instructions : 70,cpu-clock}:k,mem:4096:w,mem:4096:r:3,page-faults");
  std::string seen;
  for (const Sampling& event : choice.sampled)
    seen += event.name + '=' + std::to_string(event.rate.period) + '/' +
            std::to_string(event.rate.frequency) + ' ';
  ASSERT_TEXT_EQ(seen,
                 "PM_CYC:u=5000/0 instructions=70/0 cpu-clock=500000/0 mem:4096:w=1/0 mem:4096:r=3/0 "
                 "page-faults=0/2000 ");
  ck_assert_int_eq(choice.request.quantities[1].operands[0].best().modes, kernel_mode);
  ck_assert_uint_eq(choice_of("cycles:period=9").sampled[0].rate.period, 9);
  ck_assert_uint_eq(choice_of("cycles,CYCLES").sampled.size(), 1);
  ASSERT_CONTAINS(error_of([] { choice_of("PAPI_L1_DCM:1000"); }).remedy(), "PM_ST_MISS_L1");
}
