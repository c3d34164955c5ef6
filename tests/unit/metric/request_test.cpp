#include <algorithm>

#include "catalog/pmu_events.hpp"
#include "core/files.hpp"
#include "unit/metric/metric_helpers.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// A built-in machine, as another part of the same family.
Machine relative_of(const char* builtin, const char* cpu_id, const char* model) {
  Machine machine = builtin_machine(builtin);
  machine.cpu_id = machine.core_pmus[0].cpu_id = cpu_id;
  machine.core_pmus[0].model = model;
  return machine;
}

std::vector<Machine> arm_machines_with_slots() {
  return {builtin_machine("neoverse-n2"), builtin_machine("neoverse-v2"), builtin_machine("neoverse-v1")};
}

// Every event has a count of its own, which depends only on what the hardware is told to count.
double sample_value(const Quantity& quantity) {
  std::vector<double> counts;
  for (const Event& operand : quantity.operands) {
    const std::uint64_t config = operand.best().config;
    const bool is_whole =
        config == 0x400 || config == 0x3c || config == 0x200 || config == 0x76 || config == 0x11;
    counts.push_back(is_whole ? 1e6 : static_cast<double>(1000 + config % 997));
  }
  return quantity.formula.evaluate(counts);
}

}  // namespace

TEST(lists_are_read_as_people_write_them) {
  const Bench bench("skylake");
  const Request request = bench.events(
      "\xef\xbb\xbf cpu/umask=0x1,event=0xd3/u , { r1,\r\n PAPI_TOT_CYC, "
      "}:Wk,,\r\n\r\n{IPC,r2}\nmem:0x1000/8:w,r1,");
  ASSERT_TEXT_EQ(names_of(request), "cpu/umask=0x1,event=0xd3/u r1 PAPI_TOT_CYC IPC r2 mem:0x1000/8:w r1");
  ck_assert_uint_eq(request.bonds.size(), 2);
  ck_assert(request.bonds[0].weak && request.bonds[0].quantities == std::vector<std::size_t>({1, 2}));
  ck_assert(!request.bonds[1].weak && request.bonds[1].quantities == std::vector<std::size_t>({3, 4}));
  ck_assert_uint_eq(request.quantities[2].operands[0].best().modes, kernel_mode);
  ck_assert_uint_eq(request.quantities[6].operands[0].best().modes, 0);
}

TEST(malformed_lists_are_refused) {
  const Bench bench("skylake");
  for (const char* list :
       {"{r1", "r1}", "{}", "{r1,{r2}}", "{r1}x", "{r1}:Z", "{r1}:pppp", "r1{r2}", "cpu/event=1,r2"}) {
    ASSERT_CONTAINS(error_of([&] { bench.events(list); }).what(), "At position");
  }
  ASSERT_CONTAINS(error_of([&] { bench.events(std::string(1 << 20, 'x')); }).what(),
                  "longer than 1024 bytes");
  ASSERT_CONTAINS(error_of([&] { bench.events(joined(std::vector<std::string>(30000, "r1"), ",")); }).what(),
                  "more than 20000");
  ASSERT_CONTAINS(error_of([&] { bench.events("topdown"); }).what(), "-M");
  ASSERT_CONTAINS(error_of([&] { bench.metrics("topdwn"); }).what(), "Did you mean topdown?");
  ASSERT_CONTAINS(error_of([&] { bench.metrics("tma_*"); }).what(), "--events-dir");
  ASSERT_CONTAINS(error_of([&] { bench.metrics("\x1b[2J"); }).what(), "\\x1b");
}

TEST(names_are_echoed_as_typed) {
  const Bench bench("power10");
  ASSERT_TEXT_EQ(
      names_of(bench.library.parse_request({"power10::pm_cyc, PM_CYC ,r1d3"}, {"Ipc,CPI_Total:u"})),
      "power10::pm_cyc PM_CYC r1d3 Ipc CPI_Total:u");
  ASSERT_CONTAINS(bench.refusal("PM_CYCC").what(), "Did you mean PM_CYC?");
}

TEST(an_unavailable_metric_is_reported_once_and_the_rest_go_on) {
  const Bench bench("power10", with_metrics({{"good", "PM_CYC"}, {"bad", "UNC_M_CAS_COUNT.RD"}}));
  const Request request = bench.library.parse_request({"{bad,r1},{BAD}"}, {"user::*,bad,good,l2_cache_mpki"});
  ASSERT_TEXT_EQ(names_of(request), "r1 good");
  ck_assert_uint_eq(request.bonds.size(), 1);
  ck_assert_uint_eq(request.unavailable.size(), 2);
  ASSERT_CONTAINS(request.unavailable[0].reason, "UNC_M_CAS_COUNT.RD");
  ASSERT_CONTAINS(request.unavailable[1].reason, "built in for other CPUs");
}

