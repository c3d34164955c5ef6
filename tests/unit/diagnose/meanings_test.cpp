#include "diagnose/meanings.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "diagnose/doctor_file.hpp"
#include "machine/saved.hpp"
#include "unit/count/rig.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using namespace countwise::test;

namespace {

// An event, and the traits whose sum it counts.
using Wiring = std::map<std::string, std::string>;

// From Arm's descriptions of the events, and not from our formulas.
const Wiring sound_core{{"INST_RETIRED", "instructions"},
                        {"BR_RETIRED", "branches"},
                        {"BR_MIS_PRED_RETIRED", "mispredictions"},
                        {"LD_SPEC", "loads"},
                        {"ST_SPEC", "stores"},
                        {"VFP_SPEC", "scalar_instructions"},
                        {"ASE_SPEC", "vector_instructions"},
                        {"L1D_CACHE", "loads stores"},
                        {"L1D_CACHE_RD", "loads"},
                        {"L1D_CACHE_WR", "stores"},
                        {"L1D_CACHE_REFILL", "l1_misses"},
                        {"L1D_CACHE_REFILL_RD", "l1_misses"},
                        {"L1D_CACHE_WB", "memory_writes"},
                        {"L1I_CACHE_REFILL", ""},
                        {"L2D_CACHE", "l1_misses"},
                        {"L2D_CACHE_RD", "l1_misses"},
                        {"L2D_CACHE_WR", "memory_writes"},
                        {"L2D_CACHE_REFILL", "l2_misses"},
                        {"L2D_CACHE_REFILL_RD", "l2_misses"},
                        {"L2D_CACHE_WB", "memory_writes"},
                        {"LL_CACHE_RD", "l2_misses"},
                        {"LL_CACHE_MISS_RD", "memory_reads"},
                        {"DTLB_WALK", "tlb_misses"},
                        {"ITLB_WALK", ""}};

Machine n1_alone() {
  Machine machine = builtin_machine("neoverse-n1");
  machine.other_pmus.clear();
  return machine;
}

// The real workloads' traits on a fake Neoverse N1, where an iteration takes a nanosecond.
std::vector<Observation> observe_core(const Wiring& wiring) {
  Rig rig(n1_alone());
  const auto cache = [](std::uint64_t kibibytes) {
    return Cache{.bytes = kibibytes << 10, .line_bytes = 64, .cpus = {0}};
  };
  std::vector<Workload> workloads =
      workloads_for({cache(64), cache(1024), cache(32768)}, std::uint64_t{64} << 30);
  for (Workload& workload : workloads) {
    workload.prepare = [&]() -> Workload::Run {
      for (const auto& [event, traits] : wiring) {
        double rate = 0;
        for (const std::string_view trait : split(traits, ' ')) rate += workload.traits[std::string(trait)];
        rig.set_rate(event, rate);
      }
      return [&](std::uint64_t iterations) { rig.kernel.run(iterations); };
    };
  }
  return observe_workloads(rig.session(), rig.machine.core_pmus[0], workloads);
}

Meanings judged(const std::vector<Observation>& observations, const Machine& machine = n1_alone()) {
  return judge_meanings(Library(machine, {}), machine, observations);
}

// The first sentence of each finding that is a warning or a failure.
std::string faults_in(const Meanings& meanings) {
  std::string text;
  for (const Finding& finding : meanings.findings) {
    if (finding.verdict == Verdict::failed || finding.verdict == Verdict::warning)
      text += finding.subject + ": " + finding.seen.substr(0, finding.seen.find(". ")) + '\n';
  }
  return text;
}

Wiring faulty_core() {
  Wiring wiring = sound_core;
  wiring["INST_RETIRED"] = "instructions instructions";
  wiring["L1D_CACHE_REFILL_RD"] = "";
  std::swap(wiring["LD_SPEC"], wiring["ST_SPEC"]);
  return wiring;
}

}  // namespace

TEST(a_sound_core_has_no_wrong_meaning) {
  const Meanings meanings = judged(observe_core(sound_core));
  ASSERT_TEXT_EQ(faults_in(meanings), "");
  ck_assert_int_ge(std::ranges::count(meanings.findings, Verdict::ok, &Finding::verdict), 40);
}

TEST(a_double_count_a_dead_event_and_a_swapped_pair_get_exactly_their_verdicts) {
  ASSERT_TEXT_EQ(faults_in(judged(observe_core(faulty_core()))),
                 "PAPI_L1_LDM: It opens and runs, but does not count\n"
                 "PAPI_TOT_INS: It counts 2.00 times what it should\n"
                 "PAPI_LD_INS: It counts what PAPI_SR_INS should\n"
                 "PAPI_SR_INS: It counts what PAPI_LD_INS should\n");
}

TEST(the_file_to_send_back_replays_to_the_same_verdicts) {
  const std::vector<Observation> observations = observe_core(faulty_core());
  const std::string file = scratch_file("doctor.json", doctor_json({}, n1_alone(), observations));
  ASSERT_TEXT_EQ(faults_in(judged(load_observations(file), load_machine(file))),
                 faults_in(judged(observations)));
}

TEST(an_installed_failure_makes_the_preset_suspect_on_that_model_alone) {
  LibraryOptions options;
  options.self_test_file = scratch_file("self-test.tsv", "");
  install_self_test(options.self_test_file, n1_alone(), judged(observe_core(faulty_core())).failures);
  for (const char* const machine : {"neoverse-n1", "neoverse-v2"}) {
    Rig rig(builtin_machine(machine), options);
    const std::vector<Reading> readings =
        rig.count_for(*rig.measure({"PAPI_LD_INS,PAPI_BR_INS"}, false), millisecond);
    ck_assert((readings[0].reason == Reason::failed_self_test) == (rig.machine.name == "neoverse-n1"));
    ck_assert((readings[0].status == Status::suspect) == (rig.machine.name == "neoverse-n1"));
    ck_assert(readings[1].status == Status::exact);
  }
}
