// Each CPU's samples, through the real sampler and the fake kernel. The tables say what each driver in Linux
// reports, in the words of its own header.
#include "backend/data_events.hpp"
#include "fakes/memory_kernel.hpp"
#include "probe/memory_sampling.hpp"
#include "unit/harness.hpp"

using namespace countwise;
using test::MemoryKernel;

namespace {

// Headers before Linux 5.18 lack some of these.
constexpr std::uint64_t hops(std::uint64_t distance) {
  return (distance + 1) << 43;
}
constexpr std::uint64_t a_load = PERF_MEM_S(OP, LOAD), a_store = PERF_MEM_S(OP, STORE),
                        a_hit = PERF_MEM_S(LVL, HIT), a_miss = PERF_MEM_S(LVL, MISS),
                        far = PERF_MEM_S(REMOTE, REMOTE), modified = PERF_MEM_S(SNOOP, HITM),
                        snooped = PERF_MEM_S(SNOOP, HIT), no_number = PERF_MEM_S(LVLNUM, NA);
#define OLD(level) PERF_MEM_S(LVL, level)
#define NUMBER(level) PERF_MEM_S(LVLNUM, level)

struct SourceCase {
  const char* meaning;
  std::uint64_t bits;
  Level level;
  bool is_contended = false;
};

struct SourceRig {
  explicit SourceRig(Machine machine, const std::function<void(MemoryKernel&)>& prepare = {})
      : kernel(std::move(machine)) {
    kernel.set_paranoid(2, false);
    if (prepare) prepare(kernel);
    job = {.events = memory_events_of(kernel.machine(), {}),
           .thread = MemoryKernel::first_thread,
           .starts_on_exec = false};
    sampler.emplace(kernel, kernel, kernel.machine(), job).start();
  }

  std::vector<DataSample> samples() {
    DataRecords records;
    sampler->collect({}, records);
    return records.samples;
  }

  std::vector<DataOutcome> outcomes() {
    DataRecords records;
    return sampler->finish(records);
  }

  void check(std::uint64_t config, Access access, const std::vector<SourceCase>& cases) {
    for (const SourceCase& each : cases) {
      kernel.run(1000);
      kernel.sample(config, {.address = 0x7000'1238,
                             .source = each.bits | (access == Access::load ? a_load : a_store),
                             .latency = 312,
                             .thread = 1007});
      const std::vector<DataSample> got = samples();
      ck_assert_msg(got.size() == 1 && got[0].level == each.level && got[0].is_contended == each.is_contended,
                    "%s", each.meaning);
      ck_assert(got[0].access == access && got[0].address == 0x7000'1238 &&
                got[0].instruction == MemoryKernel::instruction);
      ck_assert(got[0].latency == 312 && got[0].thread == 1007 && got[0].time == kernel.nanoseconds());
    }
  }

