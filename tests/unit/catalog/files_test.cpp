#include "core/files.hpp"
#include "catalog/pmu_events.hpp"
#include "core/tables.hpp"
#include "machine/cpu_model.hpp"
#include "unit/catalog/codes.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

CatalogOptions linux_events() {
  return {test_data() + "pmu-events", {}};
}

CatalogOptions user_file(const std::string& name, const std::string& text) {
  return {"", {scratch_file(name, text)}};
}

Machine arm_core(const char* cpu_id) {
  Machine machine = builtin_machine("neoverse-n1");
  machine.cpu_id = machine.core_pmus[0].cpu_id = cpu_id;
  machine.core_pmus[0].model = cpu_model("arm64", cpu_id, machine.core_pmus[0].name);
  return machine;
}

std::string problem_with(const std::string& name, const std::string& text) {
  return On("skylake", user_file(name, text)).error("cycles").problem();
}

}  // namespace

TEST_WITH_DATA(every_event_in_linuxs_files_loads_and_encodes) {
  std::vector<Machine> machines{arm_core("0x00000000c00fac30")};
  for (const std::string& name : builtin_machine_names()) machines.push_back(builtin_machine(name));
  // The data has no files for the newest.
  std::erase_if(machines, [](const Machine& machine) {
    return load_pmu_events(linux_events().events_dir, machine).empty();
  });
  ck_assert_uint_ge(machines.size(), 13);
  for (const Machine& machine : machines) {
    const On on(machine, linux_events());
    std::size_t events = 0;
    for (const PmuEventsEntry& entry : load_pmu_events(linux_events().events_dir, machine)) {
      ck_assert(entry.fields.contains("EventName") || entry.fields.contains("MetricExpr"));
      const std::string name(entry.field("EventName"));
      if (name.empty()) continue;
      ck_assert_msg(on.catalog.find_operand(name) && on.catalog.find(name), "%s", name.c_str());
      ++events;
    }
    ck_assert_msg(events > 100, "%s has %zu events", machine.cpu_id.c_str(), events);
  }
}

TEST_WITH_DATA(pmu_events_are_encoded_through_the_formats) {
  const On icelake("icelakex", linux_events());
  ASSERT_TEXT_EQ(icelake.operand("CYCLE_ACTIVITY.STALLS_MEM_ANY"), "0x140014a3");
  ASSERT_TEXT_EQ(icelake.operand("frontend_retired:l1i_miss"), "0x1c6+0x12");
  ASSERT_TEXT_EQ(icelake.operand("OCR.DEMAND_DATA_RD.L3_HIT"), "0x1b7+0x3f803c0001");
  ASSERT_TEXT_EQ(icelake.operand("INST_RETIRED.PREC_DIST"), "0x100");
  ASSERT_TEXT_EQ(icelake.operand("cpu/EXE_ACTIVITY.3_PORTS_UTIL,umask=0x80/"), "0x80a6");
  ASSERT_TEXT_EQ(icelake.operand("UNC_CHA_CLOCKTICKS"), "unknown");
  ASSERT_TEXT_EQ(On("skylake", linux_events()).operand("CPU_CLK_UNHALTED.THREAD_ANY"), "0x20003c");
  ASSERT_TEXT_EQ(On("zen4", linux_events()).codes("de_no_dispatch_per_slot.backend_stalls"), "0x100001ea0");
  const On hybrid("alderlake", {test_data() + "pmu-events/arch/", {}});
  ASSERT_TEXT_EQ(hybrid.operand("BR_INST_RETIRED.COND"), "cpu_core:0x11c4 cpu_atom:0x7ec4");
  ASSERT_TEXT_EQ(hybrid.operand("cpu_atom/BR_INST_RETIRED.COND/k"), "cpu_atom:0x7ec4");
}

TEST_WITH_DATA(power_operands_have_the_alternatives_and_no_factor) {
  const On power("power10", linux_events());
  for (const char* name :
       {"PM_CYC", "PM_RUN_CYC", "PM_RUN_INST_CMPL", "PM_DATA_FROM_L2", "PM_L2_ST", "PM_DATA_FROM_L3MISS"}) {
    ASSERT_TEXT_EQ(power.operand(name), power.codes(name));
  }
  ASSERT_TEXT_EQ(power.operand("PM_L2_ST_HIT"), "0xf0000026880 0x10000046880");
  ck_assert_int_eq(power.catalog.find_operand("PM_L2_ST")->factor, 1);
  const On power9("power9", linux_events());
  ASSERT_TEXT_EQ(power9.operand("PM_HWSYNC"), "0xd0b0");
  ASSERT_TEXT_EQ(power9.codes("PM_HWSYNC"), "0x50a0");
}

