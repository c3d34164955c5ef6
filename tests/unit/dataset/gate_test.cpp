#include <cmath>

#include "analysis/comparison_words.hpp"
#include "analysis/matched_functions.hpp"
#include "core/format.hpp"
#include "render/comparison_report.hpp"
#include "render/markdown.hpp"
#include "unit/dataset/studies.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

using enum GateOutcome;

Study side_of_times(const std::vector<double>& times, const std::function<void(Process&)>& adjust = {}) {
  return study_of(times.size(), [&](std::size_t run) {
    Counted result = timed_run(times[run]);
    if (adjust) adjust(result.process);
    return dataset_of(result);
  });
}

// Five runs of about that length.
Study steady_side(double seconds, const std::function<void(Process&)>& adjust = {}) {
  return side_of_times({seconds, 1.002 * seconds, 0.998 * seconds, 1.001 * seconds, 0.999 * seconds}, adjust);
}

// The time, one count and every region have noise of 1%. The first region takes `first_factor` times as long.
Study side_with_regions(std::mt19937_64& random, int regions, double factor, double first_factor = 1) {
  const auto noise = [&] { return 1 + 0.01 * gaussian(random); };
  return study_of(5, [&](std::size_t /*run*/) {
    const double seconds = 10 * factor * noise();
    Dataset run = dataset_of(timed_run(seconds, {{"instructions", "", 1e9 * noise()}}));
    for (int region = 0; region < regions; ++region) {
      const double own = 9.0 / regions * (region == 0 ? first_factor : factor) * noise();
      add_region(run, {formatted("region{}", region)}, 0, own, own);
      run.rows.back().cells.erase(run.rows.back().cells.begin());
    }
    return run;
  });
}

const Change& change_called(const Comparison& comparison, const std::string& scope, const std::string& name) {
  const auto found = std::ranges::find_if(comparison.changes, [&](const Change& change) {
    return change.scope.name == scope && change.definition.name == name;
  });
  ck_assert_msg(found != comparison.changes.end(), "nothing is called %s", name.c_str());
  return *found;
}

// 64 ranks in 16 groups, each of which counts 2 events that vary by 2% and 16 that are always 0.
Study spread_job(std::mt19937_64& random, double factor) {
  return study_of(1, [&](std::size_t /*run*/) {
    return job_of_ranks(64, [&](int rank) {
      std::vector<std::tuple<std::string, std::string, double>> values;
      values.reserve(288);
      for (int event = 0; event < 288; ++event)
        values.emplace_back(formatted("event{}", event), "",
                            event < 32 ? 1e9 * factor * (1 + 0.02 * gaussian(random)) : 0);
      Counted run = timed_run(10, values);
      run.process.spread = true;
      run.work = {.instructions = 1e10, .cycles = 1e10};
      for (int event = 0; event < 288; ++event) {
        if (event % 16 == rank % 16) continue;
        run.values[event] = missing_value(Reason::elsewhere, {});
        run.values[event].operands.resize(1);
      }
      return run;
    });
  });
}

struct SampledLine {
  std::string function, file, text;
  double samples;
};

Study profile_with(const std::vector<SampledLine>& lines, const char* modes = "u") {
  return study_of(1, [&](std::size_t /*run*/) {
    Counted run = timed_run(10);
    run.process.kind = ResultKind::profile;
    run.process.modes = modes;
    run.process.sampled = {{.name = "cpu-clock", .unit = "ns"}};
    Dataset dataset = dataset_of(run);
    const Id samples = dataset.measures.id_of({Role::samples, {.name = "cpu-clock"}});
    const Id weight = dataset.measures.id_of({Role::weight, {.name = "cpu-clock"}});
    for (const SampledLine& line : lines) {
      const Id function =
          dataset.context_of(root_context, {Frame::Kind::function, line.function, "/bin/solver"});
      dataset.rows.push_back(
          {.location = dataset.locations.id_of({}),
           .context = dataset.context_of(
               function, {Frame::Kind::line, line.text, line.file, static_cast<int>(line.text.size())}),
           .cells = {{samples, line.samples}, {weight, 1e6 * line.samples}}});
    }
    return dataset;
  });
}

}  // namespace

