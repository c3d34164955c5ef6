/* PAPI's high-level API, with the calls that wrappers.c has to see going there. */
#include "originals.h"

#define PAPI_hl_region_begin original_hl_region_begin
#define PAPI_add_event adapter_hl_add_event
#define PAPI_event_name_to_code adapter_hl_event_name_to_code
#define PAPI_read adapter_hl_read
#define PAPI_read_ts adapter_hl_read_ts
#define PAPI_start adapter_hl_start

#include "high-level/papi_hl.c" /* NOLINT(bugprone-suspicious-include) */
