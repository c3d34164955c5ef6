/* Sets that several threads or processes use. */
#include "hazards.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/wait.h>

static int shared = PAPI_NULL;
static atomic_int is_over;
static pthread_barrier_t gate;

static void* keep_reading(void* unused) {
  long long values[MAX_VALUES];
  while (!is_over) {
    MUST(PAPI_read(shared, values));
    BETWEEN(values[0], 0, 100000);
  }
  return unused;
}

static void reset_beside_readers(void) {
  long long values[MAX_VALUES];
  shared = make_set(FAULTS);
  MUST(PAPI_start(shared));
  const pthread_t readers[] = {start_thread(keep_reading, NULL), start_thread(keep_reading, NULL)};
  for (int round = 0; round < 200; ++round) {
    touch_pages(50);
    MUST(PAPI_reset(shared));
    touch_pages(10);
    MUST(PAPI_read(shared, values));
    BETWEEN(values[0], 10, round == 0 ? 20 : 12);
  }
  is_over = 1;
  for (int index = 0; index < 2; ++index) pthread_join(readers[index], NULL);
}

static void changes_beside_a_reader(void) {
  shared = make_set(FAULTS);
  const pthread_t reader = start_thread(keep_reading, NULL);
  for (int round = 0; round < 200; ++round) {
    BETWEEN(count_faults(shared, 20), 20, 30);
    MUST((round % 2 == 0 ? PAPI_add_named_event : PAPI_remove_named_event)(shared, MINOR_FAULTS));
  }
  is_over = 1;
  pthread_join(reader, NULL);
}

static void wait_at_gate(int signal) {
  (void)signal;
  for (int pass = 0; pass < 2; ++pass)
    pthread_barrier_wait(&gate); /* NOLINT(bugprone-signal-handler): it holds no lock */
}

static void* keep_reading_and_take_signals(void* unused) {
  block_signal(SIGUSR1, SIG_UNBLOCK);
  return keep_reading(unused);
}

/* As when the scheduler keeps a reader waiting. */
static void many_changes_beside_a_stalled_reader(void) {
  mallopt(M_PERTURB, 0x5a);
  signal(SIGUSR1, wait_at_gate);
  pthread_barrier_init(&gate, NULL, 2);
  shared = make_set(FAULTS);
  const pthread_t reader = start_thread(keep_reading_and_take_signals, NULL);
  for (int stall = 0; stall < 10; ++stall) {
    MUST(PAPI_start(shared));
    usleep(2000);
    pthread_kill(reader, SIGUSR1);
    pthread_barrier_wait(&gate);
    MUST(PAPI_stop(shared, NULL));
    for (int round = 0; round < 40; ++round) {
      MUST((round % 2 == 0 ? PAPI_add_named_event : PAPI_remove_named_event)(shared, MINOR_FAULTS));
      count_faults(shared, 1);
    }
    pthread_barrier_wait(&gate);
  }
  is_over = 1;
  pthread_join(reader, NULL);
}

static void* keep_accumulating(void* sums) {
  pthread_barrier_wait(&gate);
  while (!is_over) MUST(PAPI_accum(shared, sums));
  return NULL;
}

static void two_threads_accumulate(void) {
  long long own[MAX_VALUES] = {0};
  long long others[MAX_VALUES] = {0};
  shared = make_set(FAULTS);
  pthread_barrier_init(&gate, NULL, 2);
  const pthread_t other = start_thread(keep_accumulating, others);
  pthread_barrier_wait(&gate);
  MUST(PAPI_start(shared));
  for (int round = 0; round < 2000; ++round) {
    touch_pages(5);
    MUST(PAPI_accum(shared, own));
  }
  is_over = 1;
  pthread_join(other, NULL);
  BETWEEN(own[0] + others[0], 10000, 10030);
}

static void* fault_when_told(void* makes_set) {
  if (makes_set != NULL) shared = make_set(FAULTS);
  pthread_barrier_wait(&gate);
  for (;;) {
    pthread_barrier_wait(&gate);
    touch_pages(1000);
    pthread_barrier_wait(&gate);
  }
  return NULL;
}

static void start_worker(void* makes_set) {
  pthread_barrier_init(&gate, NULL, 2);
  start_thread(fault_when_told, makes_set);
  pthread_barrier_wait(&gate);
}

static void require_workers_faults(void) {
  long long values[MAX_VALUES];
  MUST(PAPI_start(shared));
  pthread_barrier_wait(&gate);
  pthread_barrier_wait(&gate);
  MUST(PAPI_stop(shared, values));
  BETWEEN(values[0], 1000, 1030);
}

static void set_counts_the_thread_that_added(void) {
  start_worker(&shared);
  require_workers_faults();
  set_domain(shared, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR);
  require_workers_faults();
  set_domain(shared, PAPI_DOM_USER);
  require_workers_faults();
}

static void* count_with_each(void* sets) {
  for (int run = 0; run < 4; ++run) BETWEEN(count_faults(((int*)sets)[run % 2], 100), 100, 110);
  return NULL;
}

static void worker_takes_the_main_threads_sets_in_turn(void) {
  int sets[2];
  for (int index = 0; index < 2; ++index) sets[index] = make_set(FAULTS);
  pthread_join(start_thread(count_with_each, sets), NULL);
}

static void* count_without_the_heir(void* unused) {
  long long values[MAX_VALUES];
  MUST(PAPI_start(shared));
  touch_pages(100);
  for (int pass = 0; pass < 2; ++pass) pthread_barrier_wait(&gate);
  MUST(PAPI_stop(shared, values));
  BETWEEN(values[0], 100, 130);
  return unused;
}