TEST(seeded_pairs_pass_and_fail_as_often_as_promised) {
  std::mt19937_64 random(3);
  for (const int regions : {1, 50}) {
    int passes = 0, alarms = 0, failures = 0;
    for (int pair = 0; pair < 100; ++pair) {
      const Study before = side_with_regions(random, regions, 1);
      const Comparison same = compare(before, side_with_regions(random, regions, 1));
      passes += gate_of(same, 3).outcome == passed;
      alarms += std::ranges::any_of(same.changes, &Change::is_real);
      ck_assert(gate_of(same, 3).outcome != failed);
      const Comparison slower = compare(before, side_with_regions(random, regions, 1.06));
      failures += gate_of(slower, 3).outcome == failed;
      ck_assert(gate_of(slower, 3).outcome != passed);
    }
    printf("# %d regions, 100 pairs: with no change %d pass and %d have an alarm; at +6%% %d fail\n", regions,
           passes, alarms, failures);
    ck_assert_int_ge(passes, 90);
    ck_assert_int_le(alarms, 5);
    ck_assert_int_ge(failures, 95);
  }
}

TEST(a_worsening_just_above_the_limit_seldom_passes_and_one_just_below_seldom_fails) {
  std::mt19937_64 random(4);
  int passes = 0, failures = 0;
  const auto side = [&](double seconds, double noise) {
    return study_of(5, [&](std::size_t /*run*/) {
      return dataset_of(timed_run(seconds * (1 + noise * gaussian(random))));
    });
  };
  for (int pair = 0; pair < 400; ++pair) {
    const Study before = side(1, 0.01);
    const double noise = pair % 2 == 0 ? 0.01 : 0.05;
    passes += gate_of(compare(before, side(1.0301, noise)), 3).outcome == passed;
    failures += gate_of(compare(before, side(1.0299, noise)), 3).outcome == failed;
  }
  printf("# at the limit, 400 pairs: %d false passes and %d false failures\n", passes, failures);
  ck_assert_int_le(passes, 20);
  ck_assert_int_le(failures, 20);
}

TEST(fifty_regions_do_not_hide_a_change_in_the_whole_run_or_in_one_of_them) {
  std::mt19937_64 random(5);
  int whole = 0, region = 0;
  for (int pair = 0; pair < 40; ++pair) {
    const Study before = side_with_regions(random, 50, 1);
    const Comparison comparison = compare(before, side_with_regions(random, 50, 1.05, 1.05));
    whole += comparison.time()->judgement == Judgement::worse;
    region += change_called(comparison, "region0", "time").judgement == Judgement::worse;
  }
  printf("# +5%% among 50 regions, 40 pairs: the whole run %d times, a region %d times\n", whole, region);
  ck_assert_int_ge(whole, 38);
  ck_assert_int_ge(region, 30);
}

TEST(a_gate_that_cannot_tell_says_how_many_runs_would) {
  const Comparison wild = compare(side_of_times({1, 1.1, 0.9}), side_of_times({1.1, 2.5, 6.36}));
  const Gate gate = gate_of(wild, 3);
  ck_assert(gate.outcome == undecided);
  ck_assert(gate.runs_needed > 5 && gate.runs_needed < 30);
  ASSERT_CONTAINS(gate_text(wild, gate),
                  formatted("About {} runs on each side", gate.runs_needed.value_or(0)));
  for (const double after : {0.5, 1.0, 1.18}) {
    const Comparison single = compare(side_of_times({1}), side_of_times({after}));
    ck_assert(gate_of(single, 3).outcome == undecided);
    ASSERT_CONTAINS(gate_text(single, gate_of(single, 3)), "5 runs on each side");
  }
  ck_assert(gate_of(compare(side_of_times({1}), side_of_times({2})), 3).outcome == failed);
}

TEST(the_gate_judges_only_what_was_asked_for) {
  const auto side = [](double faults, bool are_defaults) {
    return study_of(3, [&](std::size_t run) {
      Counted result = timed_run(1 + 0.001 * static_cast<double>(run),
                                 {{"page-faults", "", faults}, {"major-faults", "", 0}});
      result.process.has_default_events = are_defaults;
      result.definitions[1].is_count = true;
      return dataset_of(result);
    });
  };
  ck_assert(gate_of(compare(side(100, true), side(200, true)), 3).outcome == passed);
  ck_assert(gate_of(compare(side(100, true), side(200, true), {{"page-faults"}}), 3).outcome == failed);
  ck_assert(gate_of(compare(side(100, false), side(200, false)), 3).outcome == failed);
  ck_assert(gate_of(compare(side(100, false), side(100, false)), 3).outcome == passed);
}

TEST(spread_jobs_get_their_error_bars_from_their_ranks) {
  std::mt19937_64 random(6);
  const Study before = spread_job(random, 1);
  int covered = 0;
  for (const NamedValue& named : std::span(before.runs[0].values).first(32)) {
    ck_assert(named.value.error > 0 && named.value.error < 0.1 * named.value.value);
    covered += std::abs(named.value.value - 64e9) <= named.value.error.value_or(0);
  }
  ck_assert_int_ge(covered, 28);
  const auto real_changes = [&](double factor) {
    return std::ranges::count_if(compare(before, spread_job(random, factor)).changes, &Change::is_real);
  };
  ck_assert_int_eq(real_changes(1.25), 32);
  ck_assert_int_eq(real_changes(1), 0);
}

