/* Usage: busy_threads papi|regions|race
   Threads that use the library at the same time. With "race", two of them change one set without a lock. */
#include <countwise.h>
#include <countwise_component.h>
#include <papi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 20 };

static pthread_barrier_t all_started;

static void require(int succeeded, const char* what) {
  if (succeeded) return;
  fprintf(stderr, "%s failed: %s\n", what, countwise_last_error());
  exit(EXIT_FAILURE);
}
#define MUST(call) require((call) == 0, #call)

static void* use_papi(void* number) {
  static const char* const names[] = {"perf::TASK-CLOCK", "page-faults", "perf::CPU-CLOCK", "minor-faults"};
  MUST(PAPI_register_thread());
  pthread_barrier_wait(&all_started);
  for (long round = 0; round < ROUNDS; ++round) {
    int set = PAPI_NULL;
    long long values[2] = {0};
    MUST(PAPI_create_eventset(&set));
    MUST(PAPI_add_named_event(set, names[((long)number + round) % 4]));
    MUST(PAPI_add_named_event(set, names[((long)number + round + 1) % 4]));
    if (round % 2 == 1) MUST(PAPI_set_multiplex(set));
    MUST(PAPI_start(set));
    MUST(PAPI_accum(set, values));
    MUST(PAPI_stop(set, values));
    MUST(PAPI_cleanup_eventset(set));
    MUST(PAPI_destroy_eventset(&set));
  }
  return NULL;
}

static void* use_regions(void* number) {
  pthread_barrier_wait(&all_started);
  for (int round = 0; round < ROUNDS; ++round) {
    countwise_reading reading;
    MUST(countwise_region_begin("outer"));
    MUST(countwise_region_begin("inner"));
    MUST(countwise_region_end("inner"));
    MUST(countwise_region_read("inner", "task-clock", &reading));
    if (number == NULL) MUST(countwise_regions_write());
    MUST(countwise_region_end("outer"));
  }
  return NULL;
}

static countwise_set* shared_set;
static long turn;

/* The threads take turns, so nothing breaks, but a relaxed atomic does not order their writes. */
static void* race(void* number) {
  while (__atomic_load_n(&turn, __ATOMIC_RELAXED) != (long)number) sched_yield();
  const int events[2] = {COUNTWISE_NO_EVENT, COUNTWISE_NO_EVENT};
  MUST(countwise_set_update(shared_set, events, 1 + (int)((long)number % 2)));
  __atomic_fetch_add(&turn, 1, __ATOMIC_RELAXED);
  return NULL;
}

int main(int argc, char** argv) {
  require(argc == 2, "naming a mode");
  void* (*const work)(void*) = !strcmp(argv[1], "papi")   ? use_papi
                               : !strcmp(argv[1], "race") ? race
                                                          : use_regions;
  if (work != use_regions) {
    require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI_library_init");
    MUST(PAPI_thread_init(pthread_self));
    MUST(countwise_set_create(&shared_set));
  }
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_started, NULL, THREADS);
  for (long number = 0; number < THREADS; ++number)
    MUST(pthread_create(&threads[number], NULL, work, (void*)number));
  for (long number = 0; number < THREADS; ++number) pthread_join(threads[number], NULL);
  return EXIT_SUCCESS;
}
