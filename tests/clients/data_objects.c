/* Objects of every kind, for `record --data`. Each is written once in each of so many steps, which are as
   large as any page, so each write is one page fault. A comment "makes NAME" marks its allocating line. */
#define _GNU_SOURCE
#include <countwise.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { step = 65536 };
static char lookup[42 * step];

/* The first and last steps may share their pages with something else. */
static size_t room_for(size_t steps) {
  return (steps + 2) * step;
}

__attribute__((noinline)) static void write_steps(volatile char* block, size_t first, size_t steps) {
  if (block == NULL || block == MAP_FAILED) exit(1);
  for (size_t at = first; at < first + steps; ++at) block[(at + 1) * step] = 1; /* makes faults */
}

__attribute__((noinline)) static void* checked_malloc(size_t bytes) {
  void* const block = malloc(bytes);
  if (block == NULL) exit(1);
  return block;
}

static void* use_stack(void* unused) {
  char automatic[32 * step];
  write_steps(automatic, 0, 30);
  return unused;
}

static void use_heap(void) {
  char* early = malloc(room_for(100)); /* makes early */
  write_steps(early, 0, 100);
  free(early);
  char* late = malloc(room_for(100)); /* makes late */
  write_steps(late, 0, 90);
  char* grown = realloc(late, room_for(200)); /* makes grown */
  write_steps(grown, 110, 80);
  /* A failure leaves the block as it was. */
  volatile size_t too_many = SIZE_MAX / 4;
  if (realloc(grown, too_many) != NULL || errno != ENOMEM) exit(1);
  write_steps(grown, 190, 5);
  char* zeroed = calloc(room_for(70), 1); /* makes zeroed */
  write_steps(zeroed, 0, 70);
  void* aligned = NULL;
  if (posix_memalign(&aligned, 4096, room_for(60)) != 0) exit(1); /* makes aligned */
  write_steps(aligned, 0, 60);
  char* wrapped = checked_malloc(room_for(50)); /* makes wrapped */
  write_steps(wrapped, 0, 50);
}

static void use_mappings(void) {
  char* mapped =
      mmap(NULL, room_for(45), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* makes mapped */
  write_steps(mapped, 0, 10);
  munmap(mapped + 20 * step, 5 * step);
  write_steps(mapped, 30, 7);
  char* moved = mremap(mapped, 20 * step, room_for(100), MREMAP_MAYMOVE); /* makes moved */
  write_steps(moved, 50, 25);
}

static void use_pool(void) {
  char* pool = malloc(room_for(64)); /* makes pool */
  countwise_name_data(pool + step, 22 * step, "pressure");
  write_steps(pool, 0, 34);
  countwise_name_data(pool + 40 * step, 20 * step, "forgotten");
  countwise_name_data(pool + 40 * step, 20 * step, NULL);
  write_steps(pool, 40, 3);
}

static void use_fork(void) {
  char* inherited = malloc(room_for(20)); /* makes inherited */
  write_steps(inherited, 0, 8);
  if (fork() == 0) {
    /* Copying a page is no first touch. */
    write_steps(inherited, 0, 19);
    _exit(0);
  }
  wait(NULL);
}

int main(void) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  /* So that each block has fresh pages. */
  mallopt(M_MMAP_THRESHOLD, step);
  use_heap();
  use_mappings();
  use_pool();
  write_steps(lookup, 0, 40);
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 * step);
  if (pthread_create(&thread, &attributes, use_stack, NULL) != 0 || pthread_join(thread, NULL) != 0) return 1;
  use_fork();
  char* volatile filled = malloc(room_for(16));
  memset(filled + step, 1, 16 * step); /* makes memset's faults */
  return filled[step] != 1;
}