  MemoryKernel kernel;
  DataJob job;
  std::optional<perf::DataSampler> sampler;
};

constexpr std::uint64_t marked_loads = 0x35340401e0, marked_stores = 0x353c0401e0, ibs_operations = 1 << 19;

std::vector<std::uint8_t> spe_record(std::uint64_t ticks, std::uint8_t operation, std::uint16_t events,
                                     std::optional<std::uint8_t> source) {
  std::vector<std::uint8_t> bytes;
  const auto put = [&](std::uint8_t header, std::uint64_t payload, int size) {
    bytes.push_back(header);
    for (int at = 0; at < size; ++at) bytes.push_back(static_cast<std::uint8_t>(payload >> 8 * at));
  };
  put(0xb0, 0x8000'0000'0040'1000, 8);  // the top byte has the exception level
  put(0x49, operation, 1);
  put(0x52, events, 2);
  put(0x99, 4, 2);
  put(0x98, 270, 2);
  put(0x00, 0, 0);
  put(0xb2, 0x0b00'ffff'7000'1238, 8);  // and here a tag
  put(0x21, 0, 0);
  put(0x98, 0x0171, 2);  // counter 8, whose bytes look like headers
  put(0x9a, 1, 2);
  if (source) put(0x43, *source, 1);
  put(0x71, ticks, 8);
  return bytes;
}

}  // namespace

TEST(power10_marks_loads_and_stores) {
  SourceRig rig(builtin_machine("power10"));
  rig.check(marked_loads, Access::load,
            {{"L1", a_hit | OLD(L1) | NUMBER(L1) | snooped, Level::l1},
             {"L2", a_hit | OLD(L2) | NUMBER(L2) | snooped, Level::l2},
             {"L3", a_hit | OLD(L3) | NUMBER(L3) | snooped, Level::l3},
             {"L3, before 5.17", a_hit | OLD(L3), Level::l3},
             {"a neighbour's L2, shared", a_hit | OLD(L2) | NUMBER(L2) | far | snooped | hops(0),
              Level::other_cache},
             {"a neighbour's L3, modified", a_hit | OLD(L3) | NUMBER(L3) | far | modified | hops(0),
              Level::other_cache, true},
             {"local memory", a_hit | OLD(LOC_RAM) | NUMBER(RAM), Level::memory},
             {"local persistent memory", a_hit | NUMBER(PMEM), Level::memory},
             {"remote memory", a_hit | OLD(REM_RAM1) | NUMBER(RAM) | far | hops(2), Level::remote_memory},
             {"distant memory", a_hit | OLD(REM_RAM2) | NUMBER(RAM) | far | hops(3), Level::remote_memory},
             {"a distant cache", a_hit | OLD(REM_CCE2) | NUMBER(ANY_CACHE) | far | modified | hops(3),
              Level::remote_cache, true},
             {"before 5.16, a cache that may be a neighbour's", a_hit | OLD(REM_CCE1), Level::beyond_l1},
             {"a miss in L1", a_miss | OLD(L1), Level::beyond_l1},
             {"no source", 0, Level::unknown}});
  rig.check(marked_stores, Access::store, {{"a store", a_hit | OLD(L2) | NUMBER(L2), Level::l2}});
  ck_assert_uint_eq(rig.kernel.attributes_of(marked_loads)->precise_ip, 0);
}

TEST(power10_loads_and_stores_take_turns_and_say_so) {
  SourceRig rig(builtin_machine("power10"));
  rig.kernel.run(400'000'000);
  for (const DataOutcome& outcome : rig.outcomes())
    ck_assert_double_eq_tol(outcome.losses.coverage, 0.5, 0.05);
}

TEST(skylake_has_pebs) {
  SourceRig rig(builtin_machine("skylake"));
  rig.check(0x1cd, Access::load,
            {{"unknown", a_miss | OLD(L3) | NUMBER(L3), Level::unknown},
             {"L1", a_hit | OLD(L1) | NUMBER(L1), Level::l1},
             {"a fill buffer", a_hit | OLD(LFB) | NUMBER(LFB), Level::fill_buffer},
             {"L2", a_hit | OLD(L2) | NUMBER(L2), Level::l2},
             {"L3", a_hit | OLD(L3) | NUMBER(L3) | PERF_MEM_S(SNOOP, MISS), Level::l3},
             {"another core, clean", a_hit | OLD(L3) | NUMBER(L3) | snooped, Level::other_cache},
             {"another core, modified", a_hit | OLD(L3) | NUMBER(L3) | modified, Level::other_cache, true},
             {"local memory", a_hit | OLD(LOC_RAM) | NUMBER(RAM) | snooped, Level::memory},
             {"remote memory", a_hit | NUMBER(RAM) | far, Level::remote_memory},
             {"a remote cache", a_hit | NUMBER(ANY_CACHE) | far | modified, Level::remote_cache, true},
             {"uncached", a_hit | OLD(UNC) | no_number, Level::unknown}});
  rig.check(0x82d0, Access::store,
            {{"a hit", a_hit | OLD(L1) | no_number, Level::l1},
             {"a miss", a_miss | OLD(L1) | no_number, Level::beyond_l1}});
  ck_assert_uint_eq(rig.kernel.attributes_of(0x1cd)->config1, 30);
  ASSERT_CONTAINS(rig.job.events[0].note, "over 30 cycles");
}

TEST(sapphire_rapids_loads_follow_their_helper) {
  SourceRig rig(builtin_machine("sapphirerapids"));
  rig.check(0x1cd, Access::load, {{"L2", a_hit | OLD(L2) | NUMBER(L2), Level::l2}});
  rig.check(0x2cd, Access::store, {{"L3", a_hit | OLD(L3) | NUMBER(L3), Level::l3}});
}

TEST(a_hybrid_samples_on_both_kinds_of_core) {
  SourceRig rig(builtin_machine("alderlake"));
  const int small_core = find_core_pmu(rig.kernel.machine(), "cpu_atom")->cpus.front();
  ck_assert(rig.kernel.attributes_of(0x1cd, 0) != nullptr &&
            rig.kernel.attributes_of(0x5d0, small_core) != nullptr);
  ck_assert(rig.kernel.attributes_of(0x1cd, small_core) == nullptr);
}

TEST(an_older_linux_has_one_weight) {
  SourceRig rig(builtin_machine("skylake"), &MemoryKernel::pose_as_old);
  rig.check(0x1cd, Access::load, {{"only the old level", a_hit | OLD(REM_RAM1), Level::remote_memory}});
}

TEST(ibs_keeps_only_loads_and_stores) {
  SourceRig rig(test::machine_with_ibs(true));
  rig.check(
      ibs_operations, Access::load,
      {{"L1", a_hit | OLD(L1) | NUMBER(L1), Level::l1},
       {"L3", a_hit | OLD(L3) | NUMBER(L3), Level::l3},
       {"a near complex", a_hit | OLD(REM_CCE1) | NUMBER(ANY_CACHE) | far | hops(0) | modified,
        Level::other_cache, true},
       {"with no hops, a cache of the same node", a_hit | OLD(L3) | OLD(REM_CCE1), Level::other_cache},
       {"with no hops, a near complex", a_hit | OLD(REM_CCE1), Level::other_cache},
       {"with no hops, a far complex", a_hit | OLD(REM_CCE2), Level::remote_cache},
       {"a far complex", a_hit | OLD(REM_CCE1) | NUMBER(ANY_CACHE) | far | hops(1), Level::remote_cache},
       {"local memory", a_hit | OLD(LOC_RAM) | NUMBER(RAM), Level::memory},
       {"remote memory", a_hit | OLD(REM_RAM1) | NUMBER(RAM) | far | hops(1), Level::remote_memory}});
  rig.check(ibs_operations, Access::store, {{"a store", OLD(NA) | no_number, Level::unknown}});
  rig.kernel.sample(ibs_operations, {.source = PERF_MEM_S(OP, NA)});
  ck_assert(rig.samples().empty());
}

TEST(ibs_with_no_filter_needs_privilege) {
  SourceRig refused(test::machine_with_ibs(false));
  ASSERT_CONTAINS(refused.outcomes().at(0).refusal, "perf_event_paranoid=1");
  SourceRig rig(test::machine_with_ibs(false), [](MemoryKernel& kernel) { kernel.set_paranoid(1, false); });
  rig.kernel.sample(ibs_operations, {.address = 8, .source = a_load, .is_in_kernel = true});
  rig.check(ibs_operations, Access::load, {{"only the user's", a_hit | OLD(L2), Level::l2}});
}

TEST(spe_gives_packets_a_time_and_a_thread) {
  SourceRig rig(test::machine_with_spe());
  const perf_event_attr* const attributes = rig.kernel.attributes_of(1 | 1 << 16 | std::uint64_t{3} << 33);
  ck_assert(attributes != nullptr && attributes->config1 == 2 && attributes->exclude_kernel == 1);
  struct Case {
    std::uint8_t operation;
    std::uint16_t events;
    std::optional<std::uint8_t> source;
    Level level;
  };
  const std::vector<Case> cases{{0, 0x16, 0, Level::l1},          {0, 0x1e, 8, Level::l2},
                                {0, 0x1e, 9, Level::other_cache}, {0, 0x11e, 11, Level::l3},
                                {0, 0x71e, 13, Level::remote},    {0, 0x31e, 14, Level::memory},
                                {0, 0x1e, {}, Level::beyond_l1},  {1, 0x16, 0, Level::unknown}};
  std::vector<std::uint8_t> packets;
  std::vector<std::uint64_t> times;
  for (const Case& each : cases) {
    rig.kernel.switch_in(2000 + static_cast<int>(times.size()), 0);
    rig.kernel.run(4000);
    times.push_back(rig.kernel.nanoseconds());
    std::ranges::copy(spe_record(rig.kernel.timer().ticks, each.operation, each.events, each.source),
                      std::back_inserter(packets));
    rig.kernel.run(4000);
  }
  // A record that the end of the buffer has cut.
  packets.insert(packets.end(), {0x49, 0, 0xb2, 1, 2});
  rig.kernel.trace(packets, PERF_AUX_FLAG_TRUNCATED);
  const std::vector<DataSample> got = rig.samples();
  ck_assert_uint_eq(got.size(), cases.size());
  for (std::size_t at = 0; at < got.size(); ++at) {
    ck_assert(got[at].level == cases[at].level &&
              (got[at].access == Access::store) == (cases[at].operation == 1));
    ck_assert(got[at].address == 0xffff'7000'1238 && got[at].instruction == 0x401000 &&
              got[at].latency == 270);
    ck_assert_uint_eq(got[at].time, times[at]);
    ck_assert_int_eq(got[at].thread, 2000 + static_cast<int>(at));
  }
  ASSERT_CONTAINS(rig.outcomes().at(0).losses.flaws.at(0), "a full buffer");
}

TEST(the_doctor_knows_wrong_samples) {
  const KnownPattern pattern{
      .loads_start = 0x10000, .loads_bytes = 0x10000, .stride = 512, .stored_word = 0x88};
  const auto verdict = [&](Access access, const DataSample& sample, std::size_t count = 50) {
    return judge_memory_samples({.name = "event", .access = access}, std::vector(count, sample), pattern)
        .verdict;
  };
  const auto load = [](std::uint64_t address, Level level, std::uint32_t latency) {
    return DataSample{.address = address, .latency = latency, .access = Access::load, .level = level};
  };
  ck_assert(verdict(Access::load, load(0x10200, Level::memory, 300)) == Verdict::ok);
  ck_assert(verdict(Access::load, load(0x10200, Level::unknown, 300)) == Verdict::partial);
  ck_assert(verdict(Access::load, load(0x10200, Level::memory, 300), 0) == Verdict::failed);
  ck_assert(verdict(Access::load, load(0x10208, Level::memory, 300)) == Verdict::failed);
  ck_assert(verdict(Access::load, load(0x10200, Level::l1, 300)) == Verdict::failed);
  ck_assert(verdict(Access::load, load(0x10200, Level::memory, 5)) == Verdict::failed);
  ck_assert(verdict(Access::store, {.address = 0x88, .access = Access::store}) == Verdict::ok);
  ck_assert(verdict(Access::store, {.address = 0, .access = Access::store}) == Verdict::failed);
}
