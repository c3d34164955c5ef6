#ifndef ORACLE_LISTING_H
#define ORACLE_LISTING_H

#include <stdbool.h>

/* mock_cpuid.c: answers each trapped CPUID as the CPU "VENDOR-FAMILY-MODEL-STEPPING" would, in perf's
 * spelling. Returns false if that cannot be read. */
bool mock_cpuid(const char* cpu, unsigned counters);

/* open_events.c: a software event stands in for each hardware event from now on. */
void mock_hardware_events(void);
/* The events that PAPI has open, in a fixed order. */
void print_open_events(void);

#endif
