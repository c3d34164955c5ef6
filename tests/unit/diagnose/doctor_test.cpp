#include "diagnose/doctor.hpp"

#include <algorithm>
#include <cerrno>

#include "backend/perf/perf_backend.hpp"
#include "catalog/catalog.hpp"
#include "diagnose/inventory.hpp"
#include "fakes/fake_kernel.hpp"
#include "machine/topology.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// What the fake holds is not told to `machine`, so it has to be found by trial.
struct Clinic {
  explicit Clinic(const Machine& made) : kernel(made), machine(made), backend(kernel, machine) {
    machine.held_on_cpu.clear();
    for (const char* name : {"branches", "PM_BR_CMPL", "PM_BR_TAKEN_CMPL", "BR_RETIRED",
                             "BR_INST_RETIRED.NEAR_TAKEN", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS"}) {
      set_rate_if_known(name, 1);
    }
    for (const char* name : {"branch-misses", "PM_FLOP_CMPL", "PM_ST_CMPL", "PM_LD_REF_L1",
                             "BR_MIS_PRED_RETIRED", "MEM_ACCESS"}) {
      set_rate_if_known(name, 0);
    }
  }
  explicit Clinic(const char* name) : Clinic(builtin_machine(name)) {}

  // The fake's own rates are arbitrary. These are the loop's.
  void set_rate_if_known(const char* name, double rate) {
    if (machine.core_pmus.empty()) return;
    try {
      kernel.set_rate(Catalog(machine, {}).resolve(name), rate);
    } catch (const Error& error) {
      ck_assert(error.cause() == Cause::unknown_name);
    }
  }

  RunOnCpu run_on() {
    return [this](int cpu, const std::function<void()>& work) {
      kernel.move_to_cpu(cpu);
      work();
      return true;
    };
  }

  void examine() {
    Instruments instruments = instruments_of(kernel);
    instruments.run_on = run_on();
    findings = countwise::examine(backend, machine, instruments);
    ck_assert_int_eq(kernel.open_descriptors(), 0);
  }

  // "check (subject): seen remedy" for each finding with that verdict.
  std::string with(Verdict verdict) const {
    std::string text;
    for (const Finding& each : findings) {
      if (each.verdict != verdict) continue;
      text += each.check + " (" + each.subject + "): " + each.seen + ' ' + each.remedy + '\n';
    }
    return text;
  }

  std::string only_failure() {
    examine();
    std::string text = with(Verdict::failed);
    ck_assert_msg(std::count(text.begin(), text.end(), '\n') == 1, "%s", text.c_str());
    return text;
  }

  InventoryEntry listed(const std::string& name) {
    const Library library(machine, {});
    return take_inventory(library, machine, &backend, {{name + '*'}}).at(0);
  }

  FakeKernel kernel;
  Machine machine;
  perf::PerfBackend backend;
  std::vector<Finding> findings;
};

}  // namespace

TEST(a_healthy_machine_passes_on_every_kind_of_core) {
  for (const std::string& name : builtin_machine_names()) {
    Clinic clinic(name.c_str());
    clinic.examine();
    ASSERT_TEXT_EQ(name + clinic.with(Verdict::warning), name);
    ASSERT_CONTAINS(clinic.with(Verdict::ok), "all-counters");
    for (const Pmu& pmu : clinic.machine.core_pmus) {
      const std::string prefix = clinic.machine.core_pmus.size() > 1 ? pmu.name + ": " : "";
      ASSERT_CONTAINS(clinic.with(Verdict::ok), "known-count (" + prefix + "instructions");
      ASSERT_CONTAINS(clinic.with(Verdict::ok), "known-count (" + prefix + "branches");
    }
    ASSERT_TEXT_EQ(name + clinic.with(Verdict::failed), name);
  }
}

TEST(scenario_9_an_event_that_opens_and_runs_but_reads_zero_is_found) {
  Clinic clinic("zen4");
  clinic.kernel.hide(generic_encoding(clinic.machine, PERF_COUNT_HW_BRANCH_INSTRUCTIONS));
  clinic.examine();
  ASSERT_CONTAINS(clinic.with(Verdict::failed),
                  "(branches): Counted 0. It opens and runs, but does not count.");
  ASSERT_CONTAINS(clinic.with(Verdict::failed), "hypervisor");
  ASSERT_CONTAINS(clinic.with(Verdict::ok), "(instructions): Counted 4000000.");
}

TEST(scenario_17_enoent_is_a_virtual_machine) {
  const std::string failure = Clinic(machine_without_pmu()).only_failure();
  ASSERT_CONTAINS(failure, "pmu (): ");
  ASSERT_CONTAINS(failure, "virtual PMU");
}

TEST(scenario_17_eacces_is_the_paranoid_level) {
  Clinic clinic("power10");
  clinic.kernel.set_paranoid(3, false);
  ASSERT_CONTAINS(clinic.only_failure(), "perf_event_paranoid is 3. Ask an administrator");
}

