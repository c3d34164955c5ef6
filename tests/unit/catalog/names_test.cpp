#include "unit/catalog/codes.hpp"

using namespace countwise;
using namespace countwise::test;

TEST(every_spelling_resolves_and_is_echoed_as_typed) {
  enable_libpfm_for_other_machines();
  const On icelake("icelakex"), power("power10");
  ASSERT_TEXT_EQ(icelake.codes("INST_RETIRED.ANY"), "0xc0");
  ASSERT_TEXT_EQ(icelake.codes("inst_retired:any"), "0xc0");
  ASSERT_TEXT_EQ(icelake.codes("r1d3"), "0x1d3");
  ASSERT_TEXT_EQ(icelake.codes("cpu/umask=0x1,event=0xd3/"), "0x1d3");
  ASSERT_TEXT_EQ(icelake.codes("MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM"), "0x1d3");
  ASSERT_TEXT_EQ(icelake.codes("cycles"), "0x3c");
  for (const char* name : {"power10::pm_cyc", " PM_CYC ", "cycles", "perf::CPU-CYCLES", "cpu/PM_CYC/"}) {
    ASSERT_TEXT_EQ(power.codes(name), "0x600f4 0x100f0 0x2001e 0x3001e 0x4001e");
    ASSERT_TEXT_EQ(power.catalog.resolve(name).name, name);
  }
  ck_assert(power.error("PM_CYCC").cause() == Cause::unknown_name);
  ASSERT_TEXT_EQ(power.error("PM_CYCC").remedy(), "Did you mean PM_CYC?");
}

namespace {

Machine unknown_cpu(const char* like, const char* cpu_id) {
  Machine machine = builtin_machine(like);
  machine.cpu_id = cpu_id;
  for (Pmu& pmu : machine.core_pmus) {
    pmu.cpu_id = cpu_id;
    pmu.model.clear();
  }
  return machine;
}

}  // namespace

TEST(events_of_the_kernel_count_in_kernel_mode) {
  const On host(host_machine());
  for (const char* name : {"perf::CONTEXT-SWITCHES", "cs", "cpu-migrations", "cgroup-switches"}) {
    ck_assert_uint_eq(host.first(name).type, software_type);
    ck_assert_int_eq(host.first(name).modes, user_mode | kernel_mode);
  }
  ck_assert_int_eq(host.first("cs:u").modes, user_mode);
  ck_assert_int_eq(host.first("page-faults").modes, 0);
}

TEST(an_unknown_cpu_has_generic_sysfs_and_raw_events) {
  const On intel(unknown_cpu("icelakex", "GenuineIntel-6-FE-0"));
  ck_assert_uint_eq(intel.first("instructions").type, generic_type);
  ASSERT_TEXT_EQ(intel.codes("instructions"), "0x1");
  ck_assert_uint_eq(intel.first("L1-dcache-load-misses").type, cache_type);
  ASSERT_TEXT_EQ(intel.codes("topdown-retiring"), "0x8000");
  ASSERT_TEXT_EQ(intel.codes("perf_raw::r01D3"), "0x1d3");
  ASSERT_TEXT_EQ(intel.first("msr/tsc/").pmu, "msr");
  ASSERT_CONTAINS(intel.error("INST_RETIRED.ANY").remedy(), "--events-dir");
  ASSERT_CONTAINS(intel.error("cpu/cycles,cmask=1/").problem(), "generic event");
}

TEST(an_unknown_arm_core_has_the_architectural_events_that_it_shows) {
  Machine machine = unknown_cpu("neoverse-n1", "0x00000000510f0010");
  ASSERT_TEXT_EQ(On(machine).codes("L1D_CACHE"), "0x4");
  ASSERT_TEXT_EQ(On(machine).codes("L1D_CACHE_RD"), "unknown");
  machine.pmu_files["armv8_pmuv3_0"].events = {{"inst_retired", "event=0x0008"}};
  ASSERT_TEXT_EQ(On(machine).codes("INST_RETIRED"), "0x8");
  ASSERT_TEXT_EQ(On(machine).codes("L1D_CACHE"), "unknown");
}

