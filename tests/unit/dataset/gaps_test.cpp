// The status of an approximation or a witnessed value, from the counters to each form of a result.
#include "analysis/comparison.hpp"
#include "analysis/roofline.hpp"
#include "core/format.hpp"
#include "count/target_count.hpp"
#include "estimate/witnesses.hpp"
#include "unit/count/rig.hpp"
#include "unit/dataset/results.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

Counted run_of(Rig& rig, const Request& request) {
  TargetCount target_count(rig.session(), whole_of(request), {});
  target_count.start();
  rig.kernel.run(200 * millisecond);
  target_count.lap();
  target_count.finish();
  Counted result;
  result.definitions = definitions_of(request);
  while (result.values.size() < request.quantities.size()) {
    const std::size_t index = result.values.size();
    result.values.push_back(
        target_count.value(index, result.definitions[index], TargetCount::Span::whole_run));
  }
  add_unavailable(request, result.values);
  return result;
}

Counted run_of(Rig& rig, const std::string& events) {
  return run_of(rig, rig.library.parse_request({events}, {}));
}

Value over_ranks(const std::vector<Counted>& ranks) {
  std::vector<Dataset> parts;
  for (Counted rank : ranks) {
    rank.process.rank =
        Rank{.number = static_cast<int>(parts.size()), .size = static_cast<int>(ranks.size()), .job = "job"};
    parts.push_back(through_files(dataset_of(rank)));
  }
  return countwise::report_of(merged(parts)).values.at(0).value;
}

constexpr const char* no_write_backs = "it is an approximation: thread_memory_bytes leaves out write-backs";

}  // namespace

TEST(an_approximation_is_estimated_when_counted_saved_merged_and_compared) {
  Rig rig(builtin_machine("zen5"));
  const Counted result =
      run_of(rig, "thread_memory_bytes,thread_memory_bandwidth,cpu/event=0x165,umask=0x48/");
  for (const Value& value :
       {result.values[0], result.values[1], over_ranks({result}), over_ranks({result, result})}) {
    ck_assert(value.status == Status::estimated && value.reason == Reason::approximate);
    ck_assert(value.coverage == 1 && !value.error);
    ASSERT_TEXT_EQ(value.explanation(), no_write_backs);
  }
  ck_assert(result.values[2].status == Status::exact);
  ck_assert_int_eq(result.values[0].count, 64 * result.values[2].count);
  ASSERT_CONTAINS(shown(report_of(result)), "leaves out write-backs");

  const Study side{"side", {report_of(result)}};
  const Comparison comparison = compare(side, side, {{"thread_memory_bytes"}});
  ck_assert(comparison.changes.at(0).is_estimated());
  ASSERT_TEXT_EQ(comparison.changes[0].reason, no_write_backs);
}

TEST(an_approximation_hides_no_other_reason) {
  Rig rig(builtin_machine("zen5"));
  const Counted alone = run_of(rig, "thread_memory_bytes");
  Counted rotated = run_of(rig, "thread_memory_bytes,r1,r2,r4,r5,r6,r7,r8,r9");
  rotated.values.resize(1);
  rotated.definitions.resize(1);
  for (const Value& value : {rotated.values[0], over_ranks({alone, rotated}), over_ranks({rotated, alone})}) {
    ck_assert(value.reason == Reason::rotated);
    ASSERT_TEXT_EQ(value.explanation(), formatted("{}; {}", describe(Reason::rotated), no_write_backs));
  }
}

TEST(a_verdict_and_a_roofline_point_say_which_approximations_they_use) {
  Rig rig(builtin_machine("zen5"));
  rig.set_rate("r0702", 0);
  const Report roofs = report_of(run_of(rig, "gflops,thread_memory_bandwidth"));
  Ceilings ceilings;
  for (const char* const name : {"flops_dp", "memory"}) {
    Ceiling& ceiling = ceilings.ceilings.emplace_back();
    ceiling.name = name;
    ceiling.one_core = ceiling.all_cores = 100;
  }
  const RooflinePoint point = roofline_of(roofs.job, roofs.values, {}, ceilings).points.at(0);
  ck_assert(point.is_estimated);
  ASSERT_TEXT_EQ(point.reason, no_write_backs);

  Rig older(builtin_machine("zen3"));
  const Report stack = report_of(run_of(older, older.library.parse_request({}, {"TopdownL1"})));
  ASSERT_CONTAINS(finding_in(stack, "bottleneck"), "This is estimated: ");
  ASSERT_CONTAINS(finding_in(stack, "bottleneck"), "frontend_bound counts only the cycles");
}

TEST(a_witness_vouches_for_a_run_or_makes_it_suspect) {
  Rig rig(builtin_machine("zen4"));
  rig.set_rate("r1f03", 1);
  // One x87 operation in a million is the C library's.
  for (const auto& [rate, status] :
       {std::pair(0.0, Status::exact), std::pair(1e-6, Status::exact), std::pair(0.01, Status::suspect)}) {
    rig.set_rate("r0702", rate);
    const Counted result = run_of(rig, "flop_count,gflops");
    ck_assert(result.values[0].status == status && result.values[1].status == status);
    ck_assert(over_ranks({result, result}).reason ==
              (status == Status::exact ? Reason::none : Reason::x87_work));
  }
}

TEST(each_of_several_witnesses_gives_its_own_reason) {
  const std::map<std::string, Reason> witnesses{
      {"r10b1", Reason::x87_work}, {"r02b7", Reason::unseen_work}, {"r1fcf", Reason::half_precision}};
  for (const auto& [occurring, reason] : witnesses) {
    Rig rig(builtin_machine("sapphirerapids"));
    for (const auto& each : witnesses) rig.set_rate(each.first, each.first == occurring ? 0.5 : 0);
    ck_assert(run_of(rig, "PAPI_FP_OPS").values[0].reason == reason);
  }
}

TEST(a_witness_gives_up_its_counter_and_the_status_says_so) {
  Rig rig(builtin_machine("zen4"));
  const Request request = rig.library.parse_request({"flop_count,r1,r2,r4,r5"}, {});
  const Counted result = run_of(rig, request);
  ck_assert(result.values[0].status == Status::estimated && result.values[0].reason == Reason::unwitnessed);
  ck_assert(result.values[1].status == Status::exact);
  ck_assert(over_ranks({result, result}).reason == Reason::unwitnessed);
  ASSERT_TEXT_EQ(forecast_of(request, make_plan(request, rig.machine), 0).reason,
                 result.values[0].explanation());
}
