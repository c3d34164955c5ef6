#include "machine/topology.hpp"

#include <sched.h>

#include <cstdlib>

#include "core/files.hpp"
#include "machine/saved.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

Machine reloaded(const Machine& machine) {
  return load_machine(scratch_file("machine.json", saved_machine_text(machine)));
}

std::string problem_with(const std::string& text) {
  const Error error = error_of([&] { load_machine(scratch_file("bad.json", text)); });
  ck_assert(error.cause() == Cause::bad_request);
  ASSERT_CONTAINS(error.problem(), "bad.json");
  return error.problem();
}

std::string problem_after(const std::string& before, const std::string& after) {
  std::string text = saved_machine_text(builtin_machine("power10"));
  return problem_with(text.replace(text.find(before), before.size(), after));
}

}  // namespace

TEST(a_builtin_hybrid_has_two_threads_only_on_its_big_cores) {
  const std::vector<Cpu> cpus = cpus_of(builtin_machine("alderlake"));
  ck_assert_uint_eq(cpus.size(), 24);
  for (const Cpu& cpu : cpus) {
    ASSERT_TEXT_EQ(cpu.pmu, cpu.number < 16 ? "cpu_core" : "cpu_atom");
    ck_assert_int_eq(cpu.core, cpu.number < 16 ? cpu.number / 2 : cpu.number - 8);
    ck_assert(cpu.allowed && cpu.held == CounterMask{0});
  }
}

TEST(smt_off_leaves_the_first_thread_of_each_core) {
  Machine machine = builtin_machine("power10");
  set_smt(machine, false);
  const Machine loaded = reloaded(machine);
  ck_assert(!loaded.smt);
  ck_assert(loaded.core_pmus[0].cpus == std::vector({0, 8, 16, 24, 32, 40, 48, 56}));
  ck_assert_int_eq(size_of(loaded).cpus, 8);
}

TEST(every_builtin_machine_and_the_host_survive_saving) {
  std::vector<Machine> machines{host_machine()};
  for (const std::string& name : builtin_machine_names()) machines.push_back(builtin_machine(name));
  for (const Machine& machine : machines) {
    const Machine loaded = reloaded(machine);
    ck_assert(!loaded.is_host);
    ck_assert(saved_machine_text(loaded) == saved_machine_text(machine));
    ck_assert_int_eq(size_of(loaded).cpus, size_of(machine).cpus);
    ck_assert_int_eq(size_of(loaded).cores, size_of(machine).cores);
    ck_assert_uint_eq(all_pmus(loaded).size(), all_pmus(machine).size());
    for (const Pmu& pmu : machine.core_pmus) {
      ASSERT_TEXT_EQ(find_core_pmu(loaded, pmu.name)->model, pmu.model);
      ck_assert(files_of(loaded, pmu.name).formats == files_of(machine, pmu.name).formats);
    }
  }
}

TEST(a_thread_must_allow_for_what_is_held_on_any_allowed_cpu) {
  Machine machine = builtin_machine("neoverse-n1");
  machine.allowed_cpus = {0, 1, 2};
  set_held_counters(machine, {{0, 1}, {1, 2}, {3, 4}});
  const Machine loaded = reloaded(machine);
  ck_assert_uint_eq(loaded.core_pmus[0].held, 3);
  ck_assert(!cpus_of(loaded)[2].held && !cpus_of(loaded)[3].allowed);
}

TEST(a_pmu_has_the_scope_that_its_cpumask_shows) {
  Machine machine = load_machine(SOURCE_DIR "/tests/machines/power10-two-sockets.json");
  machine.size = {.cpus = 8, .cores = 4, .dies = 2, .packages = 2};
  const auto scope = [&](const char* name, std::vector<int> cpus) {
    return name_of(scope_of(machine, {.name = name, .cpus = std::move(cpus)}));
  };
  ASSERT_TEXT_EQ(scope("msr", {}), "thread");
  ASSERT_TEXT_EQ(scope("arm_spe_0", {0, 1, 2, 3, 4, 5, 6, 7}), "thread");
  ASSERT_TEXT_EQ(scope("amd_l3", {0, 2, 4, 6}), "core");
  ASSERT_TEXT_EQ(scope("uncore_imc_0", {0, 4}), "package");
  ASSERT_TEXT_EQ(scope("arm_cmn_1", {4}), "node");
  machine.size = {};
  ASSERT_TEXT_EQ(scope("power", {0}), "package");
  ASSERT_TEXT_EQ(scope("cstate_core", {0}), "core");
  ASSERT_TEXT_EQ(scope("hv_24x7", {0}), "node");
}