TEST(hardware_names_resolve_without_a_pmu) {
  Machine machine = builtin_machine("zen4");
  machine.core_pmus.clear();
  const On bare(machine);
  ASSERT_TEXT_EQ(bare.first("cycles").pmu, "");
  ASSERT_TEXT_EQ(bare.codes("cycles"), "0x76");
  ASSERT_TEXT_EQ(bare.codes("cpu/event=0x1a0,umask=1/"), "0x1000001a0");
}

TEST(one_event_has_one_set_of_encodings) {
  enable_libpfm_for_other_machines();
  const std::vector<std::vector<const char*>> rows{
      {"icelakex", "cycles", "CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED:THREAD_P", "UNHALTED_CORE_CYCLES",
       "r3c"},
      {"icelakex", "instructions", "icx::INST_RETIRED:ANY", "INSTRUCTIONS_RETIRED", "cpu/instructions/"},
      {"icelakex", "ref-cycles", "UNHALTED_REFERENCE_CYCLES", "CPU_CLK_UNHALTED.REF_TSC"},
      {"icelakex", "slots", "TOPDOWN.SLOTS", "icx::TOPDOWN:SLOTS", "perf::slots", "cpu/slots/"},
      {"icelakex", "UOPS_EXECUTED:CORE:c=1:e", "cpu/UOPS_EXECUTED.CORE,cmask=1,edge/", "r10402b1"},
      {"skylake", "branches", "BR_INST_RETIRED:ALL_BRANCHES", "PERF_COUNT_HW_BRANCH_INSTRUCTIONS"},
      {"zen4", "instructions", "RETIRED_INSTRUCTIONS"},
      {"neoverse-n1", "cycles", "CPU_CYCLES", "arm_n1::cpu_cycles", "r11", "armv8_pmuv3_0/event=0x11/"},
      {"power10", "instructions", "PM_INST_CMPL"},
      {"power10", "branches", "PM_BR_FIN"},
      {"power9", "branch-misses", "PM_BR_MPRED_CMPL"},
      {"power10", "LLC-store-misses", "perf::PERF_COUNT_HW_CACHE_LL:WRITE",
       "perf_count_hw_cache_ll:miss:write"}};
  for (const auto& row : rows) {
    const On on(row[0]);
    for (std::size_t index = 2; index < row.size(); ++index) {
      ck_assert_msg(on.catalog.resolve(row[index]).parts == on.catalog.resolve(row[1]).parts, "%s is %s",
                    row[index], on.codes(row[index]).c_str());
    }
  }
}

TEST(libpfm_gives_the_extra_register_and_keeps_the_precise_code) {
  enable_libpfm_for_other_machines();
  const On icelake("icelakex");
  ASSERT_TEXT_EQ(icelake.codes("INST_RETIRED:PREC_DIST"), "0x100");
  ASSERT_TEXT_EQ(icelake.codes("FRONTEND_RETIRED.L1I_MISS"), "0x1c6+0x12");
  ASSERT_TEXT_EQ(icelake.codes("MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=32"), "0x1cd+0x20");
  ASSERT_TEXT_EQ(icelake.codes("icx::TOPDOWN:BACKEND_BOUND_SLOTS"), "0x2a4");
  ASSERT_CONTAINS(icelake.error("INST_RETIRED.NONE").remedy(), "ANY_P");
  ck_assert(icelake.error("INST_RETIRED.NONE").cause() == Cause::bad_qualifier);
}

TEST(a_hybrid_has_encodings_for_each_kind_of_core) {
  const On hybrid("alderlake");
  ASSERT_TEXT_EQ(hybrid.codes("cycles"), "cpu_core:0x3c cpu_atom:0x3c");
  ASSERT_TEXT_EQ(hybrid.codes("cpu_atom/cycles/"), "cpu_atom:0x3c");
  ASSERT_TEXT_EQ(hybrid.codes("adl_grt::INST_RETIRED:ANY"), "cpu_atom:0xc0");
  ASSERT_TEXT_EQ(hybrid.codes("slots"), "cpu_core:0x400");
  ASSERT_TEXT_EQ(hybrid.codes("cpu_atom/slots/"), "unknown");
  ASSERT_TEXT_EQ(hybrid.codes("topdown-retiring"), "cpu_core:0x8000 cpu_atom:0xc2");
  ASSERT_TEXT_EQ(hybrid.codes("bus-cycles"), "cpu_core:0x400000006 cpu_atom:0xa00000006");
  ck_assert(hybrid.error("msr/tsc,cpu=cpu_core/").cause() == Cause::unsupported);
}

