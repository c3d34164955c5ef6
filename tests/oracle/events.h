/* The names that programs use, and what each should count. */
#ifndef ORACLE_EVENTS_H
#define ORACLE_EVENTS_H

#include <stdbool.h>

typedef enum {
  INSTRUCTIONS,
  CYCLES,
  /* QEMU schedules it by the real rules, and it reads 0. */
  SILENT,
  /* A preset that may be made of any of those. */
  UNKNOWN,
  NANOSECONDS,
  PAGE_FAULTS,
  SWITCHES,
  /* The name is wrong. */
  NOTHING
} Quantity;

typedef struct {
  const char* name;
  Quantity quantity;
  /* The PAPI_DOM_ bits that the name turns on and off, whatever the set's domain. */
  int modes_on, modes_off;
  /* Defined in user_events.csv, as this multiple of its quantity. */
  int user_multiple;
  /* The CPU has no such event, or stock PAPI no such preset. */
  bool unusual;
} Event;

/* The indexes of PAPI_TOT_INS and PAPI_TOT_CYC. */
enum { TOTAL_INSTRUCTIONS, TOTAL_CYCLES };

int event_count(void);
const Event* event_at(int index);

static inline bool is_hardware(const Event* event) {
  return event->quantity <= UNKNOWN;
}
bool is_preset(const Event* event);

#endif