TEST_WITH_DATA(the_21_new_power10_events_work) {
  const On power("power10");
  const std::string text = read_file(test_data() + "power10/new-events.tsv");
  ck_assert_uint_eq(table_rows(text).size(), 21);
  for (const TableRow& row : table_rows(text)) {
    ck_assert_uint_eq(power.first(row.fields[0]).config, parse_unsigned(row.fields[1]).value_or(0));
    ck_assert(!power.catalog.description_of(row.fields[0]).empty());
  }
}

TEST_WITH_DATA(a_cpu_that_the_folder_lacks_has_no_entries) {
  Machine machine = builtin_machine("skylake");
  for (const char* cpu_id : {"GenuineIntel-6-55-4", "GenuineIntel-6-FE-0", "GenuineIntel-6-5-E", ""}) {
    machine.cpu_id = machine.core_pmus[0].cpu_id = cpu_id;
    ck_assert_msg(load_pmu_events(linux_events().events_dir, machine).empty(), "%s", cpu_id);
  }
}

TEST(a_wrong_folder_matters_only_when_it_is_needed) {
  const On power("power10", {SOURCE_DIR "/data", {}});
  ASSERT_TEXT_EQ(power.codes("PM_FLOP_CMPL"), "0x100f4");
  ASSERT_CONTAINS(power.error("PM_OTHER").problem(), "is not a folder of Linux's pmu-events");
}

TEST(a_users_table_in_format_1) {
  const On power("power10", user_file("mine.tsv",
                                      "\xef\xbb\xbf"
                                      "format\t1\r\n# mine\r\n\r\n"
                                      " MY_LOADS \t0x100FC, 0x200fc,\tMy \x1b loads\t2\r\n"
                                      "MY_LOADS_ALT\tr300fc\r\n"
                                      "my.marked\tcpu/event=0x40, mark=1/\r\n"
                                      "PM_FLOP_CMPL\t0x200f4\r\n"));
  ASSERT_TEXT_EQ(power.codes("my_loads:u"), "0x100fc 0x200fc 0x300fc");
  ck_assert_int_eq(power.catalog.resolve("MY_LOADS").factor, 2);
  ASSERT_CONTAINS(power.catalog.description_of("MY_LOADS"), "My \\x1b loads");
  ASSERT_TEXT_EQ(power.codes("MY:MARKED"), "0x140");
  ASSERT_TEXT_EQ(power.codes("PM_FLOP_CMPL"), "0x200f4");
  ck_assert_uint_eq(power.catalog.list(EventSource::user).size(), 4);
  ck_assert_uint_eq(power.catalog.list(EventSource::native).size(), 970);
}

TEST(a_users_json) {
  const On hybrid("alderlake", user_file("mine.JSON", R"([
      {"EventName": "MINE", "EventCode": "0xd3", "UMask": 1, "CounterMask": "2", "Unit": "cpu_atom"},
      {"MetricName": "left_to_the_metric_layer", "MetricExpr": "MINE"}])"));
  ASSERT_TEXT_EQ(hybrid.codes("mine"), "cpu_atom:0x20001d3");
}

TEST(faults_in_a_users_file_name_the_file_and_the_line) {
  ASSERT_CONTAINS(problem_with("a.tsv", "A\t0x1\nB 0x2\n"), "a.tsv:2: The line is not");
  ASSERT_CONTAINS(problem_with("b.tsv", "\nA\t10068\n"), "b.tsv:2: \"10068\" is not a code");
  ASSERT_CONTAINS(problem_with("c.tsv", "A\t0x1\na\t0x2\n"), "c.tsv:2: a is defined twice");
  ASSERT_CONTAINS(problem_with("d.tsv", "A\tumask=0x100\n"), "d.tsv:1: In \"A\", \"umask=0x100\" is not");
  ASSERT_CONTAINS(problem_with("e.tsv", "A\t0x1\tx\t0\n"), "e.tsv:1: The factor");
  ASSERT_CONTAINS(problem_with("f.tsv", "format\t2\n"), "only format 1");
  ASSERT_CONTAINS(problem_with("g.tsv", "A:B\t0x1\n"), "cannot name an event");
  ASSERT_CONTAINS(problem_with("h.tsv", std::string(20 * max_user_events, '\n')), "limit of 100000 events");
  ASSERT_CONTAINS(problem_with("a.json", "[\n{\"EventName\": \"A\", \"EventCode\": \"x\"}]"),
                  "a.json:2: The EventCode");
  ASSERT_CONTAINS(problem_with("b.json", "[\n{]"),
                  "b.json is not valid JSON: parse error at line 2, column 2");
  ASSERT_CONTAINS(problem_with("c.json", std::string(1000000, '[')), "c.json is not an array of objects");
  ASSERT_CONTAINS(problem_with("d.json", R"([{"eventname": "A"}])"), "lacks its EventName");
  ASSERT_CONTAINS(On("skylake", {"", {"absent.tsv"}}).error("cycles").problem(), "Cannot read absent.tsv");
}
