/* Overflows and profiles. */
#include "hazards.h"

#include <countwise.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static int set = PAPI_NULL;
static sigjmp_buf back;
static volatile long samples;
static unsigned long long hits;
static long long values[MAX_VALUES];

#define HANDLER(name) static void name(int event_set, void* address, long long vector, void* context)
#define IGNORE_ARGUMENTS() (void)event_set, (void)address, (void)vector, (void)context

HANDLER(count_sample) {
  IGNORE_ARGUMENTS();
  ++samples;
}

/* Every address goes to the one bucket. */
static int profile(const char* name, int threshold, int flags) {
  return PAPI_profil(&hits, sizeof hits, NULL, 2, set, code_of(name), threshold,
                     flags | PAPI_PROFIL_BUCKET_64);
}

static int overflow_signal(void) {
  return PAPI_get_component_info(0)->hardware_intr_sig;
}

static void overflows_carry_over_short_runs(void) {
  set = make_set(FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 100, 0, count_sample));
  for (int run = 0; run < 200; ++run) count_faults(set, 25);
  EQUAL(samples, 50);
}

/* The sampled event is not the first, and the first is of another of Linux's software PMUs. */
static void later_event_is_sampled_throughout(void) {
  set = make_set(CLOCK " " FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 20, 0, count_sample));
  MUST(PAPI_start(set));
  touch_pages(2000);
  MUST(PAPI_stop(set, values));
  BETWEEN(values[1], 2000, 2010);
  EQUAL(samples, 100);
}

static void forced_profile_keeps_its_threshold(void) {
  set = make_set(FAULTS);
  MUST(profile(FAULTS, 10, PAPI_PROFIL_FORCE_SW));
  count_faults(set, 1000);
  BETWEEN(hits, 100, 101);
}

HANDLER(leave_once) {
  IGNORE_ARGUMENTS();
  if (samples++ == 0) siglongjmp(back, 1);
}

static void fault_after_a_jump(void) {
  if (sigsetjmp(back, 1) == 0) {
    MUST(PAPI_start(set));
    for (;;) touch_pages(1);
  }
  touch_pages(1000);
  MUST(PAPI_stop(set, values));
}

static void others_count_after_a_jump(void) {
  set =
      make_set(FAULTS " " MINOR_FAULTS " countwise:::" FAULTS ":status countwise:::" MINOR_FAULTS ":status");
  MUST(PAPI_overflow(set, code_of(FAULTS), 50, 0, leave_once));
  fault_after_a_jump();
  BETWEEN(values[1], 1050, 1070);
  EQUAL(values[2], COUNTWISE_ESTIMATED);
  EQUAL(values[3], COUNTWISE_EXACT);
  BETWEEN(count_faults(set, 500), 500, 510);
  BETWEEN(samples, 11, 12);
}

static void second_sampled_event_counts_after_a_jump(void) {
  set = make_set(FAULTS " " MINOR_FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 50, 0, leave_once));
  MUST(PAPI_overflow(set, code_of(MINOR_FAULTS), 100000, 0, leave_once));
  fault_after_a_jump();
  BETWEEN(values[1], 1050, 1070);
}

static void drain_overflows(void) {
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, overflow_signal());
  while (sigtimedwait(&ours, NULL, &(struct timespec){0}) > 0) continue;
}

static void block_for_long(int least, int status) {
  set = make_set(FAULTS " " MINOR_FAULTS " countwise:::" FAULTS ":status");
  MUST(PAPI_overflow(set, code_of(FAULTS), 2, 0, count_sample));
  /* The second time, the program takes the first one's signals itself. */
  for (int run = 0; run < 3; ++run) {
    block_signal(overflow_signal(), SIG_BLOCK);
    MUST(PAPI_start(set));
    touch_pages(3000);
    MUST(PAPI_stop(set, values));
    BETWEEN(values[0], least, 3010);
    BETWEEN(values[1], 3000, 3010);
    EQUAL(values[2], status);
    if (run == 1) drain_overflows();
    block_signal(overflow_signal(), SIG_UNBLOCK);
  }
  BETWEEN(count_faults(set, 200), 200, 204);
  BETWEEN(samples, 99, 102);
}

static void signal_is_blocked_for_long(void) {
  MUST(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){5000, 5000}));
  block_for_long(100, COUNTWISE_ESTIMATED);
}

