/* count_signals NUMBER FILE: makes FILE when it is ready, waits for that signal, and prints how often it
 * came. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t times;

static void count(int number) {
  (void)number;
  ++times;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  signal((int)strtol(argv[1], NULL, 10), count);
  FILE* const ready = fopen(argv[2], "w");
  if (ready == NULL || fclose(ready) != 0) return 2;
  for (int waited = 0; times == 0 && waited < 6000; ++waited) usleep(10000);
  for (int waited = 0; waited < 30; ++waited) usleep(10000);
  printf("%d\n", (int)times);
  return 0;
}
