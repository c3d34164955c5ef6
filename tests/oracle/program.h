/* A PAPI program as data: steps that run one at a time, each on one of a few threads and processes. */
#ifndef ORACLE_PROGRAM_H
#define ORACLE_PROGRAM_H

#include <stdbool.h>
#include <stdio.h>

#include "machine.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { MAX_STEPS = 200, MAX_SETS = 4, MAX_VALUES = 24 };

typedef enum { MAIN, THREAD_A, THREAD_B, CHILD, ACTORS } Actor;

typedef enum {
  /* Known work. `number` says how much. */
  LOOP,
  TOUCH_PAGES,
  SLEEP,
  /* The main thread starts and ends the actor `number`. */
  SPAWN,
  JOIN,
  /* One more thread, which takes no turns: see bystander.c. */
  SPAWN_BYSTANDER,
  JOIN_BYSTANDER,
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
  /* A child counts `event` over `number` pages in a set of its own, and exits. With 0 it only exits. */
  FORK,
  /* The bystander is paused while it looks up `event`, and later goes on. */
  PAUSE_IN_LOOKUP,
  FINISH_LOOKUP,
  /* Leaves `number` descriptors free, under a low limit. */
  OPEN_FILES,
  CLOSE_FILES,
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
  /* The bystander is paused while it reads the set, and later goes on. */
  PAUSE_IN_READ,
  FINISH_READ,
  /* A timer's handler interrupts `activity` several times, and does `reaction`. */
  TIMER_SIGNALS,
  /* The overflow handler does `reaction`, during known work and `activity`. */
  HANDLE_OVERFLOWS,
  /* Touches `number` pages with the overflow signal blocked. It is then delivered, or drained. */
  BLOCK_OVERFLOWS,
  DRAIN_OVERFLOWS,
  STOP,
  /* Adds up `number` runs, each from a start to a stop. */
  SUM_OF_SHORT_RUNS,
  SUM_OF_TINY_RUNS,
  DESCRIBE_SET,
  CLEANUP,
  DESTROY,
  OPERATIONS
} Operation;

/* SUM_BY_RESET and SUM_BY_ACCUM add up `number` regions of this many instructions, as a profiler does. */
enum { REGION_INSTRUCTIONS = 200000 };

/* A short run is shorter than a multiplexed event's turn. A tiny one is shorter than any threshold, and also
 * touches one page. */
enum { SHORT_RUN_INSTRUCTIONS = 500000, TINY_RUN_INSTRUCTIONS = 30000 };

/* What a thread does again and again, or what a signal handler does once. */
typedef enum { NO_ACTION, ALLOCATES, READS, RESETS, ACCUMULATES, RESTARTS, JUMPS, ACTIONS } Action;

/* As the number of ATTACH or SET_CPU. */
enum { NO_SUCH_TARGET = 99 };

typedef struct {
  Operation operation;
  Actor actor;
  int set;
  int event; /* For event_at(). */
  int number;
  Action activity, reaction;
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
static inline bool is_sum_of_runs(Operation operation) {
  return operation == SUM_OF_SHORT_RUNS || operation == SUM_OF_TINY_RUNS;
}
static inline int instructions_in_a_run(Operation operation) {
  return operation == SUM_OF_SHORT_RUNS ? SHORT_RUN_INSTRUCTIONS : TINY_RUN_INSTRUCTIONS;
}
static inline bool has_handler(Operation operation) {
  return operation == TIMER_SIGNALS || operation == HANDLE_OVERFLOWS;
}
static inline bool blocks_overflows(Operation operation) {
  return operation == BLOCK_OVERFLOWS || operation == DRAIN_OVERFLOWS;
}
static inline bool shortens_signal_queue(const Program* program) {
  bool blocks = false;
  for (int i = 0; i < program->length; ++i) blocks |= blocks_overflows(program->steps[i].operation);
  return blocks;
}
static inline bool takes_the_descriptors(const Program* program) {
  bool opens = false;
  for (int i = 0; i < program->length; ++i) opens |= program->steps[i].operation == OPEN_FILES;
  return opens;
}
static inline bool clears_counts(Action action) {
  return action == RESETS || action == ACCUMULATES || action == RESTARTS;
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
