#include "analysis/scaling.hpp"

#include <cmath>

#include "unit/dataset/studies.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// A tenth of the time is in the serial region "setup".
Study amdahl_runs(int threads, std::size_t runs = 1) {
  return study_of(runs, [&](std::size_t run) {
    const double noise = 1 + 0.001 * static_cast<double>(run);
    Counted result = timed_run(noise * (1 + 9.0 / threads));
    result.process.omp_threads = threads;
    Dataset dataset = dataset_of(result);
    add_region(dataset, {"setup"}, 0, noise, noise);
    for (int thread = 0; thread < threads; ++thread)
      add_region(dataset, {"solve"}, thread, noise * 9 / threads, noise * 9 / threads);
    return dataset;
  });
}

Study ranks_taking(int ranks, double seconds, const std::function<void(Counted&)>& adjust = {}) {
  return study_of(1, [&](std::size_t /*run*/) {
    return job_of_ranks(ranks, [&](int /*rank*/) {
      Counted run = timed_run(seconds);
      if (adjust) adjust(run);
      return run;
    });
  });
}

const ScalingReading& size_reading(const ScalingSize& size, const char* name) {
  const auto found = std::ranges::find(size.readings, name, &ScalingReading::name);
  ck_assert(found != size.readings.end());
  return *found;
}

}  // namespace

TEST(a_planted_serial_fraction_is_found_and_named) {
  const Scaling scaling = scaling_of({amdahl_runs(4), amdahl_runs(1), amdahl_runs(8), amdahl_runs(2)});
  ck_assert(scaling.kind == ScalingKind::strong);
  ck_assert_double_eq_tol(scaling.sizes.at(3).speedup, 10 / 2.125, 1e-9);
  const auto serial = std::ranges::find(scaling.findings, "serial-fraction", &Finding::code);
  ck_assert(serial != scaling.findings.end());
  ASSERT_CONTAINS(serial->text, "10.0%");
  const TimePart& costliest = scaling.losses.at(0).parts.at(0);
  ASSERT_TEXT_EQ(costliest.name, "setup");
  ck_assert_double_eq_tol(costliest.difference(), 0.875, 1e-9);
  ck_assert_double_eq_tol(scaling.extrapolation.value_or(Extrapolation()).predictions.at(0).seconds,
                          1 + 9.0 / 16, 1e-9);
  ck_assert(!size_reading(scaling.sizes[3], "parallel_efficiency").value);
}

// The other ranks wait for it in "solve", so in a mean over the ranks that would seem not to scale.
TEST(a_region_that_one_rank_runs_alone_has_its_whole_cost) {
  const auto job_of_size = [](int ranks) {
    return study_of(1, [&](std::size_t /*run*/) {
      std::vector<Dataset> parts;
      for (int rank = 0; rank < ranks; ++rank) {
        Counted run = timed_run(1 + 9.0 / ranks);
        run.process.rank = Rank{.number = rank, .size = ranks, .job = "job"};
        Dataset& part = parts.emplace_back(dataset_of(run));
        const double solve = 9.0 / ranks + (rank == 0 ? 0 : 1);
        if (rank == 0) add_region(part, {"setup"}, 0, 1, 1);
        add_region(part, {"solve"}, 0, solve, solve);
      }
      return merged(parts);
    });
  };
  for (const int ranks : {2, 8}) {
    const Breakdown losses = scaling_of({job_of_size(1), job_of_size(ranks)}).losses.at(0);
    ASSERT_TEXT_EQ(losses.parts.at(0).name, "setup");
    ck_assert(losses.parts[0].rank == 0);
    ck_assert_double_eq_tol(losses.parts[0].difference(), 1 - 1.0 / ranks, 1e-9);
    ck_assert_double_eq_tol(losses.parts.at(1).difference(), 0, 1e-9);
  }
}

TEST(a_serial_region_does_not_hide_another_ranks_slowness) {
  const auto job_with = [](double read, double others_solve) {
    return study_of(1, [&](std::size_t /*run*/) {
      std::vector<Dataset> parts;
      for (const int rank : {0, 1}) {
        Counted run = timed_run(std::max(read + 2, others_solve));
        run.process.rank = Rank{.number = rank, .size = 2, .job = "job"};
        Dataset& part = parts.emplace_back(dataset_of(run));
        const double solve = rank == 0 ? 2 : others_solve;
        if (rank == 0) add_region(part, {"read"}, 0, read, read);
        add_region(part, {"solve"}, 0, solve, solve);
      }
      return merged(parts);
    });
  };
  const auto change_in = [](const Study& before, const Study& after, const char* region) {
    const Breakdown by_region = breakdowns_of(before, after).at(0);
    return std::ranges::find(by_region.parts, region, &TimePart::name)->difference();
  };
  ck_assert_double_eq_tol(change_in(job_with(0.6, 2), job_with(0.6, 7), "solve"), 2.5, 1e-9);
  ck_assert_double_eq_tol(change_in(job_with(0.1, 8), job_with(3, 8), "solve"), 0, 1e-9);
}

