/* Prints the CPU time of a malloc and its free, in nanoseconds: the least of many short trials.
   Usage: allocation_cost BYTES PAIRS-A-TRIAL [TRIALS] */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double own_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const size_t bytes = strtoul(arguments[1], NULL, 10), pairs = strtoul(arguments[2], NULL, 10);
  /* As in a real program, large blocks live among the small ones. */
  void* volatile large = malloc(32768);
  double least = 1e9;
  for (unsigned long trials = count > 3 ? strtoul(arguments[3], NULL, 10) : 200; trials > 0; --trials) {
    const double start = own_nanoseconds();
    for (size_t pair = 0; pair < pairs; ++pair) {
      void* volatile block = malloc(bytes);
      free(block);
    }
    const double each = (own_nanoseconds() - start) / (double)pairs;
    least = each < least ? each : least;
  }
  free(large);
  printf("%.1f\n", least);
  return 0;
}