TEST(power_events_have_their_alternatives) {
  const On power("power10");
  ASSERT_TEXT_EQ(power.codes("PM_DATA_FROM_L2MISS"),
                 "0x3c0000001c040 0x200fe 0x3c0000003c040 0x3c0000004c040");
  ASSERT_TEXT_EQ(power.codes("PM_L2_INST_MISS"), "0x36880 0xf0000046080");
  ASSERT_TEXT_EQ(power.codes("PM_CYC_ALT2"), "0x2001e");
  ASSERT_TEXT_EQ(power.codes("r100f0"), "0x100f0");
  ck_assert_uint_eq(power.first("PM_RUN_CYC").config, 0x600f4);
  ck_assert_uint_eq(power.first("PM_RUN_INST_CMPL").config, 0x500fa);
  ck_assert(power.codes("PM_RUN_CYC") != power.codes("PM_CYC"));
  ASSERT_TEXT_EQ(On("power9").codes("PM_LD_MISS_L1"), "0x3e054 0x400f0");
}

TEST(power10_lists_971_events_and_33_count_at_half_rate) {
  const On power("power10");
  const std::vector<EventListing> events = power.catalog.list(EventSource::native);
  ck_assert_uint_eq(events.size(), 971);
  int half_rate = 0;
  for (const EventListing& event : events) {
    const bool doubled = power.catalog.resolve(event.name).factor == 2;
    half_rate += doubled ? 1 : 0;
    ck_assert_msg(event.description.starts_with("[Factor 2") == doubled, "%s", event.name.c_str());
    ck_assert_msg(doubled || event.description.find("multiplied by 2") == std::string::npos, "%s",
                  event.name.c_str());
    ASSERT_TEXT_EQ(power.catalog.description_of(event.name), event.description);
  }
  ck_assert_int_eq(half_rate, 33);
  ASSERT_TEXT_EQ(joined(power.catalog.libpfm_pmu_names(), " "), "power10 perf perf_raw");
}

TEST(whatever_is_listed_resolves_with_each_of_its_qualifiers) {
  for (const char* name : {"power9", "neoverse-n1", "alderlake"}) {
    const On on(name);
    for (const EventSource source : {EventSource::native, EventSource::kernel, EventSource::sysfs}) {
      if (source == EventSource::native && on.machine.architecture == "x86") continue;
      const std::vector<EventListing> events = on.catalog.list(source);
      for (const EventListing& event : events) {
        ck_assert_msg(
            on.catalog.find(event.name) && on.catalog.description_of(event.name) == event.description, "%s",
            event.name.c_str());
      }
      if (events.empty()) continue;
      for (const Qualifier& qualifier : on.catalog.qualifiers_of(events[0].name)) {
        ck_assert(on.catalog.find(events[0].name + ":" + qualifier.name));
      }
    }
  }
}

TEST(modifiers_mean_what_they_do_in_stock_papi_and_perf) {
  const On power("power10");
  const std::vector<std::pair<const char*, Modes>> modes{
      {"PM_CYC", 0},         {"PM_CYC:u", 1},       {"PM_CYC:k", 2},      {"cycles:uk", 3},
      {"PM_CYC:u=1:k=0", 1}, {"PM_CYC:U=0:K=1", 2}, {"PM_CYC:k=1", 3},    {"PM_CYC:k=0", 1},
      {"PM_CYC:u=0", 2},     {"PM_CYC : u : h", 5}, {"cpu/event=2/k", 2}, {"cpu/PM_CYC/:u", 1}};
  for (const auto& [name, expected] : modes) ck_assert_msg(power.first(name).modes == expected, "%s", name);
  const Encoding all = power.first("PM_CYC:period=1000:cpu=3:excl:mg:precise=2:pinned:freq=10");
  ck_assert(all.period == 1000 && all.cpu == 3 && all.exclusive && all.precise_ip == 2);
  ck_assert(all.exclude_host && !all.exclude_guest);
  ck_assert(power.first("cycles:Hpp").exclude_guest && power.first("cycles:Hpp").precise_ip == 2);
  ck_assert_uint_eq(power.first("cpu/event=2,period=7,name=mine/").period, 7);
}