static void event_counts_on_while_few_signals_may_wait(void) {
  MUST(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){500, 500}));
  block_for_long(3000, COUNTWISE_EXACT);
}

/* A full queue would end the process with SIGIO. */
static void signal_is_blocked_over_many_runs(void) {
  MUST(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){500, 500}));
  set = make_set(FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 1, 0, count_sample));
  block_signal(overflow_signal(), SIG_BLOCK);
  for (int run = 0; run < 1000; ++run) count_faults(set, 2);
  block_signal(overflow_signal(), SIG_UNBLOCK);
  BETWEEN(count_faults(set, 100), 100, 105);
  BETWEEN(samples, 100, 105);
}

static void blocked_overflows_wait_and_drained_ones_are_gone(void) {
  set = make_set(FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 50, 0, count_sample));
  for (int drains = 0; drains < 2; ++drains) {
    samples = 0;
    block_signal(overflow_signal(), SIG_BLOCK);
    MUST(PAPI_start(set));
    touch_pages(2000);
    if (drains) drain_overflows();
    block_signal(overflow_signal(), SIG_UNBLOCK);
    touch_pages(1000);
    MUST(PAPI_stop(set, values));
    BETWEEN(values[0], 3000, 3010);
    EQUAL(samples, drains ? 20 : 60);
  }
}

static void signal_is_blocked_briefly(void) {
  set = make_set(FAULTS " countwise:::" FAULTS ":status");
  MUST(PAPI_overflow(set, code_of(FAULTS), 10, 0, count_sample));
  MUST(PAPI_start(set));
  for (int section = 0; section < 100; ++section) {
    block_signal(overflow_signal(), SIG_BLOCK);
    touch_pages(10);
    block_signal(overflow_signal(), SIG_UNBLOCK);
  }
  MUST(PAPI_stop(set, values));
  BETWEEN(values[0], 1000, 1009);
  EQUAL(values[1], COUNTWISE_EXACT);
  EQUAL(samples, 100);
}

HANDLER(restart) {
  IGNORE_ARGUMENTS();
  MUST(PAPI_stop(set, NULL));
  ++samples;
  MUST(PAPI_start(set));
}

static void* sleep_for_good(void* unused) {
  for (;;) pause();
  return unused;
}

/* With a second thread, malloc takes a lock. */
static void restarts_inside_malloc(void) {
  start_thread(sleep_for_good, NULL);
  set = make_set(CLOCK);
  MUST(PAPI_overflow(set, code_of(CLOCK), 500000, 0, restart));
  MUST(PAPI_start(set));
  while (samples < 200) {
    void* volatile block = malloc(5000);
    free(block);
  }
}

static int sampled_code;

HANDLER(end_overflow) {
  IGNORE_ARGUMENTS();
  MUST(PAPI_stop(set, NULL));
  MUST(PAPI_overflow(set, sampled_code, 0, 0, end_overflow));
  ++samples;
}

static void handler_ends_its_overflow_inside_malloc(void) {
  start_thread(sleep_for_good, NULL);
  set = make_set(FAULTS " " CLOCK);
  sampled_code = code_of(CLOCK);
  for (int run = 0; run < 60; ++run) {
    MUST(PAPI_overflow(set, sampled_code, 500000, 0, end_overflow));
    MUST(PAPI_start(set));
    while (samples <= run) {
      void* volatile block = malloc(5000);
      free(block);
    }
  }
  BETWEEN(count_faults(set, 5000), 5000, 5010);
  EQUAL(samples, 60);
}

HANDLER(double_threshold) {
  IGNORE_ARGUMENTS();
  MUST(PAPI_stop(set, NULL));
  MUST(PAPI_overflow(set, sampled_code, 200 << samples++, 0, double_threshold));
  MUST(PAPI_start(set));
}

static void handler_changes_its_threshold(void) {
  set = make_set(FAULTS);
  sampled_code = code_of(FAULTS);
  MUST(PAPI_overflow(set, sampled_code, 100, 0, double_threshold));
  count_faults(set, 100 + 200 + 400 + 800 + 1000);
  EQUAL(samples, 4);
}

