#include "events.h"

#include <papi.h>
#include <string.h>

#include "program.h"

#define PRESET(suffix) \
  { .name = "PAPI_" #suffix, .quantity = UNKNOWN, .unusual = true }

static const Event events[] = {
    {.name = "PAPI_TOT_INS", .quantity = INSTRUCTIONS},
    {.name = "PAPI_TOT_CYC", .quantity = CYCLES},
    {.name = "perf::INSTRUCTIONS", .quantity = INSTRUCTIONS},
    {.name = "perf::PERF_COUNT_HW_CPU_CYCLES", .quantity = CYCLES},
    {.name = "cycles", .quantity = CYCLES},
    {.name = "perf::INSTRUCTIONS:u=1", .quantity = INSTRUCTIONS, .modes_on = PAPI_DOM_USER},
    {.name = "perf::CYCLES:u=1:k=0",
     .quantity = CYCLES,
     .modes_on = PAPI_DOM_USER,
     .modes_off = PAPI_DOM_KERNEL},
    {.name = "perf::INSTRUCTIONS:u=0:k=1",
     .quantity = INSTRUCTIONS,
     .modes_on = PAPI_DOM_KERNEL,
     .modes_off = PAPI_DOM_USER,
     .unusual = true},
    {.name = "perf::INSTRUCTIONS:k",
     .quantity = INSTRUCTIONS,
     .modes_on = PAPI_DOM_KERNEL,
     .modes_off = PAPI_DOM_USER,
     .unusual = true},
    {.name = "MY_INSTRUCTIONS", .quantity = INSTRUCTIONS, .user_multiple = 1, .unusual = true},
    {.name = "MY_DOUBLED_CYCLES", .quantity = CYCLES, .user_multiple = 2, .unusual = true},
    {.name = "PAPI_L1_DCM", .quantity = SILENT},
    {.name = "PAPI_BR_MSP", .quantity = SILENT},
    {.name = "perf::CACHE-MISSES", .quantity = SILENT, .unusual = true},
    {.name = "perf::L1-DCACHE-LOAD-MISSES", .quantity = SILENT, .unusual = true},
    {.name = "perf::BUS-CYCLES", .quantity = SILENT, .unusual = true},
#if defined(__powerpc64__)
    {.name = "PM_INST_CMPL", .quantity = INSTRUCTIONS},
    {.name = "power10::PM_CYC", .quantity = CYCLES},
    {.name = "perf_raw::r100fe", .quantity = INSTRUCTIONS},
    {.name = "perf_raw::r20002", .quantity = INSTRUCTIONS},
    {.name = "perf_raw::r40002", .quantity = INSTRUCTIONS},
    {.name = "perf_raw::r100f0", .quantity = CYCLES},
    {.name = "PM_1FLOP_CMPL", .quantity = SILENT},
    {.name = "pm_ld_ref_l1", .quantity = SILENT},
#elif defined(__aarch64__)
    {.name = "INST_RETIRED", .quantity = INSTRUCTIONS},
    {.name = "arm_n1::CPU_CYCLES", .quantity = CYCLES},
    {.name = "inst_retired:u=1", .quantity = INSTRUCTIONS, .modes_on = PAPI_DOM_USER},
    {.name = "perf_raw::r8", .quantity = INSTRUCTIONS},
    {.name = "perf_raw::r11", .quantity = CYCLES},
    {.name = "STALL_FRONTEND", .quantity = SILENT},
    {.name = "L1D_CACHE_REFILL", .quantity = SILENT},
#endif
    PRESET(L1_ICM),
    PRESET(L2_DCM),
    PRESET(L2_ICM),
    PRESET(L3_DCM),
    PRESET(L1_TCM),
    PRESET(L2_TCM),
    PRESET(L3_TCM),
    PRESET(TLB_DM),
    PRESET(TLB_IM),
    PRESET(L1_LDM),
    PRESET(L1_STM),
    PRESET(L2_LDM),
    PRESET(BR_CN),
    PRESET(BR_TKN),
    PRESET(BR_PRC),
    PRESET(BR_INS),
    PRESET(FMA_INS),
    PRESET(FP_INS),
    PRESET(LD_INS),
    PRESET(SR_INS),
    PRESET(LST_INS),
    PRESET(VEC_INS),
    PRESET(RES_STL),
    PRESET(STL_ICY),
    PRESET(L1_DCA),
    PRESET(L1_DCH),
    PRESET(L1_ICA),
    PRESET(L2_DCA),
    PRESET(FP_OPS),
    PRESET(DP_OPS),
    PRESET(REF_CYC),
    PRESET(CA_SNP),
    PRESET(HW_INT),
    PRESET(SYC_INS),
    {.name = "perf::TASK-CLOCK", .quantity = NANOSECONDS},
    {.name = "perf::CPU-CLOCK", .quantity = NANOSECONDS},
    {.name = "perf_event:::perf::PERF_COUNT_SW_TASK_CLOCK", .quantity = NANOSECONDS},
    {.name = "perf::PAGE-FAULTS", .quantity = PAGE_FAULTS},
    {.name = "minor-faults", .quantity = PAGE_FAULTS},
    {.name = "perf::FAULTS:u=1", .quantity = PAGE_FAULTS, .modes_on = PAPI_DOM_USER},
    {.name = "perf::CONTEXT-SWITCHES", .quantity = SWITCHES, .unusual = true},
    {.name = "perf::CS:k=1", .quantity = SWITCHES, .modes_on = PAPI_DOM_KERNEL, .unusual = true},
    {.name = "NO_SUCH_EVENT", .quantity = NOTHING, .unusual = true},
    {.name = "PAPI_NO_SUCH", .quantity = NOTHING, .unusual = true},
    {.name = "no_such_pmu::CYCLES", .quantity = NOTHING, .unusual = true},
    {.name = "no_such_component:::perf::TASK-CLOCK", .quantity = NOTHING, .unusual = true},
    {.name = "perf::TASK-CLOCK:no_such_mask", .quantity = NOTHING, .unusual = true},
    {.name = "", .quantity = NOTHING, .unusual = true},
};

int event_count(void) {
  return LENGTH(events);
}
const Event* event_at(int index) {
  return &events[index];
}
bool is_preset(const Event* event) {
  return event->quantity != NOTHING && !strncmp(event->name, "PAPI_", 5);
}
