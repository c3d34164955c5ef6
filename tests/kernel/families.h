/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0 */
/* The PMUs that the module can pose as, with the files that Linux's drivers give them.
   In every family, package 0 reads 48 GB/s and writes 24 GB/s, and package 1 twice that. */
#pragma once

/* In a microsecond: bytes, and 2^-32 J for 100 W and 10 W. */
enum { READS = 48000, WRITES = 24000, PACKAGE_ENERGY = 429497, MEMORY_ENERGY = 42950 };

struct posed_event {
  u64 config, config1;
  u64 amount;    /* in a microsecond, on package 0 */
  u64 per_count; /* the amount that one count stands for, times the counters that share the traffic */
};

struct pose {
  const char *family, *name;
  const char* formats[7]; /* "FILE TEXT" */
  const char* files[9];   /* in events/ */
  struct posed_event events[8];
  int counters;     /* 0 for no limit */
  int only_package; /* from 1, where each package has a PMU of its own */
  bool has_chips;   /* one CPU reads every chip, and the counters never stop */
  bool refuses_groups;
};

#define INTEL_FORMATS \
  { "event config:0-7", "umask config:8-15" }
#define IN_MIB(event) event ".scale 6.103515625e-5", event ".unit MiB"
#define IN_JOULES(event) event ".scale 2.3283064365386962890625e-10", event ".unit Joules"

#define ICELAKE(pmu)                                                               \
  {                                                                                \
    .family = "icelake", .name = pmu, .formats = INTEL_FORMATS, .counters = 4,     \
    .files = {"cas_count_read event=0x04,umask=0x0f", IN_MIB("cas_count_read"),    \
              "cas_count_write event=0x04,umask=0x30", IN_MIB("cas_count_write")}, \
    .events = {                                                                    \
      {0x0f04, 0, READS, 64 * 2},                                                  \
      {0x3004, 0, WRITES, 64 * 2}                                                  \
    }                                                                              \
  }

#define FREE_RUNNING(generation, read, write)                                             \
  {                                                                                       \
    .family = generation, .name = "uncore_imc_free_running_0", .formats = INTEL_FORMATS,  \
    .files = {read " event=0xff,umask=0x20", write " event=0xff,umask=0x21"}, .events = { \
      {0x20ff, 0, READS, 64},                                                             \
      {0x21ff, 0, WRITES, 64}                                                             \
    }                                                                                     \
  }

#define UMC(pmu, package)                                                                                 \
  {                                                                                                       \
    .family = "zen4", .name = pmu, .formats = {"event config:0-7", "rdwrmask config:8-9"}, .counters = 4, \
    .only_package = package, .events = {                                                                  \
      {0x10a, 0, READS, 64 * 2},                                                                          \
      {0x20a, 0, WRITES, 64 * 2}                                                                          \
    }                                                                                                     \
  }

#define GRACE(pmu, package)                                                                    \
  {                                                                                            \
    .family = "grace", .name = pmu, .formats = {"event config:0-31"}, .only_package = package, \
    .files = {"cmem_rd_data event=0x1a5", "cmem_wr_total_bytes event=0x1db"}, .events = {      \
      {0x1a5, 0, READS, 32},                                                                   \
      {0x1db, 0, WRITES, 1}                                                                    \
    }                                                                                          \
  }

#define CMN(pmu, package)                                                                                 \
  {                                                                                                       \
    .family = "cmn", .name = pmu, .formats = {"type config:0-15", "eventid config:16-26"}, .counters = 8, \
    .only_package = package, .files = {"hnf_mc_reqs type=0x5,eventid=0xd"}, .events = {                   \
      {0xd0005, 0, READS + WRITES, 64}                                                                    \
    }                                                                                                     \
  }

#define DMC620(pmu, package)                                                                         \
  {                                                                                                  \
    .family = "altra", .name = pmu, .counters = 8, .only_package = package, .refuses_groups = true,  \
    .formats = {"mask config:0-44", "match config1:0-44", "event config2:3-8", "clkdiv2 config2:9"}, \
    .files = {"clkdiv2_rdwr event=0x12,clkdiv2=0x1"}, .events = {                                    \
      {1, 0, READS, 64},                                                                             \
      {1, 1, WRITES, 64}                                                                             \
    }                                                                                                \
  }

#define MBA(unit)                                                                                          \
  {                                                                                                        \
    .family = "power9_opal", .name = "nest_mba" unit "_imc", .formats = {"event config:0-63"},             \
    .files = {"PM_MBA" unit "_READ_BYTES event=0x8", "PM_MBA" unit "_WRITE_BYTES event=0x10"}, .events = { \
      {0x8, 0, READS, 64 * 2},                                                                             \
      {0x10, 0, WRITES, 64 * 2}                                                                            \
    }                                                                                                      \
  }

