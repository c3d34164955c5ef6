/* Calls that a timer's handler interrupts. */
#include "hazards.h"

#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/time.h>

static int set = PAPI_NULL;
static sigjmp_buf back;
static volatile long interrupts;
static long long handlers_sums[MAX_VALUES];

static void interrupt_every(long microseconds, void (*handler)(int)) {
  signal(SIGALRM, handler);
  const struct timeval period = {.tv_usec = microseconds};
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

/* Where a handler takes longer than the period, the program would otherwise never go on. */
static void count_interrupt(long last) {
  if (++interrupts == last) signal(SIGALRM, SIG_IGN);
}

static void jump_back(int signal) {
  (void)signal;
  siglongjmp(back, 1); /* NOLINT(bugprone-signal-handler): time-outs do this, so it is what is tested */
}

static void jumps_out_of_every_call(void) {
  static long long values[MAX_VALUES];
  set = make_set(FAULTS);
  sigsetjmp(back, 1);
  if (interrupts++ == 0) interrupt_every(293, jump_back);
  while (interrupts < 500) {
    PAPI_start(set);
    PAPI_read(set, values);
    PAPI_reset(set);
    PAPI_accum(set, values);
    PAPI_stop(set, values);
  }
  interrupt_every(0, SIG_IGN);
  int cancellation = -1;
  pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancellation);
  EQUAL(cancellation, PTHREAD_CANCEL_ENABLE);
}

/* PAPI's own flags are not made for a jump out of a start or a stop. */
static void counts_after_jumps(void) {
  static long long values[MAX_VALUES];
  set = make_set(FAULTS);
  MUST(PAPI_start(set));
  sigsetjmp(back, 1);
  if (interrupts++ == 0) interrupt_every(293, jump_back);
  while (interrupts < 500) {
    PAPI_read(set, values);
    PAPI_reset(set);
    PAPI_accum(set, values);
  }
  interrupt_every(0, SIG_IGN);
  touch_pages(1000);
  MUST(PAPI_reset(set));
  touch_pages(100);
  MUST(PAPI_stop(set, values));
  BETWEEN(values[0], 100, 105);
  BETWEEN(count_faults(set, 50), 50, 55);
}

static void accumulate(int signal) {
  (void)signal;
  MUST(PAPI_accum(set, handlers_sums)); /* NOLINT(bugprone-signal-handler): profilers do this */
  count_interrupt(1000);
}

static void handler_and_program_accumulate(void) {
  long long sums[MAX_VALUES] = {0};
  long long truth = 0;
  set = make_set(FAULTS);
  MUST(PAPI_start(set));
  for (interrupt_every(293, accumulate); interrupts < 1000; truth += 2) {
    touch_pages(2);
    for (int call = 0; call < 3; ++call) MUST(PAPI_accum(set, sums));
  }
  interrupt_every(0, SIG_IGN);
  BETWEEN(sums[0] + handlers_sums[0], truth, truth + 20);
}

static void read_this_run(int signal) {
  (void)signal;
  /* NOLINTBEGIN(bugprone-signal-handler): profilers do this */
  int state = 0;
  long long values[MAX_VALUES] = {0};
  MUST(PAPI_state(set, &state));
  if (state & PAPI_RUNNING) MUST(PAPI_read(set, values));
  BETWEEN(values[0], 0, 10);
  /* NOLINTEND(bugprone-signal-handler) */
  count_interrupt(1500);
}

static void handler_never_sees_the_last_run(void) {
  set = make_set(FAULTS);
  block_signal(SIGALRM, SIG_BLOCK);
  for (interrupt_every(53, read_this_run); interrupts < 1500;) {
    count_faults(set, 30);
    block_signal(SIGALRM, SIG_UNBLOCK);
    MUST(PAPI_start(set));
    MUST(PAPI_stop(set, NULL));
    block_signal(SIGALRM, SIG_BLOCK);
  }
}

static void start_and_fault(int signal) {
  (void)signal;
  /* NOLINTBEGIN(bugprone-signal-handler): that is what is tested */
  MUST(PAPI_start(set));
  touch_pages(10);
  /* NOLINTEND(bugprone-signal-handler) */
  interrupts = 1;
}

static void handler_starts_during_an_accum(void) {
  set = make_set(FAULTS);
  signal(SIGALRM, start_and_fault);
  for (int round = 0; round < 500; ++round) {
    long long sums[MAX_VALUES] = {0};
    interrupts = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
    while (!interrupts) MUST(PAPI_accum(set, sums));
    MUST(PAPI_accum(set, sums));
    BETWEEN(sums[0], 10, 20);
    MUST(PAPI_stop(set, NULL));
    MUST(PAPI_reset(set));
  }
}

static void switched_on_while_stopped(void) {
  set = make_set(FAULTS);
  BETWEEN(count_faults(set, 10), 10, 20);
  prctl(PR_TASK_PERF_EVENTS_ENABLE);
  touch_pages(5);
  EQUAL(count_faults(set, 10), 10);
}

const Case signal_cases[] = {CASE(jumps_out_of_every_call),
                             CASE(counts_after_jumps),
                             CASE(handler_and_program_accumulate),
                             CASE(handler_never_sees_the_last_run),
                             CASE(handler_starts_during_an_accum),
                             CASE(switched_on_while_stopped),
                             {0}};
