// Plans of several groups.
#include <algorithm>

#include "fakes/fake_kernel.hpp"
#include "unit/harness.hpp"
#include "unit/plan/cases.hpp"
#include "unit/plan/plan_checks.hpp"
#include "unit/plan/requests.hpp"

namespace countwise::test {
namespace {

Plan valid_plan(const Request& request, const Machine& machine, const PlanOptions& options = {}) {
  Plan plan = make_plan(request, machine, options);
  assert_valid(plan, request, machine);
  return plan;
}

void assert_reaches_target(const Case& test, std::size_t quantities) {
  ck_assert_uint_eq(test.request.quantities.size(), quantities);
  const Plan plan = valid_plan(test.request, test.machine);
  ck_assert_uint_le(turn_count(plan), test.target);
  // The bound is close enough to tell a good plan from a bad one.
  ck_assert_uint_ge(plan.lower_bound * 8, turn_count(plan) * 7);
}

TEST_WITH_DATA(the_ice_lake_tree_takes_23_groups) {
  assert_reaches_target(ice_lake_tree(test_data()), 762);
}

TEST_WITH_DATA(every_tma_metric_of_ice_lake_takes_33_groups) {
  // Of 237; the other 12 need uncore PMUs or persistent memory, which the machine lacks.
  assert_reaches_target(ice_lake_metrics(test_data()), 225);
}

TEST_WITH_DATA(the_cpi_group_of_power10_takes_16_groups) {
  assert_reaches_target(power10_cpi_group(test_data()), 59);
}

TEST_WITH_DATA(all_168_metrics_of_power10_take_37_groups) {
  // Linux's file defines one of them twice.
  assert_reaches_target(power10_metrics(test_data()), 167);
}

TEST(the_31_metrics_of_neoverse_take_6_28_and_30_groups) {
  for (const int free_counters : {6, 2, 1}) assert_reaches_target(neoverse_metrics(free_counters), 31);
}

// Events that can use any general counter of Skylake, which has four.
std::vector<Event> plain_events(const Machine& machine, std::uint64_t count) {
  std::vector<Event> events;
  for (std::uint64_t i = 1; i <= count; ++i) events.push_back(raw_event(machine, i << 8 | 0xc4));
  return events;
}

TEST(metrics_share_events_and_a_group) {
  const Machine machine = builtin_machine("skylake");
  const std::vector<Event> e = plain_events(machine, 4);
  const Request request{
      {metric_of("a/b", {e[0], e[1]}), metric_of("c/d", {e[2], e[3]}), metric_of("sums", e)}, {}, {}};
  ASSERT_TEXT_EQ(layout_of(valid_plan(request, machine)), "r1c4@gp0 r2c4@gp1 r3c4@gp2 r4c4@gp3");
}

TEST(a_metric_too_wide_for_a_group_adds_no_copies) {
  const Machine machine = builtin_machine("skylake");
  const std::vector<Event> e = plain_events(machine, 8);
  Request request{
      {metric_of("odd", {e[0], e[2], e[4], e[6]}), metric_of("even", {e[1], e[3], e[5], e[7]})}, {}, {}};
  const std::string tree = layout_of(valid_plan(request, machine));
  request.quantities.push_back(metric_of("summary", e));
  const Plan plan = valid_plan(request, machine);
  ASSERT_TEXT_EQ(layout_of(plan), tree.c_str());
  ck_assert_double_eq(planned_share(plan, 2), 0.5);
}

TEST(front_end_events_take_turns_alike_in_every_order) {
  const Machine machine = builtin_machine("tigerlake");
  const std::vector<Event> events = {raw_event(machine, 0x3c), raw_event(machine, 0x1c6, 0x12),
                                     raw_event(machine, 0x1c6, 0x13), raw_event(machine, 0x1c6, 0x500106)};
  std::vector<std::size_t> order = {0, 1, 2, 3};
  do {
    const Request request =
        request_for({events[order[0]], events[order[1]], events[order[2]], events[order[3]]});
    ASSERT_TEXT_EQ(layout_of(valid_plan(request, machine)),
                   "r1c6:12@gp0 r3c@fixed1 | r1c6:13@gp0 r3c@fixed1 | r1c6:500106@gp0 r3c@fixed1");
    ASSERT_CONTAINS(error_of([&] { make_plan(request, machine, without_rotation()); }).problem(),
                    "r1c6:12 and r1c6:13 need different values in the front-end register");
  } while (std::next_permutation(order.begin(), order.end()));
}

TEST(the_watchdog_costs_cycles_its_counter) {
  Machine machine = builtin_machine("skylake");
  machine.smt = false;
  const Request request = parsed(machine, "cycles,r1a1,r2a1,r4a1,r8a1,r10a1,r20a1,r40a1,r80a1");
  ck_assert_uint_eq(turn_count(valid_plan(request, machine)), 1);
  machine.watchdog = true;
  ck_assert_uint_eq(turn_count(valid_plan(request, machine)), 2);
}

TEST(spare_counters_go_to_the_anchors_and_then_to_the_least_covered) {
  const Machine machine = builtin_machine("skylake");
  const Request request = request_for(plain_events(machine, 5));
  const auto total_share = [](const Plan& plan) {
    double total = 0;
    for (std::size_t i = 0; i < plan.operands.size(); ++i) total += planned_share(plan, i);
    return total;
  };
  ck_assert_double_eq(total_share(valid_plan(request, machine)), 4);

  PlanOptions options;
  options.anchors = {raw_event(machine, 0xc0), raw_event(machine, 0xc5)};
  const Plan plan = valid_plan(request, machine, options);
  ck_assert_uint_eq(turn_count(plan), 2);
  for (const Group& group : plan.groups) ck_assert(share_a_group({{}, {}, {}, {group}}, {plan.anchors[0]}));
  // The second has room in only one group, where it would be of no use.
  ck_assert(!share_a_group(plan, {plan.anchors[1]}));
  ASSERT_TEXT_EQ(layout_of(valid_plan(request_for(plain_events(machine, 1)), machine, options)), "r1c4@gp0");
}

TEST(a_resident_event_takes_the_encoding_that_leaves_room) {
  const Machine machine = builtin_machine("power10");
  Event sampled = raw_event(machine, 0x1c040);
  sampled.add(raw_encoding(machine, 0x2c040));
  PlanOptions options;
  options.resident = {0};
  const Request request = request_for({sampled, raw_event(machine, 0x100f8), raw_event(machine, 0x100fc)});
  const Plan plan = valid_plan(request, machine, options);
  ASSERT_TEXT_EQ(layout_of(plan), "r1c040@PMC2 | r100f8@PMC1 | r100fc@PMC1");
  ck_assert(plan.groups[0].resident && !plan.groups[1].resident);
  ck_assert_double_eq(planned_share(plan, 0), 1);
  options.resident = {1};
  ASSERT_CONTAINS(error_of([&] { make_plan(request, machine, options); }).problem(), "both need PMC1");
}

TEST(software_events_share_a_group_and_breakpoints_take_turns) {
  const Machine machine = machine_without_pmu();
  Request request = parsed(machine, "task-clock,page-faults,duration_time");
  request.quantities.push_back(
      quantity_of({"switch", {Encoding{.pmu = "tracepoint", .type = tracepoint_type, .config = 7}}}));
  ASSERT_TEXT_EQ(layout_of(make_plan(request, machine)), "task-clock page-faults switch");
  for (std::uint64_t i = 1; i <= 5; ++i) {
    request.quantities.push_back(quantity_of(
        {"watch",
         {Encoding{
             .pmu = "breakpoint", .type = breakpoint_type, .config1 = i * 8, .config2 = 8, .bp_type = 2}}}));
  }
  const Plan plan = make_plan(request, machine);
  ck_assert_uint_eq(turn_count(plan), 2);
  ck_assert_double_eq(planned_share(plan, 0), 1);
}

TEST(each_kind_of_core_is_planned_by_itself) {
  const Machine machine = builtin_machine("alderlake");
  std::vector<Event> events = plain_events(machine, 7);
  for (Event& event : events) event.add(raw_encoding(machine, event.best().config, 0, 1));
  const Plan plan = valid_plan(request_for(events), machine);
  ck_assert_uint_eq(plan.groups.size(), 3);
  ck_assert_uint_eq(turn_count(plan), 2);
}

// Some events are tied to counters, and some to values of a register.
std::vector<Event> mixed_events(const Machine& machine) {
  std::vector<Event> events;
  if (machine.name == "power10") {
    for (const std::uint64_t code : {0x100f8ULL, 0x100fcULL, 0x2001eULL, 0x30008ULL, 0x4d05eULL, 0x40b8ULL,
                                     0x600f4ULL, 0x16080ULL, 0x10000026080ULL, 0x1c040ULL}) {
      events.push_back(raw_event(machine, code));
    }
    events.back().add(raw_encoding(machine, 0x3c040));
    return events;
  }
  events = plain_events(machine, 6);
  for (const std::uint64_t code : {0x103, 0x203, 0x1d1, 0x3c}) events.push_back(raw_event(machine, code));
  if (machine.name == "skylake") {
    for (const std::uint64_t value : {0x11, 0x12}) events.push_back(raw_event(machine, 0x1c6, value));
  }
  return events;
}

// By trying every partition of the metrics, with those too wide for a group taken apart.
std::size_t fewest_groups(const Request& request, const Machine& machine) {
  std::vector<std::vector<Event>> parts;
  for (const Quantity& metric : request.quantities) {
    if (fit_together(metric.operands, machine)) {
      parts.push_back(metric.operands);
    } else {
      for (const Event& event : metric.operands) parts.push_back({event});
    }
  }
  std::size_t fewest = parts.size();
  const auto place = [&](const auto& self, std::size_t next,
                         const std::vector<std::vector<Event>>& groups) -> void {
    if (next == parts.size()) fewest = groups.size();
    const std::size_t used = groups.size();
    for (std::size_t i = 0; i <= used && std::max(used, i + 1) < fewest; ++i) {
      std::vector<std::vector<Event>> grown = groups;
      grown.resize(std::max(used, i + 1));
      grown[i].insert(grown[i].end(), parts[next].begin(), parts[next].end());
      if (fit_together(grown[i], machine)) self(self, next + 1, grown);
    }
  };
  place(place, 0, {});
  return fewest;
}

TEST(small_plans_have_as_few_groups_as_brute_force_finds) {
  std::mt19937 random(3);
  for (const char* const name : {"power10", "skylake", "zen4"}) {
    const Machine machine = builtin_machine(name);
    for (int round = 0; round < 15; ++round) {
      const Request request = random_metrics(random, mixed_events(machine), 6, 3);
      ck_assert_uint_eq(turn_count(valid_plan(request, machine)), fewest_groups(request, machine));
    }
  }
}

TEST(the_order_of_a_request_does_not_matter) {
  std::mt19937 random(4);
  for (const char* const name : {"power10", "skylake", "zen4"}) {
    const Machine machine = builtin_machine(name);
    Request request = random_metrics(random, mixed_events(machine), 14, 4);
    const std::string layout = layout_of(valid_plan(request, machine));
    for (int round = 0; round < 3; ++round) {
      request.quantities = pick(random, request.quantities, request.quantities.size());
      for (Quantity& metric : request.quantities) {
        metric.operands = pick(random, metric.operands, metric.operands.size());
      }
      ASSERT_TEXT_EQ(layout_of(make_plan(request, machine)), layout.c_str());
    }
  }
}

}  // namespace
}  // namespace countwise::test
