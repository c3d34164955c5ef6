/* What a program saw when it ran. */
#ifndef ORACLE_TRACE_H
#define ORACLE_TRACE_H

#include "program.h"

enum { MAX_FACTS_SIZE = 1 << 16 };

typedef struct {
  int code;
  int value_count;
  long long values[MAX_VALUES];
  /* PAPI_stop: how often the set's handler ran, and how many samples its profile gained, since the start. */
  int interrupts;
  /* Of those, the ones that named an event with no threshold. */
  int stray_interrupts;
  /* Where its facts are in the trace: a key, then its value, and so on, each ended by a zero byte. */
  int facts_begin, facts_end;
  /* By the kernel's accounts, which set a limit on what PAPI may report. */
  long long began, ended;
  long page_faults, switches; /* Of the actor, since its birth. */
} Result;

typedef struct {
  /* Fewer than the program's length if it crashed or hung. */
  int steps_done;
  int facts_size;
  Result results[MAX_STEPS];
  char facts[MAX_FACTS_SIZE];
} Trace;

/* Runs the program in this process, which must be its own. `trace` must be shared memory. */
void execute(const Program* program, const Machine* machine, Trace* trace);

/* The parts of execute(). Both return PAPI's code. */
int call_papi(const Step* step, const Machine* machine, const int thread_ids[ACTORS], Result* result);
int run_query(const Step* step, int set, Trace* trace);
int handle_of_set(int set);

#endif
