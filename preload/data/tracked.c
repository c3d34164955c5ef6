#define _GNU_SOURCE
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker.h"

_Static_assert(smallest_tracked_block >= 1 << granule_bits, "two blocks could share an entry");

/* Only the pages that are written take memory, here and in a leaf. */
uint16_t* tracked_leaves[1 << (address_bits - leaf_bits - granule_bits)];

static uint16_t* new_leaf(uint16_t** place) {
  const size_t bytes = sizeof(uint16_t) << leaf_bits;
  const int saved_errno = errno;
  /* By the system call, since mmap() is one of this library's own. */
  uint16_t* leaf = (uint16_t*)syscall(SYS_mmap, NULL, bytes, (long)(PROT_READ | PROT_WRITE),
                                      (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L);
  uint16_t* other = NULL;
  if (leaf == MAP_FAILED) {
    leaf = NULL;
  } else if (!__atomic_compare_exchange_n(place, &other, leaf, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    syscall(SYS_munmap, leaf, bytes);
    leaf = other;
  }
  errno = saved_errno;
  return leaf;
}

bool track(const void* block) {
  uint16_t* leaf = __atomic_load_n(leaf_of(block), __ATOMIC_ACQUIRE);
  if (leaf == NULL) leaf = new_leaf(leaf_of(block));
  if (leaf != NULL) __atomic_store_n(entry_in(leaf, block), mark_of(block), __ATOMIC_RELAXED);
  return leaf != NULL;
}

void untrack(const void* block) {
  __atomic_store_n(entry_in(*leaf_of(block), block), 0, __ATOMIC_RELAXED);
}