TEST(repeats_give_intervals_and_a_run_that_is_named_twice_is_one) {
  const Study one = amdahl_runs(1, 3);
  const Scaling scaling = scaling_of({one, amdahl_runs(2, 2), one, amdahl_runs(2, 2)});
  ck_assert_uint_eq(scaling.sizes.at(0).times.size(), 3);
  ck_assert_uint_eq(scaling.sizes.at(1).times.size(), 4);
  ck_assert(scaling.sizes[1].speedup_error > 0 && !scaling.extrapolation);
  ASSERT_CONTAINS(error_of([&] { scaling_of({one}); }).what(), "two sizes or more");
}

TEST(weak_scaling_takes_evidence_that_the_work_grew) {
  const auto with_input = [](const char* input) {
    return [=](Counted& run) { run.process.subject += input; };
  };
  const Scaling weak =
      scaling_of({ranks_taking(1, 10, with_input(" 100")), ranks_taking(4, 12.5, with_input(" 400"))});
  ck_assert(weak.kind == ScalingKind::weak);
  ck_assert_double_eq_tol(weak.sizes.at(1).efficiency(), 0.8, 1e-9);
  ck_assert(
      scaling_of({ranks_taking(1, 10, with_input(" 1.log")), ranks_taking(8, 3.9, with_input(" 8.log"))})
          .kind == ScalingKind::strong);
  ASSERT_CONTAINS(
      scaling_of({ranks_taking(1, 10), ranks_taking(2, 1, with_input(" tiny")), ranks_taking(4, 3)})
          .warnings.at(0),
      "ran another command");
  const Scaling flat = scaling_of({ranks_taking(1, 10), ranks_taking(4, 10)});
  ck_assert(flat.kind == ScalingKind::strong && flat.sizes.at(1).efficiency() == 0.25);
  ASSERT_CONTAINS(flat.warnings.at(0), "--weak");
  const auto with_flops = [](Counted& run) { run = timed_run(10, {{"flop_count", "", 1e9}}); };
  ck_assert(scaling_of({ranks_taking(1, 10, with_flops), ranks_taking(4, 10, with_flops)}).kind ==
            ScalingKind::weak);
}

TEST(counters_give_the_growth_in_instructions_and_the_change_in_ipc_and_clock_rate) {
  const auto counting = [](double instructions, double cycles) {
    return [=](Counted& run) {
      run = timed_run(run.process.seconds, {{"instructions", "", instructions}, {"cycles", "", cycles}});
      run.process.user_seconds = run.process.seconds;
    };
  };
  const Scaling scaling =
      scaling_of({ranks_taking(1, 4, counting(24e9, 12e9)), ranks_taking(2, 4, counting(15e9, 10e9))});
  for (const auto& [name, truth] : {std::pair("instruction_growth", 1.25), std::pair("ipc_scalability", 0.75),
                                    std::pair("frequency_scalability", 2.5 / 3)}) {
    ck_assert_double_eq_tol(size_reading(scaling.sizes.at(1), name).value.value_or(0), truth, 1e-9);
    ck_assert(size_reading(scaling.sizes[1], name).status == Status::estimated);
  }
}

TEST(a_size_that_waited_for_cpus_is_not_taken_for_the_programs_own_limit) {
  const Scaling scaling = scaling_of(
      {ranks_taking(1, 10), ranks_taking(2, 8, [](Counted& run) { run.process.queued_seconds = 3.2; })});
  ASSERT_CONTAINS(scaling.warnings.at(0), "With 2 ranks, a worker waited for a CPU for 40% of the time");
}

TEST(a_failed_run_is_left_out_of_a_scaling_study) {
  const Scaling scaling =
      scaling_of({ranks_taking(1, 10), ranks_taking(2, 5),
                  ranks_taking(4, 0.1, [](Counted& run) { run.process.exit_status = 2; })});
  ck_assert(scaling.sizes.size() == 2 && !scaling.is_whole);
}

// The programs have a cost of messages, which the model lacks.
TEST(an_extrapolation_holds_the_run_that_it_was_not_given) {
  std::mt19937_64 random(8);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  int given = 0, held = 0;
  for (int program = 0; program < 200; ++program) {
    const double serial = 0.2 * uniform(), messages = 0.02 * uniform();
    const auto time_of = [&](int threads) {
      return (serial + 1.0 / threads + messages * std::log2(threads)) * (1 + 0.02 * gaussian(random));
    };
    std::vector<Study> studies;
    for (const int threads : {1, 2, 4, 8}) {
      studies.push_back(study_of(1 + program % 3, [&](std::size_t /*run*/) {
        Counted run = timed_run(time_of(threads));
        run.process.omp_threads = threads;
        return dataset_of(run);
      }));
    }
    const Scaling scaling = scaling_of(std::move(studies));
    if (!scaling.extrapolation) continue;
    const Prediction& prediction = scaling.extrapolation->predictions.at(0);
    ++given;
    held += std::abs(prediction.seconds - time_of(16)) <= prediction.error.value_or(0);
  }
  printf("# 200 programs: %d extrapolations, of which %d held the time of the next size\n", given, held);
  ck_assert_int_ge(given, 180);
  ck_assert_int_ge(held, given * 95 / 100);
  ck_assert(!scaling_of({ranks_taking(1, 8), ranks_taking(2, 4), ranks_taking(4, 5)}).extrapolation);
}
