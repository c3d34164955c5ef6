/* hot_spots MILLIONS [threads | children]
   Runs that many million steps, 75% in heavy() and 25% in light(). With a second word, each function has a
   thread or a process of its own. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

/* A step waits for the one before it, so its time does not depend on where the loop lies. */
#define HOT __attribute__((noinline, aligned(64)))
static volatile uint64_t sink = 3;

HOT void heavy(uint64_t steps) {
  uint64_t value = sink;
  while (steps-- > 0) value = value * value + 1; /* the heavy line */
  sink = value;
}

HOT void light(uint64_t steps) {
  uint64_t value = sink;
  while (steps-- > 0) value = value * value + 3; /* the light line */
  sink = value;
}

static uint64_t all_steps;

/* In short turns, so that both meet the same machine, and uneven ones, so that no period beats with them. */
static void take_turns(uint64_t heavy_parts, uint64_t light_parts, void (*keep_step)(void)) {
  for (uint64_t done = 0, turn = 0; done < all_steps / 4; ++turn) {
    const uint64_t part = 100000 + turn * 7919 % 100000;
    if (keep_step != NULL && turn % 16 == 0) keep_step();
    heavy(heavy_parts * part);
    light(light_parts * part);
    done += part;
  }
}

#ifndef _WIN32
/* Left to itself, light() would end early, and miss any later change in the machine's speed. */
static int baton[2];

static void pass_baton(void) {
  if (write(baton[1], "", 1) != 1) abort();
}

static void await_baton(void) {
  char byte;
  if (read(baton[0], &byte, 1) != 1) abort();
}

static void* run_light(void* unused) {
  take_turns(0, 1, await_baton);
  return unused;
}

static int run_apart(const char* way) {
  pthread_t thread;
  if (pipe(baton) != 0) return 1;
  if (strcmp(way, "threads") == 0) {
    if (pthread_create(&thread, NULL, run_light, NULL) != 0) return 1;
    take_turns(3, 0, pass_baton);
    return pthread_join(thread, NULL);
  }
  const pid_t child = fork();
  if (child == 0) return close(baton[1]) != 0 || run_light(NULL) != NULL;
  take_turns(3, 0, pass_baton);
  return wait(NULL) != child;
}
#endif

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  all_steps = strtoull(argv[1], NULL, 10) * 1000000;
#ifndef _WIN32
  if (argc > 2) return run_apart(argv[2]);
#endif
  take_turns(3, 1, NULL);
  return 0;
}
