#include <algorithm>
#include <set>

#include "analysis/tree.hpp"
#include "collect/aggregate.hpp"
#include "collect/passes.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "count/target_count.hpp"
#include "fakes/trace.hpp"
#include "unit/count/rig.hpp"
#include "unit/dataset/results.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

constexpr const char* sample = SOURCE_DIR "/tests/unit/dataset/samples/counts-1.json";
constexpr TargetCount::Span whole_run = TargetCount::Span::whole_run;

Subrequest all_of(const Request& request) {
  return subrequest_where(request, [](std::size_t, std::size_t) { return true; });
}

TargetCount run_part(Rig& rig, const Subrequest& part, std::uint64_t nanoseconds) {
  TargetCount target_count(rig.session(), part, {});
  target_count.start();
  rig.kernel.run(nanoseconds);
  target_count.lap();
  target_count.finish();
  return target_count;
}

Counted result_of(const Request& request, const TargetCount& target_count) {
  Counted result;
  result.definitions = definitions_of(request);
  for (const ValueDefinition& definition : result.definitions) {
    result.values.push_back(target_count.value(result.values.size(), definition, whole_run));
  }
  return result;
}

std::string bottleneck_of(const Counted& result) {
  std::string names;
  for (const Node& node : tree_of(report_of(result).values)) {
    if (node.is_bottleneck) names += result.definitions[node.index].name;
  }
  return names;
}

struct Tries {
  int held = 0;
  int all = 0;
};

void try_error_bars(const Trace& trace, const Machine& machine, std::size_t shift, Tries& tries) {
  FakeKernel kernel(machine);
  const std::vector<Event> events = events_for(trace, machine, shift);
  const Request request = with_anchors({}, events);
  const std::vector<ValueDefinition> definitions = definitions_of(request);
  const Session session(machine, backend_over(kernel), {.anchors = {events.front(), events.back()}});
  Aggregate aggregate(definitions);
  aggregate.add({session, all_of(request), {}});
  aggregate.target_counts()[0].start();
  int laps = 1;
  replay(kernel, trace, events, aggregate.lap_nanoseconds(), [&] {
    aggregate.lap();
    ++laps;
  });
  aggregate.lap();
  // So short a run has no error bars.
  if (laps < 3) return;
  const Values values = aggregate.values(whole_run);
  for (std::size_t event = 0; event < events.size(); ++event) {
    if (values[event].status != Status::estimated) continue;
    double truth = 0;
    for (const Trace::Interval& interval : trace.intervals) truth += interval.counts[event];
    ++tries.all;
    tries.held += std::abs(values[event].value - truth) <= values[event].error.value_or(-1) ? 1 : 0;
  }
}

}  // namespace

TEST(a_result_of_the_first_release_is_still_read) {
  const Report report = countwise::report_of(through_files(load_dataset(sample)));
  const NamedValues& values = report.values;
  ck_assert_int_eq(report.job.facts.rank.value_or(Rank()).number, 3);
  ck_assert_int_eq(values[0].value.count, 9007199254740993);
  ck_assert_double_eq(values[1].value.error.value_or(0), 0.25);
  ck_assert_double_eq(values[1].definition->formula.evaluate(std::vector{6.0, 4.0}), 1.5);
  ck_assert(values[2].value.is_elsewhere() && values[2].definition->shared[1]);
  ASSERT_CONTAINS(shown(report), "region solve: 1 thread, 20 calls");

  std::string text = read_file(sample);
  text.replace(text.find("it took turns"), 13, "partial, without 1 of its 2 parts");
  ck_assert(countwise::report_of(read_text(text)).values[1].value.reason == Reason::incomplete);
}