/* PAPI_stop leaves a moment in which an overflow's signal finds the counters off. */
static void short_sampled_runs_stay_exact(void) {
  set = make_set(CLOCK " countwise:::" CLOCK ":status");
  MUST(PAPI_overflow(set, code_of(CLOCK), 100000, 0, count_sample));
  while (samples < 1000) {
    MUST(PAPI_start(set));
    MUST(PAPI_stop(set, values));
    EQUAL(values[1], COUNTWISE_EXACT);
  }
}

static void time_out(int signal) {
  (void)signal;
  siglongjmp(back, 1); /* NOLINT(bugprone-signal-handler): time-outs do this, so it is what is tested */
}

/* Some of the jumps leave the overflow's own handler. */
static void others_count_after_time_outs(void) {
  static int run, jumps;
  set = make_set(FAULTS " " CLOCK);
  MUST(PAPI_overflow(set, code_of(CLOCK), 100000, 0, count_sample));
  signal(SIGALRM, time_out);
  for (run = 0; run < 40; ++run) {
    MUST(PAPI_start(set));
    jumps = 0;
    sigsetjmp(back, 1);
    if (jumps++ < 30) {
      for (ualarm(333, 0);;) known_loop(1000);
    }
    MUST(PAPI_reset(set));
    touch_pages(100);
    MUST(PAPI_stop(set, values));
    BETWEEN(values[0], 100, 110);
  }
}

static void switched_off_while_sampled(void) {
  set = make_set(FAULTS " countwise:::" FAULTS ":status");
  MUST(PAPI_overflow(set, code_of(FAULTS), 100, 0, count_sample));
  MUST(PAPI_start(set));
  touch_pages(1000);
  MUST(PAPI_read(set, values));
  EQUAL(values[1], COUNTWISE_EXACT);
  prctl(PR_TASK_PERF_EVENTS_DISABLE);
  touch_pages(1000);
  MUST(PAPI_stop(set, values));
  EQUAL(values[1] == COUNTWISE_EXACT, 0);
}

static void overflow_after_the_signal_was_ignored(void) {
  set = make_set(FAULTS);
  for (int run = 1; run <= 2; ++run) {
    MUST(PAPI_overflow(set, code_of(FAULTS), 10, 0, count_sample));
    count_faults(set, 100);
    EQUAL(samples, 10L * run);
    MUST(PAPI_overflow(set, code_of(FAULTS), 0, 0, count_sample));
    signal(overflow_signal(), SIG_IGN);
  }
}

static void overflow_outlasts_a_profile(void) {
  set = make_set(FAULTS " " MINOR_FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 10, 0, count_sample));
  MUST(profile(MINOR_FAULTS, 20, 0));
  count_faults(set, 1000);
  EQUAL(hits, 50);
  EQUAL(samples, 100);
  MUST(profile(MINOR_FAULTS, 0, 0));
  count_faults(set, 1000);
  EQUAL(hits, 50);
  EQUAL(samples, 200);
  MUST(PAPI_cleanup_eventset(set));
}

static void profile_outlasts_an_overflow(void) {
  set = make_set(FAULTS " " MINOR_FAULTS);
  MUST(profile(MINOR_FAULTS, 20, 0));
  MUST(PAPI_overflow(set, code_of(FAULTS), 10, 0, count_sample));
  MUST(PAPI_overflow(set, code_of(FAULTS), 0, 0, count_sample));
  count_faults(set, 1000);
  EQUAL(hits, 50);
  EQUAL(samples, 0);
  MUST(PAPI_cleanup_eventset(set));
}

static void timer_and_profile_share_a_set(void) {
  for (int profile_first = 0; profile_first < 2; ++profile_first) {
    hits = samples = 0;
    set = make_set(FAULTS " " CLOCK);
    if (profile_first) MUST(profile(FAULTS, 20, 0));
    MUST(PAPI_overflow(set, code_of(CLOCK), 1000, PAPI_OVERFLOW_FORCE_SW, count_sample));
    if (!profile_first) MUST(profile(FAULTS, 20, 0));
    MUST(PAPI_start(set));
    touch_pages(1000);
    while (samples < 3) known_loop(1000);
    MUST(PAPI_stop(set, NULL));
    EQUAL(hits, 50);
    MUST(PAPI_cleanup_eventset(set));
  }
}