TEST(terms_may_follow_an_event_and_give_it_a_label) {
  const On icelake("icelakex");
  for (const char* name : {"software/config=2,name=mine/", "page-faults/name=mine/", "faults/name='mine'/"}) {
    const Event event = icelake.catalog.resolve(name);
    ASSERT_TEXT_EQ(event.label, "mine");
    ck_assert(event.parts == icelake.catalog.resolve("page-faults").parts);
  }
  ck_assert_int_eq(icelake.first("page-faults/name=mine/k").modes, kernel_mode);
  ASSERT_TEXT_EQ(icelake.codes("branches/cmask=1/"), "0x10000c4");
  ASSERT_CONTAINS(icelake.error("page-faults/name=/").problem(), "the name is blank");
  ASSERT_CONTAINS(icelake.error("page-faults/cmask=1/").problem(), "not a field");
}

TEST(a_format_may_use_config3) {
  Machine machine = builtin_machine("neoverse-n1");
  machine.other_pmus.push_back({.name = "arm_spe_0", .type = 20});
  machine.pmu_files["arm_spe_0"].formats = {{"inv_event_filter", "config3:4-63"}};
  ck_assert_uint_eq(On(machine).first("arm_spe_0/inv_event_filter=0x12/").config3, 0x120);
  ck_assert_uint_eq(On(machine).first("arm_spe_0/config3=7/").config3, 7);
}

TEST(a_bad_qualifier_is_an_error_only_for_a_known_event) {
  const On power("power10");
  for (const char* name : {"PM_CYC:x", "PM_CYC:u=7", "PM_CYC:u=0:k=0", "PM_CYC:u:u=0", "PM_CYC:precise=4",
                           "PM_CYC:c=1", "cs:cpu=99999999999", "cycles:pppp", "cpu/pmc=16/", "cpu/nothing=1/",
                           "cpu/event=x/", "cpu//", "cpu/event=2", "cpu/event=2/x", "cpu/PM_CYC:u/",
                           "cpu/PM_CYC,PM_FLOP_CMPL/", "mem:here", "mem:0x10:wx", "mem:0x10/0"}) {
    ck_assert_msg(power.error(name).cause() == Cause::bad_qualifier, "%s", name);
  }
  for (const char* name :
       {"NOTHING:u=7", "rapl:::PACKAGE_ENERGY", "icx_unc_cha0::UNC_CHA_CLOCKTICKS", "arm_n1::PM_CYC", "", ":",
        "::", "/", "r", "r10000000000000000", "nothing/event=1/", "cpu/NOTHING/", "PM_CYC\x1b"}) {
    ck_assert_msg(!power.catalog.find(name), "%s", name);
    ck_assert(power.error(name).cause() == Cause::unknown_name);
  }
  ASSERT_CONTAINS(power.error("PM_CYC\x1b").problem(), "PM_CYC\\x1b");
  ASSERT_CONTAINS(power.error(std::string(max_event_name_length + 1, 'a')).problem(), "limit of 1024");
  ASSERT_TEXT_EQ(power.error("cylces:u").remedy(), "Did you mean cycles?");
}

TEST(breakpoints_and_duration) {
  const On on("skylake");
  const Encoding write = on.first("mem:0x601040/8:w:u");
  ck_assert(write.type == breakpoint_type && write.config1 == 0x601040 && write.config2 == 8);
  ck_assert(write.bp_type == 2 && write.modes == user_mode);
  ck_assert(on.first("mem:4096").bp_type == 3 && on.first("mem:4096").config2 == 4);
  ck_assert_uint_eq(on.first("mem:0x1000:x").config2, 8);
  ck_assert_uint_eq(on.first("duration_time").type, duration_type);
}

TEST(a_tracepoint_resolves_or_the_error_says_how_to_get_them) {
  const On host(host_machine());
  if (host.catalog.list(EventSource::tracepoint).empty()) {
    ASSERT_CONTAINS(host.error("sched:sched_switch").remedy(), "mount tracefs");
    return;
  }
  ck_assert_uint_eq(host.first("sched:sched_switch").type, tracepoint_type);
  ck_assert_int_eq(host.first("perf::SCHED:SCHED_SWITCH").modes, user_mode | kernel_mode);
  ASSERT_TEXT_EQ(host.error("sched:sched_swich").remedy(), "Did you mean sched:sched_switch?");
  ASSERT_TEXT_EQ(host.codes("sched:../sched/sched_switch"), "unknown");
}