TEST(scenario_17_eperm_is_seccomp) {
  Clinic clinic("power10");
  clinic.kernel.set_seccomp(true);
  ASSERT_CONTAINS(clinic.only_failure(), "A seccomp filter blocks");
}

TEST(scenario_17_emfile_is_the_descriptor_limit) {
  Clinic clinic("power10");
  clinic.kernel.fail_every(FakeKernel::Call::open, EMFILE);
  const std::string failure = clinic.only_failure();
  ASSERT_CONTAINS(failure, "descriptors (");
  ASSERT_CONTAINS(failure, "ulimit -n");
}

TEST(scenario_17_level_4_with_opening_allowed_just_works) {
  Clinic clinic("zen4");
  clinic.kernel.set_paranoid(4, true);
  clinic.examine();
  ASSERT_TEXT_EQ(clinic.with(Verdict::failed) + clinic.with(Verdict::warning), "");
  ASSERT_CONTAINS(clinic.with(Verdict::ok), "known-count (instructions)");
}

TEST(the_usual_paranoid_level_only_warns) {
  Clinic clinic("zen4");
  clinic.kernel.set_paranoid(2, false);
  clinic.examine();
  ASSERT_TEXT_EQ(clinic.with(Verdict::failed), "");
  ASSERT_CONTAINS(clinic.with(Verdict::warning), "permission (kernel mode)");
  ASSERT_CONTAINS(clinic.with(Verdict::warning), "permission (whole CPUs)");
}

TEST(the_watchdog_is_not_taken_for_another_profiler) {
  for (const char* name : {"skylake", "icelakex", "zen4", "neoverse-n1", "power10"}) {
    Machine machine = builtin_machine(name);
    machine.watchdog = true;
    Clinic clinic(machine);
    clinic.examine();
    ASSERT_TEXT_EQ(
        name + clinic.with(Verdict::warning),
        name + std::string("watchdog (): The NMI watchdog keeps a counter on every CPU. To free it, ask an "
                           "administrator to run \"sysctl kernel.nmi_watchdog=0\".\n"));
  }
}

TEST(counters_held_by_others_are_named) {
  Clinic clinic("power10");
  clinic.kernel.hold_counters(0b1010);
  clinic.examine();
  ASSERT_CONTAINS(clinic.with(Verdict::warning),
                  "Counters free on CPU 0-63: 4. Held by others: PMC2 and PMC4.");
  ASSERT_TEXT_EQ(clinic.with(Verdict::failed), "");
  clinic.kernel.hold_every_counter();
  ASSERT_CONTAINS(clinic.only_failure(), "free-counters (cpu): Counters free on CPU 0-63: 0.");
}

TEST(scenario_18_an_unknown_model_is_a_warning_and_still_counts) {
  Clinic clinic(unknown_machine(5));
  clinic.examine();
  ASSERT_TEXT_EQ(clinic.with(Verdict::failed), "");
  ASSERT_CONTAINS(clinic.with(Verdict::warning), "is unknown");
  ASSERT_CONTAINS(clinic.with(Verdict::ok), "all-counters (instructions x5)");
}

TEST(each_cpu_has_its_own_trial_and_none_is_guessed) {
  Clinic clinic("power10");
  clinic.machine.allowed_cpus = {0, 1, 2};
  const auto reasons = find_free_counters(clinic.backend, clinic.machine, [&](int cpu, const auto& work) {
    if (cpu == 1) clinic.kernel.hold_counters(0b100);
    return cpu != 2 && clinic.run_on()(cpu, work);
  });
  ck_assert(clinic.machine.held_on_cpu == (std::map<int, CounterMask>{{0, 0}, {1, 0b100}}));
  ck_assert_uint_eq(reasons.size(), 1);
  ASSERT_CONTAINS(reasons[0], "unknown on CPU 2.");

  clinic.kernel.set_paranoid(3, false);
  ASSERT_CONTAINS(find_free_counters(clinic.backend, clinic.machine, clinic.run_on()).at(0), "not permitted");
  ck_assert(clinic.machine.held_on_cpu.empty());
}

TEST(a_trial_on_the_host_puts_the_binding_back) {
  const std::vector<int> before = thread_binding();
  std::vector<int> during;
  ck_assert(run_on_cpu(before.back(), [&] { during = thread_binding(); }));
  ck_assert(during == std::vector{before.back()} && thread_binding() == before);
}

TEST(listing_really_opens_but_needs_no_free_counter) {
  Clinic clinic("power10");
  clinic.kernel.hold_every_counter();
  ck_assert(clinic.listed("PM_FLOP_CMPL").countable == true);
  ck_assert(clinic.listed("PAPI_FP_OPS").rotates);
  clinic.kernel.set_seccomp(true);
  ck_assert(clinic.listed("PM_FLOP_CMPL").countable == false);
  ASSERT_CONTAINS(clinic.listed("PAPI_FP_OPS").reason, "seccomp");
}