static void worker_takes_over_a_set_that_has_heirs(void) {
  shared = make_set("inherit " FAULTS);
  start_worker(NULL);
  count_faults(make_set(FAULTS), 1);
  pthread_join(start_thread(count_without_the_heir, NULL), NULL);
}

static void* count_with_each_and_stay(void* sets) {
  count_with_each(sets);
  pthread_barrier_wait(&gate);
  for (;;) pause();
  return NULL;
}

static void main_thread_takes_its_sets_back(void) {
  int sets[2];
  for (int index = 0; index < 2; ++index) sets[index] = make_set(FAULTS);
  pthread_barrier_init(&gate, NULL, 2);
  start_thread(count_with_each_and_stay, sets);
  pthread_barrier_wait(&gate);
  count_with_each(sets);
}

static void* make_two_sets(void* sets) {
  for (int index = 0; index < 2; ++index) ((int*)sets)[index] = make_set(FAULTS);
  return NULL;
}

static void main_thread_takes_the_sets_of_one_that_has_ended(void) {
  int sets[2];
  pthread_join(start_thread(make_two_sets, sets), NULL);
  count_with_each(sets);
}

static void orphaned_heir_outlasts_a_new_domain(void) {
  int order[2];
  int report[2];
  char byte = 0;
  MUST(pipe(order));
  MUST(pipe(report));
  shared = make_set("inherit " FAULTS);
  if (fork() == 0) {
    close(order[1]);
    if (fork() == 0 && read(order[0], &byte, 1) == 1) {
      touch_pages(1000);
      EQUAL(write(report[1], "", 1), 1);
    }
    _exit(EXIT_SUCCESS);
  }
  wait(NULL);
  set_domain(shared, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR);
  long long values[MAX_VALUES];
  MUST(PAPI_start(shared));
  EQUAL(write(order[1], "", 1), 1);
  EQUAL(read(report[0], &byte, 1), 1);
  MUST(PAPI_stop(shared, values));
  BETWEEN(values[0], 1000, 1100);
}

static void heirs_outlast_options(void) {
  shared = make_set("inherit " FAULTS);
  start_worker(NULL);
  set_domain(shared, PAPI_DOM_USER | PAPI_DOM_SUPERVISOR);
  require_workers_faults();
}

static void heirs_outlast_multiplexing_and_a_failed_add(void) {
  shared = make_set("inherit " FAULTS);
  start_worker(NULL);
  MUST(PAPI_set_multiplex(shared));
  BETWEEN(PAPI_add_named_event(shared, CLOCK ":cpu=4000"), -100, -1);
  require_workers_faults();
}

static void* keep_resetting(void* unused) {
  while (!is_over) MUST(PAPI_reset(shared));
  return unused;
}

static void fork_beside_calls(void) {
  shared = make_set(FAULTS);
  MUST(PAPI_start(shared));
  start_thread(keep_reading, NULL);
  start_thread(keep_resetting, NULL);
  for (int round = 0; round < 30; ++round) {
    if (fork() == 0) {
      alarm(60);
      MUST(PAPI_stop(shared, NULL));
      BETWEEN(count_faults(shared, 100), 100, 130);
      _exit(EXIT_SUCCESS);
    }
    int status = -1;
    wait(&status);
    MUST(status);
  }
}

/* VARIANT: an event that has only one counter. */
static int make_set_without_events(void) {
  int set = PAPI_NULL;
  MUST(PAPI_create_eventset(&set));
  MUST(PAPI_assign_eventset_component(set, 0));
  return set;
}

static void adds_while_own_set_runs(void) {
  const pid_t child = fork();
  if (child == 0) _exit((int)sleep(60));
  const int own = make_set("");
  MUST(PAPI_start(own));
  const int attached = make_set_without_events();
  MUST(PAPI_attach(attached, child));
  const int added = PAPI_add_named_event(attached, variant);
  kill(child, SIGKILL);
  MUST(added);
  const int whole_cpu = make_set_without_events();
  MUST(PAPI_set_opt(PAPI_GRANUL,
                    &(PAPI_option_t){.granularity = {.eventset = whole_cpu, .granularity = PAPI_GRN_SYS}}));
  MUST(PAPI_add_named_event(whole_cpu, variant));
  const int later = make_set("multiplex PAPI_TOT_INS");
  MUST(PAPI_stop(own, NULL));
  long long values[MAX_VALUES];
  MUST(PAPI_start(later));
  known_loop(1000000);
  MUST(PAPI_stop(later, values));
  BETWEEN(values[0], 2000000, 2050000);
  EQUAL(values[1], 0);
}

const Case thread_cases[] = {CASE(reset_beside_readers),
                             CASE(changes_beside_a_reader),
                             CASE(many_changes_beside_a_stalled_reader),
                             CASE(two_threads_accumulate),
                             CASE(set_counts_the_thread_that_added),
                             CASE(worker_takes_the_main_threads_sets_in_turn),
                             CASE(worker_takes_over_a_set_that_has_heirs),
                             CASE(heirs_outlast_options),
                             CASE(main_thread_takes_its_sets_back),
                             CASE(main_thread_takes_the_sets_of_one_that_has_ended),
                             CASE(orphaned_heir_outlasts_a_new_domain),
                             CASE(heirs_outlast_multiplexing_and_a_failed_add),
                             CASE(fork_beside_calls),
                             CASE(adds_while_own_set_runs),
                             {0}};