static void profile_of_data_is_refused(void) {
  set = make_set(FAULTS);
  EQUAL(profile(FAULTS, 1, PAPI_PROFIL_DATA_EAR), PAPI_ENOSUPP);
  BETWEEN(count_faults(set, 100), 100, 110);
}

static void* touch_1000(void* unused) {
  touch_pages(1000);
  return unused;
}

static void inherited_set_samples_its_own_thread(void) {
  set = make_set("inherit " FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 100, 0, count_sample));
  MUST(PAPI_start(set));
  touch_pages(500);
  pthread_join(start_thread(touch_1000, NULL), NULL);
  MUST(PAPI_stop(set, values));
  BETWEEN(values[0], 1500, 1550);
  EQUAL(samples, 5);
}

static void* sample_faults(void* unused) {
  block_signal(overflow_signal(), SIG_UNBLOCK);
  MUST(PAPI_add_named_event(set, FAULTS));
  MUST(PAPI_overflow(set, code_of(FAULTS), 20, 0, count_sample));
  BETWEEN(count_faults(set, 2000), 2000, 2010);
  return unused;
}

static void worker_samples_a_set_that_main_created(void) {
  set = make_set("");
  pthread_join(start_thread(sample_faults, NULL), NULL);
  EQUAL(samples, 100);
}

static pthread_barrier_t gate;

static void* sample_when_started(void* unused) {
  block_signal(overflow_signal(), SIG_UNBLOCK);
  MUST(PAPI_add_named_event(set, FAULTS));
  MUST(PAPI_overflow(set, code_of(FAULTS), 2, 0, count_sample));
  for (int pass = 0; pass < 2; ++pass) pthread_barrier_wait(&gate);
  touch_pages(5000);
  for (int pass = 0; pass < 2; ++pass) pthread_barrier_wait(&gate);
  return unused;
}

static void main_starts_a_workers_sampled_set(void) {
  pthread_barrier_init(&gate, NULL, 2);
  set = make_set("");
  start_thread(sample_when_started, NULL);
  pthread_barrier_wait(&gate);
  MUST(PAPI_start(set));
  for (int pass = 0; pass < 2; ++pass) pthread_barrier_wait(&gate);
  MUST(PAPI_stop(set, values));
  BETWEEN(values[0], 5000, 5020);
  BETWEEN(samples, 2500, 2510);
}

static void attached_process_gets_no_signal(void) {
  int ends[2];
  MUST(pipe(ends));
  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    if (read(ends[0], &byte, 1) == 1) touch_pages(1000);
    _exit(EXIT_SUCCESS);
  }
  set = make_set(FAULTS);
  MUST(PAPI_overflow(set, code_of(FAULTS), 10, 0, count_sample));
  MUST(PAPI_attach(set, child));
  MUST(PAPI_start(set));
  EQUAL(write(ends[1], "", 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  MUST(status);
  MUST(PAPI_stop(set, values));
  BETWEEN(values[0], 1000, 1050);
}

const Case sampling_cases[] = {CASE(worker_samples_a_set_that_main_created),
                               CASE(attached_process_gets_no_signal),
                               CASE(overflows_carry_over_short_runs),
                               CASE(later_event_is_sampled_throughout),
                               CASE(forced_profile_keeps_its_threshold),
                               CASE(others_count_after_a_jump),
                               CASE(second_sampled_event_counts_after_a_jump),
                               CASE(signal_is_blocked_for_long),
                               CASE(event_counts_on_while_few_signals_may_wait),
                               CASE(signal_is_blocked_briefly),
                               CASE(signal_is_blocked_over_many_runs),
                               CASE(blocked_overflows_wait_and_drained_ones_are_gone),
                               CASE(handler_ends_its_overflow_inside_malloc),
                               CASE(others_count_after_time_outs),
                               CASE(switched_off_while_sampled),
                               CASE(main_starts_a_workers_sampled_set),
                               CASE(handler_changes_its_threshold),
                               CASE(short_sampled_runs_stay_exact),
                               CASE(overflow_after_the_signal_was_ignored),
                               CASE(restarts_inside_malloc),
                               CASE(overflow_outlasts_a_profile),
                               CASE(profile_outlasts_an_overflow),
                               CASE(timer_and_profile_share_a_set),
                               CASE(profile_of_data_is_refused),
                               CASE(inherited_set_samples_its_own_thread),
                               {0}};