TEST(every_builtin_metric_can_be_counted_on_its_machine) {
  std::vector<Machine> machines = arm_machines_with_slots();
  for (const std::string& name : builtin_machine_names()) machines.push_back(builtin_machine(name));
  for (const Machine& machine : machines) {
    const Bench bench(machine);
    for (const MetricListing& metric : bench.library.metrics()) {
      // There is no excess from revision r0p3 on.
      if (metric.name == "topdown_excess_stalls") continue;
      ck_assert(!metric.description.empty());
      const Request request = bench.metrics(metric.name);
      if (!request.unavailable.empty()) {
        // Only for want of something that its file says it lacks. Some Arm cores also lack events that N1
        // has.
        ck_assert_msg(request.unavailable[0].reason.starts_with("On " + machine.name) ||
                          (has_word("a64fx neoverse-n3", machine.name) &&
                           std::ranges::count(metric.groups, "neoverse_n1") > 0),
                      "%s: %s", machine.name.c_str(), request.unavailable[0].reason.c_str());
        continue;
      }
      ck_assert(!std::isnan(sample_value(bench.library.resolve(metric.name))));
    }
  }
}

TEST(top_down_shares_add_up) {
  for (const char* machine : {"skylake", "icelakex", "tigerlake", "sapphirerapids", "alderlake"}) {
    const Request request = Bench(machine).metrics("topdownl1");
    double sum = 0;
    for (const Quantity& quantity : request.quantities) sum += sample_value(quantity);
    ck_assert_uint_eq(request.quantities.size(), 4 * builtin_machine(machine).core_pmus.size());
    ASSERT_NEAR(sum, 25.0 * static_cast<double>(request.quantities.size()));
  }
  ASSERT_TEXT_EQ(names_of(Bench("zen5").metrics("topdown")),
                 "frontend_bound bad_speculation backend_bound retiring smt_contention");
  ASSERT_TEXT_EQ(names_of(Bench("neoverse-n1").metrics("topdown")),
                 "frontend_stalled_cycles backend_stalled_cycles");
}

TEST(the_cpi_stack_is_a_tree) {
  const Bench bench("power10");
  const Request request = bench.metrics("CPI_TOTAL,cpi_stack");
  ASSERT_TEXT_EQ(request.quantities[1].parent, "CPI_TOTAL");
  std::vector<std::string> above{""};
  for (const Quantity& node : request.quantities) {
    ck_assert_msg(std::count(above.begin(), above.end(), node.parent) == 1, "%s", node.name.c_str());
    above.push_back(node.name);
  }
  ASSERT_NEAR(bench.value("cpi_load", {{"PM_EXEC_STALL_LOAD", 3}, {"PM_RUN_INST_CMPL", 4}}), 0.75);
  ASSERT_NEAR(bench.value("data_from_l3", {{"PM_DATA_FROM_L3", 1}, {"PM_DATA_FROM_L1MISS", 4}}), 25);
}

TEST(a_hybrid_machine_has_a_metric_for_each_kind_of_core) {
  const Bench bench("alderlake", with_metrics({{"vague", "retiring"}, {"exact", "cpu_atom@retiring@"}}));
  const Request request = bench.library.parse_request({"Retiring"}, {"cpu_atom/backend_bound/u,exact"});
  ASSERT_TEXT_EQ(names_of(request), "cpu_core/Retiring/ cpu_atom/Retiring/ cpu_atom/backend_bound/u exact");
  for (const Event& operand : request.quantities[1].operands) {
    ck_assert(operand.parts.size() == 1 && operand.best().pmu == "cpu_atom");
  }
  ASSERT_CONTAINS(bench.refusal("retiring").what(), "cpu_core/retiring/ and cpu_atom/retiring/");
  ASSERT_CONTAINS(bench.refusal("vague").what(), "differs between the kinds of core");
  ck_assert_uint_eq(bench.library.resolve("ipc").operands[0].parts.size(), 2);
}

TEST(a_users_metric_comes_first_but_changes_no_other) {
  const Bench bench("skylake", with_metrics({{"retiring", "r1"}}));
  ck_assert(bench.library.resolve("retiring").formula.is_identity());
  ck_assert(bench.metrics("topdown").quantities.back().formula.is_identity());
  ck_assert(!bench.library.resolve("builtin::retiring").formula.is_identity());
  ASSERT_NEAR(sample_value(bench.library.resolve("backend_bound")),
              sample_value(Bench("skylake").library.resolve("backend_bound")));
}

TEST(builtin_names_and_plain_events_do_not_load_linuxs_files) {
  LibraryOptions options;
  options.catalog.events_dir = scratch_file("not-a-folder", "");
  const Bench bench("power10", options);
  ck_assert_uint_eq(bench.library.parse_request({"PM_CYC,PAPI_L1_DCM,cpi_load"}, {"ipc"}).quantities.size(),
                    4);
  ck_assert(!bench.library.presets().empty());
  ASSERT_CONTAINS(bench.refusal("RUN_CPI").what(), "not-a-folder");
}

