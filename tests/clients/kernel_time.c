/* Usage: kernel_time TURNS. Spends most of its CPU time in the kernel, and prints that share in per cent. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static char block[1 << 20];
static volatile unsigned long sink = 3;

__attribute__((noinline)) static void in_user_mode(void) {
  for (int step = 0; step < 100000; ++step) sink = sink * sink + 1;
}

static double seconds_in(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char** argv) {
  const int source = open("/dev/urandom", O_RDONLY);
  for (long turn = argc > 1 ? strtol(argv[1], NULL, 10) : 0; turn > 0; --turn) {
    if (read(source, block, sizeof block / 2) < 0) return 1;
    in_user_mode();
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%.1f\n",
         100 * seconds_in(usage.ru_stime) / (seconds_in(usage.ru_stime) + seconds_in(usage.ru_utime)));
  return 0;
}