TEST(a_broken_result_is_refused_with_its_cause) {
  const auto problem_with = [](const std::string& right, const std::string& wrong) {
    std::string text = read_file(sample);
    text.replace(text.find(right), right.size(), wrong);
    return error_of([&] { load_dataset(scratch_file("broken.json", text)); }).problem();
  };
  ASSERT_CONTAINS(problem_with("\"format\": 1", "\"format\": 3"), "format 3");
  ASSERT_CONTAINS(problem_with("\"exact\"", "\"fine\""), "\"status\"");
  ASSERT_CONTAINS(problem_with("9007199254740993", "null"), "\"value\"");
  ASSERT_CONTAINS(problem_with("\"number\": 3", "\"number\": 4"), "\"number\"");
  ASSERT_CONTAINS(problem_with("div r0 r1", "div r0 r9"), "formula");
  ASSERT_CONTAINS(problem_with("[4000.0, 2000.0]", "[4000.0]"), "\"operands\"");
  ASSERT_CONTAINS(problem_with("\"regions\": [", "\"regions\": "), "not a whole JSON object");
  ASSERT_CONTAINS(problem_with("[\"A note.\"]", std::string(100'000, '[')), "nested");
}

TEST(a_ratio_of_threads_is_the_ratio_of_their_sums) {
  Dataset dataset = load_dataset(sample);
  dataset.processes.front().spread = false;
  Row other = dataset.rows.back();
  other.location = dataset.locations.id_of({.kind = Location::Kind::thread, .number = 2});
  Value ratio = other.cells[1].value();
  ratio.operands = {100.0, 300.0};
  other.cells[1].details = std::make_shared<Value>(ratio);
  dataset.rows.push_back(other);
  const Report report = countwise::report_of(dataset);
  const NamedValues& sum = report.regions.regions.at(0).values;
  ck_assert_int_eq(sum[0].value.count, 200);
  ck_assert_double_eq(sum[1].value.value, 1);
  ck_assert(sum[2].value.status == Status::not_measured);
}

TEST(a_merge_names_outlying_missing_failed_and_cut_off_ranks) {
  std::vector<Dataset> ranks;
  for (const int number : {5, 0, 1, 2, 4}) {
    Counted rank = counted_with({{"x", "", number == 4 ? 600 : 100}});
    rank.process.rank = Rank{number, 6, 0, "job", "", {}};
    if (number == 1) rank.process.cut_off = "it crashed";
    if (number == 2) rank.process.exit_status = 7;
    ranks.push_back(dataset_of(rank));
  }
  const Report report = countwise::report_of(merged(ranks));
  const Range& range = *report.values[0].range;
  ck_assert(range.minimum == 100 && range.mean == 200 && range.maximum == 600 &&
            range.outliers == std::vector{4});
  ck_assert(report.values[0].value.status == Status::estimated && report.is_incomplete());
  for (const char* const form : {"txt", "html", "json"}) {
    ASSERT_CONTAINS(shown(report, form), "Rank 3: missing");
    ASSERT_CONTAINS(shown(report, form), "Rank 1: cut off: it crashed.");
    ASSERT_CONTAINS(shown(report, form), "Rank 2: The command ended with the error status 7.");
  }
}

TEST(without_a_job_name_the_times_give_a_stale_file_away) {
  std::vector<Dataset> ranks;
  for (const int number : {0, 1}) {
    Counted rank = counted_with({{"x", "", 1}});
    rank.process.rank = Rank{number, 2, 0, "", "", {}};
    rank.process.started = 1000.0 * number;
    ranks.push_back(dataset_of(rank));
  }
  ASSERT_CONTAINS(countwise::report_of(merged(ranks)).notes.at(0),
                  "Rank 0: ended before the last rank began");
}

TEST(the_bottleneck_is_the_largest_loss) {
  ASSERT_TEXT_EQ(bottleneck_of(counted_with({{"cache", "stall", 2},
                                             {"cpi", "", 9},
                                             {"cpi_completing", "cpi", 5},
                                             {"stall", "cpi", 3},
                                             {"issue", "cpi", 1},
                                             {"tlb", "stall", 1}})),
                 "cache");
  ASSERT_TEXT_EQ(bottleneck_of(counted_with(
                     {{"retiring", "", 50}, {"backend_bound", "", 30}, {"frontend_bound", "", 20}}, "%")),
                 "backend_bound");
  const Counted cycle = counted_with({{"a", "b", 1}, {"b", "a", 1}});
  ck_assert_uint_eq(tree_of(report_of(cycle).values).size(), 2);
  Counted gap = counted_with({{"cpi", "", 9}, {"small", "cpi", 1}, {"unknown", "cpi", 0}});
  gap.values[2] = missing_value(Reason::unavailable, "no counter");
  ASSERT_TEXT_EQ(bottleneck_of(gap), "");
}

TEST(top_down_has_bars_and_a_bottleneck) {
  Rig rig(builtin_machine("skylake"));
  const Request request = rig.library.parse_request({}, {"TopdownL1"});
  const Counted result = result_of(request, run_part(rig, all_of(request), 80 * millisecond));
  ASSERT_TEXT_EQ(bottleneck_of(result), "backend_bound");
  ASSERT_CONTAINS(shown(report_of(result)), "# <- bottleneck");
}

TEST(names_stay_text_in_every_form) {
  const Report report = report_of(counted_with({{"=<b>\x1b[2J\"", "", 1}}));
  ASSERT_CONTAINS(shown(report), "=<b>\\x1b[2J");
  ASSERT_CONTAINS(shown(report, "csv"), "\"'=<b>\\x1b[2J\"\"\",1,");
  ASSERT_CONTAINS(shown(report, "html"), "=\\u003cb>\\\\x1b[2J\\\"");
}

TEST(every_turn_gets_a_worker_in_each_package) {
  for (const std::size_t turns : {2, 3, 8, 15, 16}) {
    for (const std::size_t per_node : {8, 64}) {
      std::set<std::pair<std::size_t, std::size_t>> filling;
      std::set<std::pair<std::size_t, std::size_t>> alternating;
      for (std::size_t rank = 0; rank < 64; ++rank) {
        const std::size_t turn = turns_of({rank, 64, per_node, 2}, turns).at(0);
        filling.emplace(turn, rank % per_node * 2 / per_node);
        alternating.emplace(turn, rank % 2);
      }
      ck_assert_uint_eq(filling.size(), 2 * turns);
      ck_assert_uint_eq(alternating.size(), 2 * turns);
    }
  }
  ck_assert((turns_of({1, 3, 0, 2}, 8) == std::vector<std::size_t>{1, 4, 7}));
}

TEST(spread_ranks_and_passes_measure_the_cpi_stack_with_no_rotation) {
  Rig rig(builtin_machine("power10"));
  const Request request = rig.library.parse_request({"PAPI_FP_OPS"}, {"cpi_stack"});
  for (const Quantity& quantity : request.quantities) {
    for (const Event& event : quantity.operands) rig.kernel.alias(event);
  }
  rig.set_rate("PM_MMA_ISSUED", 0);
  const Session& session = rig.session();
  Passes passes(session, request, {});
  for (std::size_t pass = 0; pass < passes.count(); ++pass)
    passes.record(run_part(rig, passes.next_subrequest(), millisecond));
  ASSERT_TEXT_EQ(passes.warning(), "");
  const Values truths = passes.values();

  std::vector<Dataset> parts;
  const std::size_t ranks = passes.count() + 1;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::uint64_t time = (rank == 0 ? 2 : 1) * millisecond;
    Counted result = result_of(
        request,
        run_part(rig, spread_subrequest(request, session.anchors(), rig.machine, {rank, ranks}), time));
    for (const Value& value : result.values) ck_assert(value.status == Status::exact || value.is_elsewhere());
    result.process.spread = true;
    result.process.rank = Rank{static_cast<int>(rank), static_cast<int>(ranks), 0, "job", "", {}};
    result.work = {.instructions = 2.0 * static_cast<double>(time),
                   .cycles = 3.0 * static_cast<double>(time)};
    parts.push_back(through_files(dataset_of(result)));
  }
  const Report job = countwise::report_of(merged(parts));
  for (std::size_t index = 0; index < truths.size(); ++index) {
    ck_assert(truths[index].status == Status::exact);
    const double scale = job.values[index].definition->is_count ? static_cast<double>(ranks + 1) : 1;
    ck_assert_double_eq_tol(job.values[index].value.value / scale, truths[index].value,
                            1e-3 * (1 + std::abs(truths[index].value)));
  }
  ck_assert(job.values[0].value.status == Status::estimated);
  ASSERT_CONTAINS(job.notes.at(0), "Imbalance: rank 0 ran 100% more instructions");
}

TEST(an_event_with_no_free_counter_spares_the_rest) {
  Rig rig(builtin_machine("power10"));
  rig.kernel.hold_counters(0b1000);
  const Request request = rig.library.parse_request({"PM_1FLOP_CMPL,PM_CYC"}, {});
  const Counted result = result_of(request, run_part(rig, all_of(request), millisecond));
  ASSERT_CONTAINS(result.values[0].explanation(), "others hold");
  ck_assert(result.values[1].status == Status::exact && result.values[1].count == 3'000'000);
}

TEST(stat_adds_up_both_kinds_of_core_and_marks_what_is_partial) {
  Rig rig(builtin_machine("alderlake"));
  const Request request = rig.library.parse_request({"instructions,cpu_core/cycles/"}, {});
  TargetCount target_count(rig.session(), all_of(request), {});
  target_count.start();
  rig.kernel.run(350);
  rig.kernel.move_to_cpu(rig.machine.core_pmus[1].cpus[0]);
  rig.kernel.run(150);
  target_count.lap();
  const Counted result = result_of(request, target_count);
  ck_assert(result.values[0].status == Status::exact && result.values[0].count == 1000);
  ck_assert(result.values[1].status == Status::estimated && result.values[1].count == 1050);
  ASSERT_CONTAINS(shown(report_of(result)), "cpu_core/cycles/: estimated: partial");
}

TEST(error_bars_hold_the_truth_nine_times_in_ten) {
  for (const char* const set : {"tuning", "held-out"}) {
    const std::string folder = formatted("{}/tests/bench/traces/{}/", SOURCE_DIR, set);
    Tries tries;
    for (const std::string& file : list_folder(folder)) {
      const Trace trace = load_trace(folder + file);
      std::size_t shift = 0;
      for (const char* const name : {"power10", "skylake", "zen4", "neoverse-n1"}) {
        try_error_bars(trace, builtin_machine(name), shift += 3, tries);
      }
    }
    std::cout << formatted("# {}: the interval held the truth for {} of {} estimates\n", set, tries.held,
                           tries.all)
              << std::flush;
    ck_assert_int_gt(tries.all, 200);
    ck_assert_int_ge(tries.held * 10, tries.all * 9);
  }
}