TEST(sides_of_other_ranks_threads_or_cpus_are_judged_only_if_the_user_allows_it) {
  const auto usual = [](Process& run) {
    run.omp_threads = 2;
    run.platform = {.cpu_id = "one", .version = "0.3", .cores = 4, .cpus = 4, .allowed_cpus = 4};
  };
  for (const auto alter :
       {+[](Process& run) { run.omp_threads = 4; }, +[](Process& run) { run.omp_threads = 0; },
        +[](Process& run) { run.subject = "env OMP_NUM_THREADS=1 ./solver"; },
        +[](Process& run) { run.platform.allowed_cpus = 2; },
        +[](Process& run) { run.platform.cpu_id = "another"; }}) {
    const Comparison comparison = compare(steady_side(1, usual), steady_side(1, [&](Process& run) {
                                            usual(run);
                                            alter(run);
                                          }));
    ck_assert(gate_of(comparison, 3).outcome == undecided && gate_of(comparison, 3, true).outcome == passed);
  }
  const auto jobs = [](int ranks) {
    return study_of(3, [&](std::size_t /*run*/) {
      return job_of_ranks(ranks, [](int /*rank*/) { return timed_run(1); });
    });
  };
  const Comparison ranks = compare(jobs(2), jobs(4));
  ASSERT_CONTAINS(gate_text(ranks, gate_of(ranks, 3)),
                  "Undecided: the numbers of ranks differ: 2 before, and 4 after");
}

TEST(a_region_round_more_threads_is_not_better_for_counting_fewer_of_them) {
  // Either the threads that are left at the end or the CPU time can tell.
  for (const bool knows_threads : {true, false}) {
    const auto side = [&](int threads) {
      return study_of(3, [&](std::size_t /*run*/) {
        Counted result = timed_run(8.0 / threads);
        result.process.last_threads = knows_threads ? threads : 0;
        if (!knows_threads) result.process.user_seconds = 8;
        Dataset run = dataset_of(result);
        add_region(run, {"solve"}, 0, result.process.seconds, result.process.seconds);
        return run;
      });
    };
    const Comparison comparison = compare(side(1), side(2));
    ck_assert(change_called(comparison, "solve", "work").judgement == Judgement::withheld);
    ck_assert(change_called(comparison, "solve", "time").judgement == Judgement::better);
  }
}

TEST(a_command_that_fails_gets_no_verdict) {
  const Comparison comparison =
      compare(steady_side(1), steady_side(0.03, [](Process& run) { run.exit_status = 1; }));
  ck_assert(comparison.time()->judgement == Judgement::withheld &&
            gate_of(comparison, 3).outcome == undecided);
  ASSERT_CONTAINS(findings_of(comparison, {}).at(0).text,
                  "No verdict on the time: every run of runs ended with the error status 1");
  const Comparison once =
      compare(steady_side(1),
              side_of_times({1, 1, 0.01, 1}, [](Process& run) { run.exit_status = run.seconds < 1; }));
  ck_assert(once.time()->after == 1 && gate_of(once, 3).outcome == undecided);
}

TEST(a_busy_machine_is_told_from_a_program_that_computes_or_sleeps_more) {
  const auto side = [](double seconds, double cpus, std::optional<double> preemptions) {
    return steady_side(seconds, [&](Process& run) {
      run.user_seconds = cpus * run.seconds;
      run.preemptions = preemptions;
    });
  };
  const Comparison busy = compare(side(1, 1, 3), side(2, 0.5, 250));
  ck_assert(busy.time()->judgement == Judgement::withheld && gate_of(busy, 3).outcome == undecided);
  ASSERT_CONTAINS(busy.warnings.back(), "the machine was busier");
  ck_assert(gate_of(compare(side(1, 1, {}), side(2, 0.5, {})), 3).outcome == undecided);
  // The load on the first side hides that the second computes twice as long.
  ck_assert(gate_of(compare(side(2, 0.5, 250), side(2, 1, 6)), 3).outcome == undecided);
  ck_assert(gate_of(compare(side(1, 1, 3), side(2, 0.5, 4)), 3).outcome == failed);
  ck_assert(gate_of(compare(side(1, 1, 3), side(2, 1, 6)), 3).outcome == failed);
}

