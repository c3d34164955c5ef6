/* Descriptors and memory. */
#include "hazards.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define FOUR_EVENTS FAULTS " " CLOCK " " MINOR_FAULTS " perf::MAJOR-FAULTS"

static _Thread_local volatile long allocations;
static pthread_barrier_t all_started;

/* NOLINTBEGIN(bugprone-reserved-identifier): the C library's names */
void* __libc_malloc(size_t bytes);
void __libc_free(void* block);

void* malloc(size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}

void free(void* block) {
  allocations += block != NULL;
  __libc_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void limit_descriptors(rlim_t limit) {
  MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}));
}

static void use_up_descriptors(void) {
  limit_descriptors(128);
  while (open("/dev/null", O_RDONLY) >= 0) continue;
}

static void ignore_sample(int set, void* address, long long vector, void* context) {
  (void)set, (void)address, (void)vector, (void)context;
}

/* Two sets in turn, since PAPI then repeats each one's adds and overflows inside its start. */
static void calls_neither_allocate_nor_open(void) {
  const int sets[] = {make_set(FAULTS), make_set(FAULTS " " CLOCK)};
  const int faults = code_of(FAULTS);
  MUST(PAPI_overflow(sets[1], faults, 5, 0, ignore_sample));
  use_up_descriptors();
  BETWEEN(allocations, 1, 1 << 30);
  allocations = 0;
  for (int run = 0; run < 6; ++run) {
    const int set = sets[run % 2];
    long long values[MAX_VALUES] = {0};
    long long cycles = 0;
    MUST(PAPI_overflow(sets[1], faults, run == 2 ? 0 : 5 + run, 0, ignore_sample));
    MUST(PAPI_start(set));
    MUST(PAPI_accum(set, values));
    MUST(PAPI_read_ts(set, values, &cycles));
    MUST(PAPI_reset(set));
    touch_pages(20);
    MUST(PAPI_read(set, values));
    MUST(PAPI_stop(set, values));
    BETWEEN(values[0], 20, 25);
  }
  EQUAL(allocations, 0);
}

static void late_monitor_causes_no_allocation(void) {
  const struct perf_event_attr cycles = {.size = sizeof cycles, .config = PERF_COUNT_HW_CPU_CYCLES};
  for (int is_running = 0; is_running < 2; ++is_running) {
    long long values[MAX_VALUES];
    int monitor[2];
    const int set = make_set("multiplex");
    allocations = 0;
    if (is_running) MUST(PAPI_start(set));
    for (int event = 0; event < 2; ++event)
      monitor[event] = (int)syscall(SYS_perf_event_open, &cycles, -1, 0, -1, 0);
    if (!is_running) MUST(PAPI_start(set));
    known_loop(20000000);
    MUST(PAPI_read(set, values));
    known_loop(40000000);
    MUST(PAPI_stop(set, values));
    BETWEEN(values[0], 114000000, 126000000);
    EQUAL(allocations, 0);
    for (int event = 0; event < 2; ++event) MUST(close(monitor[event]));
  }
}

static void* take_over(void* sets) {
  touch_pages(1);
  allocations = 0;
  for (int run = 0; run < 4; ++run) BETWEEN(count_faults(((int*)sets)[run % 2], 100), 100, 110);
  EQUAL(allocations, 0);
  return NULL;
}

static void worker_takes_sets_over_without_allocating(void) {
  int sets[] = {make_set(FAULTS), make_set(FAULTS " " CLOCK)};
  pthread_join(start_thread(take_over, sets), NULL);
}

static void set_takes_the_last_descriptors(void) {
  count_faults(make_set(FOUR_EVENTS), 1); /* the names are looked up while there is room */
  use_up_descriptors();
  for (int descriptor = 100; descriptor < 104; ++descriptor) close(descriptor);
  const int set = make_set(FOUR_EVENTS);
  BETWEEN(PAPI_add_named_event(set, "perf::ALIGNMENT-FAULTS"), -100, -1);
  BETWEEN(count_faults(set, 100), 100, 110);
}

static void* start_four_events(void* unused) {
  static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&turn);
  MUST(PAPI_start(make_set(FOUR_EVENTS)));
  pthread_mutex_unlock(&turn);
  pthread_barrier_wait(&all_started);
  return unused;
}

static void threads_fill_the_limit(void) {
  enum { THREADS = 60 };
  closefrom(3);
  limit_descriptors(4 * THREADS + 4);
  pthread_barrier_init(&all_started, NULL, THREADS + 1);
  for (int thread = 0; thread < THREADS; ++thread) start_thread(start_four_events, NULL);
  pthread_barrier_wait(&all_started);
}

/* So soon after a read that the descriptor is not checked again. */
static void file_in_place_of_a_counter_gives_no_count(void) {
  long long values[MAX_VALUES];
  closefrom(3);
  const int zeros = open("/dev/zero", O_RDONLY);
  const int set = make_set(FAULTS);
  for (int round = 0; round < 50; ++round) {
    MUST(PAPI_start(set));
    int counter = zeros + 1;
    while (fcntl(counter, F_GETFD) < 0) ++counter;
    MUST(PAPI_read(set, values));
    EQUAL(dup2(zeros, counter), counter);
    EQUAL(PAPI_read(set, values), PAPI_ECLOST);
    MUST(PAPI_stop(set, NULL));
    MUST(close(counter));
  }
}

const Case resource_cases[] = {CASE(calls_neither_allocate_nor_open),
                               CASE(set_takes_the_last_descriptors),
                               CASE(threads_fill_the_limit),
                               CASE(late_monitor_causes_no_allocation),
                               CASE(file_in_place_of_a_counter_gives_no_count),
                               CASE(worker_takes_sets_over_without_allocating),
                               {0}};
