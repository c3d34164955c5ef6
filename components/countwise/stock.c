/* What PAPI's perf_event component does besides counting, and programs have come to rely on. */
#include <stdio.h>
#include <string.h>

#include "adapter.h"

#ifdef __linux__
#include "linux-timer.h"
#include "papi_libpfm4_events.h"
#include "perfmon/pfmlib.h"

static int uses_libpfm;

static int name_libpfm_pmus(PAPI_component_info_t* info) {
  PAPI_hw_info_t* const hardware = &_papi_hwi_system_info.hw_info;
  int count = 0;
  for (int number = 0; count < PAPI_PMU_MAX; ++number) {
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    const int status = pfm_get_pmu_info(number, &pmu);
    if (status == PFM_ERR_INVAL || status == PFM_ERR_NOINIT) break;
    if (status != PFM_SUCCESS || !pmu.is_present || pmu.type == PFM_PMU_TYPE_UNCORE) continue;
    info->pmu_names[count++] = (char*)pmu.name;
    /* Arm's /proc/cpuinfo has no model name. */
    if (pmu.type == PFM_PMU_TYPE_CORE && hardware->vendor >= PAPI_VENDOR_ARM_ARM &&
        hardware->model_string[0] == '\0')
      snprintf(hardware->model_string, sizeof hardware->model_string, "%s", pmu.desc);
  }
  return count;
}

/* Returns how many PMUs it has named. */
static int start_timers_and_libpfm(PAPI_component_info_t* info) {
  /* On Power, PAPI_get_real_cyc takes its rate from this. */
  mmtimer_setup();
  uses_libpfm = _papi_libpfm4_init(&_countwise_vector) == PAPI_OK;
  info->disabled_reason[0] = '\0';
  return uses_libpfm ? name_libpfm_pmus(info) : 0;
}

void adapter_end_as_stock(void) {
  if (uses_libpfm) _papi_libpfm4_shutdown(&_countwise_vector);
  uses_libpfm = 0;
}
#else
static int start_timers_and_libpfm(PAPI_component_info_t* info) {
  (void)info;
  return 0;
}

void adapter_end_as_stock(void) {}
#endif

void adapter_start_as_stock(const countwise_component_info* found) {
  PAPI_component_info_t* const info = &_countwise_vector.cmp_info;
  const int vendor = _papi_hwi_system_info.hw_info.vendor;
  info->fast_real_timer = vendor == PAPI_VENDOR_INTEL || vendor == PAPI_VENDOR_AMD;
  info->fast_counter_read = countwise_reads_in_user_space() != 0;
  /* PAPI_DOM_ALL means these. */
  info->available_domains =
      PAPI_DOM_USER | PAPI_DOM_SUPERVISOR | (countwise_may_count_kernel() ? PAPI_DOM_KERNEL : 0);

  memset((void*)info->pmu_names, 0, sizeof info->pmu_names);
  int count = start_timers_and_libpfm(info);
  /* Ours has some that an older libpfm4 lacks. */
  for (int ours = 0; ours < COUNTWISE_MAX_PMU_NAMES && found->pmu_names[ours] != NULL; ++ours) {
    int known = 0;
    while (known < count && strcmp(info->pmu_names[known], found->pmu_names[ours]) != 0) ++known;
    if (known == count && count < PAPI_PMU_MAX) info->pmu_names[count++] = (char*)found->pmu_names[ours];
  }
}
