// Usage: serial_part SERIAL-MILLISECONDS PARALLEL-MILLISECONDS [work]
// One thread does the serial part, and all share the other. They sleep, so that the times hold on any number
// of CPUs, unless they are told to work.
#include <countwise.h>
#include <omp.h>
#include <stdlib.h>
#include <time.h>

static double cpu_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static void spend(double milliseconds, int works) {
  const long nanoseconds = (long)(1e6 * milliseconds);
  const struct timespec length = {nanoseconds / 1000000000, nanoseconds % 1000000000};
  if (!works) nanosleep(&length, NULL);
  for (const double end = cpu_milliseconds() + milliseconds; works && cpu_milliseconds() < end;) {
    for (volatile int step = 0; step < 10000;) step = step + 1;
  }
}

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  countwise_region_begin("setup");
  spend(strtod(argv[1], NULL), argc > 3);
  countwise_region_end("setup");
  countwise_region_begin("solve");
#pragma omp parallel
  spend(strtod(argv[2], NULL) / omp_get_num_threads(), argc > 3);
  countwise_region_end("solve");
  return 0;
}
