/* Three arrays and two threads, which run on the two CPUs that are named. The main thread first touches
   `serial` and `private`, and each thread its half of `parallel`. Both then use `serial` and `parallel`. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { half = 4 << 20, passes_milliseconds = 400 };
static char *serial, *parallel;

static void run_on(const char* number) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(strtoul(number, NULL, 10), &cpus);
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) exit(1);
}

__attribute__((noinline)) static void fill(volatile char* array, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 1024) array[at] = 1; /* the first touch */
}

static long own_milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

__attribute__((noinline)) static void use(volatile char* array) {
  for (const long end = own_milliseconds() + passes_milliseconds; own_milliseconds() < end;) {
    for (size_t at = 0; at < half; at += 64) array[at] += 1;
  }
}

static void* work_elsewhere(void* cpu) {
  run_on(cpu);
  fill(parallel + half, half);
  use(serial + half);
  use(parallel + half);
  return NULL;
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  run_on(arguments[1]);
  serial = malloc(2 * half);        /* makes serial */
  parallel = malloc(2 * half);      /* makes parallel */
  char* private = malloc(2 * half); /* makes private */
  if (serial == NULL || parallel == NULL || private == NULL) return 1;
  fill(serial, 2 * half);
  fill(private, 2 * half);
  fill(parallel, half);
  pthread_t other;
  if (pthread_create(&other, NULL, work_elsewhere, arguments[2]) != 0) return 1;
  use(serial);
  use(private);
  pthread_join(other, NULL);
  /* Pages can be located only while the process lives, and an emulated countwise is slow. */
  sleep(2);
  return 0;
}