TEST(a_scope_is_saved_and_a_file_without_one_still_gets_it) {
  Machine machine = builtin_machine("power10");
  machine.other_pmus = {{.name = "nest", .type = 20, .scope = Scope::node, .cpus = {0}}};
  ck_assert(reloaded(machine).other_pmus.at(0).scope == Scope::node);
  std::string text = saved_machine_text(machine);
  text.replace(text.find("\"scope\""), 7, "\"other\"");
  ck_assert(load_machine(scratch_file("old.json", text)).other_pmus.at(0).scope == Scope::package);
}

TEST(a_kind_of_core_with_no_cpus_is_ignored) {
  std::string text = saved_machine_text(builtin_machine("alderlake"));
  text.replace(text.find("16-23"), 5, "");
  const Machine machine = load_machine(scratch_file("no-atom.json", text));
  ck_assert_uint_eq(machine.core_pmus.size(), 1);
  ASSERT_TEXT_EQ(machine.core_pmus[0].name, "cpu_core");
}

TEST(a_byte_order_mark_and_crlf_change_nothing) {
  const std::string clean = saved_machine_text(builtin_machine("zen4"));
  std::string text = "\xef\xbb\xbf";
  for (const char letter : clean) text += letter == '\n' ? "\r\n\r\n" : std::string(1, letter);
  ck_assert(saved_machine_text(load_machine(scratch_file("windows.json", text))) == clean);
}

TEST(a_damaged_machine_file_is_refused_by_field) {
  ASSERT_CONTAINS(problem_with(""), "is not JSON");
  ASSERT_CONTAINS(problem_with("{\n\"kind\": }"), "line 2");
  ASSERT_CONTAINS(problem_with("[1]"), "is not a saved machine");
  ASSERT_CONTAINS(problem_with(std::string(1'000'000, '[')), "limit of 16 levels");
  ASSERT_CONTAINS(problem_after("\"format\": 1", "\"format\": 2"), "has format 2");
  ASSERT_CONTAINS(problem_after("\"smt\": true", "\"smt\": 3"), "\"smt\" must be true or false");
  ASSERT_CONTAINS(problem_after("\"type\": 4", "\"typo\": 4"), "\"core_pmus[0].type\" is missing");
  ASSERT_CONTAINS(problem_after("_ms\": 4", "_ms\": -4"), "rotation_interval_ms\" must be a whole number");
  ASSERT_CONTAINS(problem_after("0-63", "0-64"), "\"allowed_cpus\" must name CPUs of the topology");
  ASSERT_CONTAINS(problem_after("<topology", "<typology"), "hwloc cannot read");
  std::string nested;
  for (int level = 0; level < 100'000; ++level) nested += R"(<object type=\"Group\">)";
  ASSERT_CONTAINS(problem_after("<info", nested + "<info"), "hwloc cannot read");
  ASSERT_CONTAINS(error_of([] { machine_called("power12"); }).remedy(), "power10");
}

TEST(binding_takes_effect_or_changes_nothing) {
  const std::vector<int> before = thread_binding();
  ck_assert(!bind_thread({60'000}));
  ck_assert(thread_binding() == before);
  ck_assert(bind_thread({before.back()}));
  ck_assert(thread_binding() == std::vector{before.back()});
  // A process is allowed the CPUs of all its threads, and the thread sanitizer has one of its own.
  for (const std::string& thread : list_folder("/proc/self/task")) {
    cpu_set_t set;
    ck_assert_int_eq(sched_getaffinity(0, sizeof set, &set), 0);
    ck_assert_int_eq(sched_setaffinity(std::stoi(thread), sizeof set, &set), 0);
  }
  for (const Cpu& cpu : cpus_of(host_machine())) ck_assert(cpu.allowed == (cpu.number == before.back()));
}

TEST(binding_on_a_made_up_topology_is_not_claimed) {
  setenv("HWLOC_SYNTHETIC", "core:4 pu:1", 1);
  ck_assert(!bind_thread({0}));
}
