#include "dataset/time_cells.hpp"
#include "unit/dataset/results.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// One thread that is busy for so long, and in MPI for the rest of its time.
struct PlannedRank {
  double busy = 10, seconds = 10;
  std::string host = "n0", cpus{};
  std::optional<int> core{};
  double queued = 0;
  // Its calls of MPI_Send, which share the time in MPI.
  double sends = 0;
  int size_power = 3;
  double shortest_send = 0;
};

Dataset rank_of(const PlannedRank& plan, int number, int size) {
  Process process{.command = "./solver",
                  .host = plan.host,
                  .platform = {.version = "0.3.0", .cores = 8, .cpus = 32},
                  .rank = Rank{number, size},
                  .seconds = plan.seconds};
  Dataset dataset = dataset_of({.process = process});
  const Id time = dataset.context_of(root_context, {Frame::Kind::time, "srun"});
  const auto add_row = [&](const Location& location, Id context,
                           const std::map<TimeMeasure, double>& numbers) -> Row& {
    Row row{.location = dataset.locations.id_of(location), .context = context};
    for (const auto& [measure, amount] : numbers) add_cell(dataset, row, measure, amount);
    return dataset.rows.emplace_back(row);
  };
  using enum TimeMeasure;
  Row& whole = add_row({.name = plan.cpus.empty() ? std::to_string(number) : plan.cpus}, time,
                       {{profiled, plan.seconds}, {mpi_ranks, size}});
  if (plan.core) add_cell(dataset, whole, core, *plan.core);
  add_row({.kind = Location::Kind::thread}, time,
          {{computing, plan.busy},
           {mpi, plan.seconds - plan.busy},
           {openmp_wait, 0},
           {idle, 0},
           {io, 0},
           {queued, plan.queued}});
  if (plan.sends == 0) return dataset;
  const Id site = dataset.context_of(dataset.context_of(time, {Frame::Kind::mpi, "MPI_Send", "send"}),
                                     {Frame::Kind::site, "halo", "/src/halo.c", 12});
  Row& calls = add_row({}, site, {{bytes, plan.sends * (1 << plan.size_power)}});
  calls.add(Role::calls, plan.sends);
  calls.add(Role::seconds, plan.seconds - plan.busy);
  add_row({}, dataset.context_of(site, {.kind = Frame::Kind::size, .line = plan.size_power}),
          {{shortest, plan.shortest_send}})
      .add(Role::calls, plan.sends);
  return dataset;
}

Report job_with(const std::vector<PlannedRank>& plans) {
  std::vector<Dataset> ranks;
  ranks.reserve(plans.size());
  for (const PlannedRank& plan : plans)
    ranks.push_back(rank_of(plan, static_cast<int>(ranks.size()), static_cast<int>(plans.size())));
  return report_of(through_files(merged(ranks)), {.is_one_file = false});
}

std::string codes_of(const Report& report) {
  std::string codes;
  for (const Finding& finding : report.findings) codes += (codes.empty() ? "" : " ") + finding.code;
  return codes;
}

}  // namespace

TEST(a_balanced_job_has_no_finding) {
  const Report report =
      job_with({{.busy = 9.8}, {.busy = 9.6}, {.busy = 9.7, .host = "n1"}, {.busy = 9.9, .host = "n1"}});
  ASSERT_TEXT_EQ(codes_of(report), "");
  ck_assert_double_eq_tol(report.time.number("parallel_efficiency").value_or(0), 0.975, 1e-9);
}

TEST(a_rank_that_finishes_early_waits_in_mpi) {
  const Report report = job_with({{}, {.busy = 4, .seconds = 4}});
  ck_assert_double_eq_tol(report.time.split.mpi, 6, 1e-9);
  ck_assert_double_eq_tol(report.time.number("mpi_load_balance").value_or(0), 0.7, 1e-9);
  ASSERT_CONTAINS(finding_in(report, "mpi-imbalance"), "waiting is in MPI_Finalize. That costs 3.00 s");
}

TEST(a_host_whose_ranks_are_all_slow_is_named) {
  const Report report = job_with({{.busy = 7},
                                  {.busy = 7},
                                  {.host = "n1"},
                                  {.host = "n1"},
                                  {.busy = 7, .host = "n2"},
                                  {.busy = 7, .host = "n2"}});
  ASSERT_TEXT_EQ(codes_of(report), "slow-host mpi-imbalance");
  ASSERT_TEXT_EQ(report.findings.front().next, "srun -n 1 -w n1 countwise ceilings");
}

TEST(one_slow_rank_is_no_slow_host) {
  ASSERT_TEXT_EQ(codes_of(job_with({{.busy = 7}, {.busy = 7}, {.host = "n1"}, {.busy = 7, .host = "n1"}})),
                 "mpi-imbalance");
}

TEST(two_ranks_on_one_cpu_are_oversubscribed) {
  const PlannedRank crowded{.cpus = "4", .core = 1, .queued = 5};
  const Report report = job_with({{.cpus = "0", .core = 0}, crowded, crowded});
  ASSERT_CONTAINS(
      finding_in(report, "oversubscribed"),
      "ranks 1 and 2 have more threads than CPUs: 2 threads on 1 CPU: they are bound to one core, number 1");
  ASSERT_TEXT_EQ(report.findings.front().next,
                 "srun -n 3 -c 1 --cpu-bind=cores countwise profile -o rebound -- ./solver");
}

TEST(smt_threads_of_one_core_are_named_only_while_a_core_is_free) {
  ASSERT_TEXT_EQ(codes_of(job_with({{.cpus = "0-3", .core = 0}, {.cpus = "0-3", .core = 0}})), "shared-core");
  std::vector<PlannedRank> full(16);
  for (int rank = 0; rank < 16; ++rank) full[rank].core = rank / 2;
  ASSERT_TEXT_EQ(codes_of(job_with(full)), "");
}

TEST(time_in_sends_is_put_down_to_its_cause) {
  const auto codes_with = [](double sends, int size_power, double shortest) {
    const PlannedRank each{.busy = 5, .sends = sends, .size_power = size_power, .shortest_send = shortest};
    return codes_of(job_with({each, each}));
  };
  ASSERT_TEXT_EQ(codes_with(2e6, 3, 1e-6), "small-messages");
  ASSERT_TEXT_EQ(codes_with(500, 24, 0.009), "mpi-transfer");
  ASSERT_TEXT_EQ(codes_with(10, 3, 1e-6), "mpi-serialisation");
  // Large messages whose quickest took no time could be either.
  ASSERT_TEXT_EQ(codes_with(500, 24, 1e-6), "mpi-communication");
}

TEST(a_report_of_many_ranks_stays_short) {
  std::vector<PlannedRank> plans(64, {.busy = 5, .sends = 10});
  plans[41].busy = 9.9;
  const std::string text = shown(job_with(plans));
  ASSERT_CONTAINS(text, "rank 41 on n0 is busy for 9.90 s");
  ck_assert_int_lt(std::ranges::count(text, '\n'), 50);
}
