/* A PAPI program as data: steps that run one at a time, each on one of a few threads and processes. */
#ifndef ORACLE_PROGRAM_H
#define ORACLE_PROGRAM_H

#include <stdbool.h>
#include <stdio.h>

#include "machine.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { MAX_STEPS = 160, MAX_SETS = 4, MAX_VALUES = 24 };

typedef enum { MAIN, THREAD_A, THREAD_B, CHILD, ACTORS } Actor;

typedef enum {
  /* Known work. `number` says how much. */
  LOOP,
  TOUCH_PAGES,
  SLEEP,
  /* The main thread starts and ends the actor `number`. */
  SPAWN,
  JOIN,
  /* The library. */
  LIBRARY_INIT,
  SHUTDOWN,
  THREAD_INIT,
  REGISTER_THREAD,
  UNREGISTER_THREAD,
  DEFAULT_DOMAIN,
  DEFAULT_GRANULARITY,
  DEFAULT_SLICE,
  IPC_OF_LOOP,
  /* Queries, which answer with facts. */
  COMPONENT_INFO,
  HARDWARE_INFO,
  EVENT_INFO,
  LIST_PRESETS,
  LIST_NATIVES,
  TIMERS,
  HOST_STATE,
  OUTSIDE_COUNTERS,
  /* The rest act on `set`. */
  CREATE,
  ASSIGN,
  SET_DOMAIN,
  SET_GRANULARITY,
  SET_MULTIPLEX,
  SET_INHERIT,
  SET_CPU,
  SET_RANGE,
  ATTACH,
  DETACH,
  ADD,
  REMOVE,
  OVERFLOW,
  TIMER_OVERFLOW,
  PROFILE,
  START,
  READ,
  RESET,
  ACCUM,
  WRITE,
  SUM_BY_RESET,
  SUM_BY_ACCUM,
  STOP,
  DESCRIBE_SET,
  CLEANUP,
  DESTROY,
  OPERATIONS
} Operation;

/* SUM_BY_RESET and SUM_BY_ACCUM add up `number` regions of this many instructions, as a profiler does. */
enum { REGION_INSTRUCTIONS = 200000 };

/* As the number of ATTACH or SET_CPU. */
enum { NO_SUCH_TARGET = 99 };

typedef struct {
  Operation operation;
  Actor actor;
  int set;
  int event; /* For event_at(). */
  int number;
} Step;

typedef struct {
  /* Otherwise it runs in a fork of a process that has initialised PAPI, which is much quicker. */
  bool initialises;
  int length;
  Step steps[MAX_STEPS];
} Program;

void generate(Program* program, unsigned long seed, const Machine* machine);

static inline bool acts_on_set(Operation operation) {
  return operation >= CREATE;
}
static inline bool is_sum(Operation operation) {
  return operation == SUM_BY_RESET || operation == SUM_BY_ACCUM;
}
static inline bool sets_threshold(Operation operation) {
  return operation == OVERFLOW || operation == TIMER_OVERFLOW || operation == PROFILE;
}
static inline bool sets_option(Operation operation) {
  return operation >= SET_DOMAIN && operation <= DETACH;
}

const char* operation_name(Operation operation);
void print_step(FILE* file, const Step* step);

#endif