// Ranks that yield their CPU as they wait are preempted often, and still have a CPU whenever they need one.
TEST(the_load_is_judged_by_the_waits_for_a_cpu_where_those_were_seen) {
  const auto side = [](double seconds, double cpus, double queued) {
    return steady_side(seconds, [&](Process& run) {
      run.user_seconds = cpus * run.seconds;
      run.preemptions = 250 * seconds;
      run.busy_threads = 1;
      run.queued_seconds = queued;
    });
  };
  ck_assert(gate_of(compare(side(1, 1, 0), side(2, 0.5, 0.01)), 3).outcome == failed);
  ck_assert(gate_of(compare(side(1, 1, 0), side(2, 0.5, 1)), 3).outcome == undecided);
  // The first side's load hides that the second sleeps, though it has less of a CPU.
  ck_assert(gate_of(compare(side(2, 0.5, 1), side(1.7, 0.4, 0)), 3).outcome == undecided);
}

TEST(pairs_cancel_a_drift) {
  const Study before = side_of_times({1.0, 1.2, 1.4, 1.6, 1.8, 2.0}),
              after = side_of_times({1.11, 1.32, 1.53, 1.77, 1.97, 2.2});
  ck_assert(gate_of(compare(before, after), 3).outcome == undecided);
  ck_assert(gate_of(compare(before, after, {.is_paired = true, .looks = 7}), 3).outcome == failed);
}

TEST(a_function_is_matched_when_it_is_moved_cloned_or_inlined) {
  const Comparison comparison = compare(profile_with({{"helper at 0x1130", "/old/a.c", "a += 1;", 2000},
                                                      {"helper at 0x1200", "/old/b.c", "b += 1;", 1000},
                                                      {"scale", "/old/a.c", "x *= k;", 3000},
                                                      {"dot", "/old/a.c", "s += x * y;", 3000},
                                                      {"main", "/old/a.c", "step();", 1000}}),
                                        profile_with({{"helper at 0x1200", "/new/a.c", "a += 1;", 2000},
                                                      {"helper at 0x1300", "/new/b.c", "b += 1;", 1000},
                                                      {"scale.constprop.0", "/new/a.c", "x *= k;", 3000},
                                                      {"main", "/new/a.c", "s += x * y;", 3000},
                                                      {"main", "/new/a.c", "step();", 1000}},
                                                     "uk"));
  ck_assert(std::ranges::none_of(comparison.changes, &Change::is_real));
  ck_assert(change_called(comparison, "cpu-clock", "helper in a.c").after == 2e9);
  ASSERT_TEXT_EQ(change_called(comparison, "cpu-clock", "dot").note, "inlined into main after");
  for (const TimePart& part : comparison.breakdowns.at(0).parts)
    ck_assert_double_eq_tol(part.difference(), 0, 1e-9);
  ck_assert(std::ranges::count(comparison.warnings, "The counted modes differ: u before, and uk after.") ==
            1);

  const Comparison bare = compare(profile_with({{"dot", "", "", 3000}, {"main", "", "", 1000}}),
                                  profile_with({{"main", "", "", 4000}}));
  ck_assert(change_called(bare, "cpu-clock", "dot").judgement == Judgement::withheld);
  const Comparison added =
      compare(profile_with({{"main", "a.c", "step();", 1000}}),
              profile_with({{"main", "a.c", "step();", 1000}, {"check", "a.c", "n++;", 900}}));
  ck_assert(change_called(added, "cpu-clock", "check").judgement == Judgement::worse);
  ASSERT_TEXT_EQ(without_clone_suffixes("f(int) [clone .isra.0] [clone .cold]"), "f(int)");
  ASSERT_TEXT_EQ(without_clone_suffixes("f.part.0.constprop.12"), "f");
  ASSERT_TEXT_EQ(without_clone_suffixes("mesh.partition._omp_fn.1"), "mesh.partition._omp_fn.1");
}

TEST(the_parts_of_a_change_add_up_to_it) {
  std::mt19937_64 random(7);
  const Study before = side_with_regions(random, 50, 1);
  const Comparison comparison = compare(before, side_with_regions(random, 50, 1.1, 3));
  double sum = 0;
  for (const TimePart& part : comparison.breakdowns.at(0).parts) sum += part.difference();
  ck_assert_double_eq_tol(sum, comparison.time()->difference(), 1e-9);
  ASSERT_TEXT_EQ(comparison.breakdowns[0].parts.at(0).name, "region0");
  const std::string text = comparison_markdown(comparison, gate_of(comparison, 3));
  ck_assert(text.starts_with("The time went from"));
  ASSERT_CONTAINS(text, "\n\n**Failed: worse by more than 3%");
  ASSERT_TEXT_EQ(markdown_text("a_b|*<i>[x](y) _c @me"), R"(a_b\|\*\<i\>\[x\](y) \_c @<!-- -->me)");
}
