/* two_callers MILLIONS [threads | recursion | signal | inlined | deep]
   leaf() runs that many million steps, nine tenths of them for often() and one tenth for seldom(). The second
   word says how those two are reached. With -DONLY_LEAF or -DNO_LEAF, leaf() can be in a library. */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
void leaf(uint64_t steps);

#ifndef NO_LEAF
static volatile uint64_t product = 3;

APART void leaf(uint64_t steps) {
  uint64_t value = product;
  while (steps-- > 0) value = value * value + 1;
  product = value;
}
#endif

#ifndef ONLY_LEAF
/* Written after each call, so that none is a jump. */
static volatile int calls;
static uint64_t all_steps;

APART void often(uint64_t part) {
  leaf(9 * part);
  ++calls;
}

APART void seldom(uint64_t part) {
  leaf(part);
  calls += 2;
}

/* In uneven turns, so that no period beats with them. */
APART void take_turns(void) {
  for (uint64_t done = 0, turn = 0; done < all_steps / 10; ++turn) {
    const uint64_t part = 20000 + turn * 7919 % 20000;
    often(part);
    seldom(part);
    done += part;
  }
}

APART void descend(int levels) {
  levels > 1 ? descend(levels - 1) : take_turns();
  ++calls;
}

APART void large_frame(void) {
  volatile char room[40000];
  /* Linux copies a stack only as far as the first page that was never touched. */
  for (size_t at = 0; at < sizeof room; at += 1000) room[at] = 0;
  take_turns();
  calls += room[0];
}

APART void handler(int signal) {
  take_turns();
  calls += signal;
}

static inline __attribute__((always_inline)) void wrapper(void) {
  take_turns();
  ++calls;
}

int main(int argc, char** argv) {
  const char* const way = argc > 2 ? argv[2] : "";
  all_steps = argc > 1 ? strtoull(argv[1], NULL, 10) * 1000000 : 0;
  if (strcmp(way, "threads") == 0) {
#pragma omp parallel num_threads(2)
    descend(1), ++calls;
  } else if (strcmp(way, "recursion") == 0) {
    descend(5);
  } else if (strcmp(way, "signal") == 0) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
  } else if (strcmp(way, "inlined") == 0) {
    wrapper();
  } else {
    strcmp(way, "deep") == 0 ? large_frame() : take_turns();
  }
  return calls < 0;
}
#endif