TEST_WITH_DATA(the_ice_lake_case_reads_the_same_whole_or_by_lines) {
  const Bench bench("icelakex");
  const std::string text = read_file(test_data() + "cases/icelakex-topdown-l6.txt");
  std::vector<std::string> lines;
  for (const std::string_view line : split(trimmed(text), '\n')) lines.emplace_back(line);
  const Request request = bench.library.parse_request(lines, {});
  ck_assert_uint_eq(request.bonds.size(), lines.size());
  ck_assert(names_of(bench.events(text)) == names_of(request));
}

TEST_WITH_DATA(linuxs_groups_are_as_in_perf) {
  const Bench power10("power10", with_linux_files());
  // Linux's file has 60 in the group, and 168 for the core, but defines DISPATCH_STALL_FETCH_CPI twice.
  // Ten more are of the memory controllers.
  const Request cpi = power10.metrics("CPI");
  ck_assert_uint_eq(cpi.quantities.size(), 59);
  ASSERT_TEXT_EQ(cpi.quantities[0].name, "CYCLES_PER_INSTRUCTION");
  ck_assert_uint_eq(power10.metrics("linux::*").quantities.size(), 177);

  const Bench icelake("icelakex", with_linux_files());
  ASSERT_TEXT_EQ(names_of(icelake.metrics("TopdownL1")),
                 "tma_backend_bound tma_bad_speculation tma_frontend_bound tma_retiring");
  ASSERT_TEXT_EQ(icelake.library.resolve("tma_fetch_latency").parent, "tma_frontend_bound");
  ASSERT_TEXT_EQ(Bench("alderlake", with_linux_files()).library.resolve("cpu_core/tma_fetch_latency/").parent,
                 "cpu_core/tma_frontend_bound/");
}

TEST_WITH_DATA(builtin_metrics_agree_with_linuxs) {
  const auto compare = [](const Machine& machine, const char* group, const std::string& prefix) {
    const Bench bench(machine, with_linux_files());
    const Request ours = bench.metrics(std::string("builtin::") + group);
    for (const Quantity& quantity : ours.quantities) {
      if (quantity.name == "ipc") continue;  // ours uses the kernel's generic events
      const double theirs = sample_value(bench.library.resolve("linux::" + prefix + quantity.name));
      // Linux clamps this one at zero.
      const double own = prefix.empty() || quantity.name != "bad_speculation" || theirs != 0
                             ? sample_value(quantity)
                             : std::max(sample_value(quantity), 0.0);
      ck_assert_msg(std::abs(own - theirs) < 1e-6, "%s on %s: %g, not %g", quantity.name.c_str(),
                    machine.cpu_id.c_str(), own, theirs);
    }
    return ours.quantities.size();
  };
  ck_assert_uint_eq(compare(builtin_machine("neoverse-n1"), "neoverse_n1", ""), 31);
  for (const Machine& machine : arm_machines_with_slots())
    ck_assert_uint_eq(compare(machine, "topdown", ""), 4);
  for (const char* name : {"zen4", "zen5"})
    ck_assert_uint_eq(compare(builtin_machine(name), "topdown", ""), 5);
  for (const char* name : {"skylake", "icelakex", "tigerlake", "sapphirerapids"}) {
    Machine machine = builtin_machine(name);
    machine.smt = false;
    ck_assert_uint_eq(compare(machine, "topdown", "tma_"), 4);
  }
}

TEST_WITH_DATA(every_metric_of_linux_resolves_or_lacks_something_outside_the_core) {
  std::vector<Machine> machines = arm_machines_with_slots();
  machines.push_back(relative_of("neoverse-n1", "0x00000000c00fac30", ""));
  machines.back().pmu_files["armv8_pmuv3_0"].caps["slots"] = "0x4";
  for (const std::string& name : builtin_machine_names()) machines.push_back(builtin_machine(name));
  const std::vector<std::string_view> true_reasons = split(
      "needs unc_;needs cstate_;needs power/;needs uncore_;needs cha_0/;"  // Intel's other PMUs
      "needs hv_24x7/;needs nest_;"                                        // Power's
      "needs l3_;needs umc_;_beats_;"                                      // AMD's L3, memory and fabric
      "#system_tsc_freq;leaves no event to count;on one kind of core only",
      ';');
  std::erase_if(machines, [](const Machine& machine) {
    return load_pmu_events(with_linux_files().catalog.events_dir, machine).empty();
  });
  ck_assert_uint_ge(machines.size(), 13);
  for (const Machine& machine : machines) {
    const Request request = Bench(machine, with_linux_files()).metrics("linux::*");
    std::cout << formatted("# {}: {} metrics, {} unavailable\n", machine.cpu_id, request.quantities.size(),
                           request.unavailable.size());
    ck_assert(!request.quantities.empty());
    for (const Unavailable& metric : request.unavailable) {
      const std::string reason = lower_case(metric.reason);
      const bool is_true = std::any_of(true_reasons.begin(), true_reasons.end(), [&](std::string_view part) {
        return reason.find(part) != std::string::npos;
      });
      ck_assert_msg(is_true, "%s", metric.reason.c_str());
    }
    std::cout.flush();
  }
}
