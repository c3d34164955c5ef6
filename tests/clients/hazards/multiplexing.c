/* Multiplexed sets in a guest, where an instruction takes a nanosecond. The variant names the events, and
   the first of them counts instructions. */
#include "hazards.h"

#include <sys/resource.h>
#include <time.h>

static long long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Steps of a fixed time, each of which begins with a region of 2 ms. One of the times is a whole round. */
static void regions_in_step_with_the_round_add_up(void) {
  enum { MILLISECOND = 1000000, STEPS = 120 };
  for (long long step_ms = 8; step_ms <= 12; step_ms += 4) {
    const int set = make_set("multiplex");
    long long sums[MAX_VALUES] = {0};
    MUST(PAPI_start(set));
    const long long began = nanoseconds();
    for (int step = 1; step <= STEPS; ++step) {
      known_loop(MILLISECOND);
      MUST(PAPI_accum(set, sums));
      const long long end = began + step * step_ms * MILLISECOND;
      if (end > nanoseconds()) known_loop((end - nanoseconds()) / 2 * 99 / 100);
      while (nanoseconds() < end) continue;
      MUST(PAPI_reset(set));
    }
    MUST(PAPI_stop(set, NULL));
    BETWEEN(sums[0] / STEPS, 17 * MILLISECOND / 10, 23 * MILLISECOND / 10);
  }
}

static long sleeps_so_far(void) {
  struct rusage usage;
  MUST(getrusage(RUSAGE_THREAD, &usage));
  return usage.ru_nvcsw;
}

static void adds_do_not_sleep(void) {
  /* Linux itself waits when the machine's first event is opened. */
  make_set("multiplex");
  usleep(50000);
  const long before = sleeps_so_far();
  make_set("multiplex " FAULTS);
  variant = "";
  make_set("inherit PAPI_TOT_INS PAPI_TOT_CYC");
  EQUAL(sleeps_so_far(), before);
}

const Case multiplexing_cases[] = {CASE(regions_in_step_with_the_round_add_up), CASE(adds_do_not_sleep), {0}};