#define BLOCKS_READ(mc) "PM_MCS_128B_RD_DATA_BLOCKS_MC" mc "_CHAN01 "
#define BLOCKS_WRITTEN(mc) "PM_MCS_64B_WR_DATA_BLOCKS_MC" mc "_CHAN01 "
#define MCS(first, second)                                                                              \
  {                                                                                                     \
    .family = "power10_opal", .name = "nest_mcs" first second "_imc", .formats = {"event config:0-63"}, \
    .files = {BLOCKS_READ(first) "event=0x8", BLOCKS_READ(second) "event=0x10",                         \
              BLOCKS_WRITTEN(first) "event=0x18", BLOCKS_WRITTEN(second) "event=0x20"},                 \
    .events = {                                                                                         \
      {0x8, 0, READS, 4096 * 128 * 4},                                                                  \
      {0x10, 0, READS, 4096 * 128 * 4},                                                                 \
      {0x18, 0, WRITES, 4096 * 64 * 4},                                                                 \
      {0x20, 0, WRITES, 4096 * 64 * 4}                                                                  \
    }                                                                                                   \
  }

#define HV_FORMATS \
  { "domain config:0-3", "chip config:16-31", "offset config:32-63", "lpar config1:0-15" }
#define AT(offset) "domain=1,offset=" #offset ",chip=?,lpar=0x0"
#define HV_EVENT(offset, amount, bytes) \
  { (u64)(offset) << 32 | 1, 0, amount, (bytes)*4 }
#define HV_EVENTS(read, written)                                                                            \
  {                                                                                                         \
    HV_EVENT(1, READS, read), HV_EVENT(2, READS, read), HV_EVENT(3, READS, read), HV_EVENT(4, READS, read), \
        HV_EVENT(5, WRITES, written), HV_EVENT(6, WRITES, written), HV_EVENT(7, WRITES, written),           \
        HV_EVENT(8, WRITES, written)                                                                        \
  }

static const struct pose poses[] = {
    ICELAKE("uncore_imc_0"),
    ICELAKE("uncore_imc_1"),
    FREE_RUNNING("icelake", "read", "write"),
    {.family = "icelake",
     .name = "power",
     .formats = {"event config:0-7"},
     .files = {"energy-pkg event=0x02", IN_JOULES("energy-pkg"), "energy-ram event=0x03",
               IN_JOULES("energy-ram")},
     .events = {{2, 0, PACKAGE_ENERGY, 1}, {3, 0, MEMORY_ENERGY, 1}}},
    {.family = "granite",
     .name = "uncore_imc_0",
     .formats = INTEL_FORMATS,
     .counters = 4,
     .files = {"cas_count_read_sch0 event=0x05,umask=0xcf", "cas_count_read_sch1 event=0x06,umask=0xcf",
               "cas_count_write_sch0 event=0x05,umask=0xf0", "cas_count_write_sch1 event=0x06,umask=0xf0"},
     .events = {{0xcf05, 0, READS, 64 * 2},
                {0xcf06, 0, READS, 64 * 2},
                {0xf005, 0, WRITES, 64 * 2},
                {0xf006, 0, WRITES, 64 * 2}}},
    {.family = "skylake",
     .name = "uncore_imc",
     .formats = {"event config:0-7"},
     .files = {"data_reads event=0x01", "data_writes event=0x02"},
     .events = {{1, 0, READS, 64}, {2, 0, WRITES, 64}}},
    FREE_RUNNING("alderlake", "data_read", "data_write"),
    UMC("amd_umc_0", 1),
    UMC("amd_umc_1", 1),
    UMC("amd_umc_2", 2),
    UMC("amd_umc_3", 2),
    GRACE("nvidia_scf_pmu_0", 1),
    GRACE("nvidia_scf_pmu_1", 2),
    CMN("arm_cmn_0", 1),
    CMN("arm_cmn_1", 2),
    DMC620("arm_dmc620_10008c000", 1),
    DMC620("arm_dmc620_50008c000", 2),
    MBA("0"),
    MBA("1"),
    MCS("0", "1"),
    MCS("2", "3"),
    {.family = "power10",
     .name = "hv_24x7",
     .formats = HV_FORMATS,
     .has_chips = true,
     .files = {BLOCKS_READ("0") AT(1), BLOCKS_READ("1") AT(2), BLOCKS_READ("2") AT(3), BLOCKS_READ("3") AT(4),
               BLOCKS_WRITTEN("0") AT(5), BLOCKS_WRITTEN("1") AT(6), BLOCKS_WRITTEN("2") AT(7),
               BLOCKS_WRITTEN("3") AT(8)},
     .events = HV_EVENTS(4096 * 128, 4096 * 64)},
    {.family = "power9",
     .name = "hv_24x7",
     .formats = HV_FORMATS,
     .has_chips = true,
     .files = {"PM_MCS01_128B_RD_DISP_PORT01 " AT(1), "PM_MCS01_128B_RD_DISP_PORT23 " AT(2),
               "PM_MCS23_128B_RD_DISP_PORT01 " AT(3), "PM_MCS23_128B_RD_DISP_PORT23 " AT(4),
               "PM_MCS01_128B_WR_DISP_PORT01 " AT(5), "PM_MCS01_128B_WR_DISP_PORT23 " AT(6),
               "PM_MCS23_128B_WR_DISP_PORT01 " AT(7), "PM_MCS23_128B_WR_DISP_PORT23 " AT(8)},
     .events = HV_EVENTS(256 * 64, 256 * 64)},
};
