/* What the cases of papi_hazards share. Each returns if the results were right, and otherwise ends the
   process with what it saw. */
#ifndef HAZARDS_H
#define HAZARDS_H

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../known_loop.h"

#define FAULTS "perf::PAGE-FAULTS"
#define MINOR_FAULTS "perf::MINOR-FAULTS"
#define CLOCK "perf::TASK-CLOCK"

typedef struct {
  const char* name;
  void (*run)(void);
} Case;
#define CASE(function) \
  { #function, function }
/* Each ends with an empty case. */
extern const Case thread_cases[], signal_cases[], sampling_cases[], resource_cases[], multiplexing_cases[];

/* From the command line: options and events that every set of a case has after its own. */
extern const char* variant;

void require_between(long long value, long long least, long long most, const char* what, int line);
#define BETWEEN(value, least, most) require_between(value, least, most, #value, __LINE__)
#define EQUAL(value, expected) BETWEEN(value, expected, expected)
#define MUST(call) EQUAL(call, 0)

/* The words are events, or the options "multiplex" and "inherit", which come first. */
int make_set(const char* words);
int code_of(const char* name);
void set_domain(int set, int domain);
/* So many page faults. */
void touch_pages(long count);
/* The first value of a run of that many. */
long long count_faults(int set, long count);
/* It takes no signals. */
pthread_t start_thread(void* (*run)(void*), void* argument);
void block_signal(int signal, int how);

enum { MAX_VALUES = 16 };

#endif
