/* libcountwise-data.so stands in front of a program's allocator, and reports its large blocks. It takes no
   lock, keeps errno, and returns just what the allocator does. */
#ifndef COUNTWISE_TRACKER_H
#define COUNTWISE_TRACKER_H

#include <stdbool.h>
#include <stddef.h>

#include "collect/allocation_messages.h"

#define EXPORTED __attribute__((visibility("default")))
#pragma GCC visibility push(hidden)

/* log.c */

/* Whether countwise is listening. */
bool is_logging(void);
/* These fill in the rest of a message. The first says that a call which may touch memory has begun. */
void log_entry(struct allocation_message* message);
void log_with_stack(struct allocation_message* message);
void log_message(struct allocation_message* message);

struct code_range {
  uintptr_t start;
  uintptr_t bytes;
};
/* The segment of a program or library that holds the address. */
struct code_range code_around(const void* address);
static inline bool holds(struct code_range range, const void* address) {
  return (uintptr_t)address - range.start < range.bytes;
}

/* tracked.c: the addresses of the blocks that were reported, so that free() can pass over the others. Two
   such blocks cannot begin in one granule, so each granule's entry says where in it one does. */
enum { granule_bits = 12, leaf_bits = 20, address_bits = 52 };
extern uint16_t* tracked_leaves[1 << (address_bits - leaf_bits - granule_bits)];

static inline uint16_t** leaf_of(const void* block) {
  return &tracked_leaves[((uintptr_t)block & ((1ULL << address_bits) - 1)) >> (leaf_bits + granule_bits)];
}
static inline uint16_t* entry_in(uint16_t* leaf, const void* block) {
  return &leaf[((uintptr_t)block >> granule_bits) & ((1 << leaf_bits) - 1)];
}
static inline uint16_t mark_of(const void* block) {
  return (uint16_t)(((uintptr_t)block & ((1 << granule_bits) - 1)) + 1);
}
static inline bool is_tracked(const void* block) {
  uint16_t* const leaf = __atomic_load_n(leaf_of(block), __ATOMIC_ACQUIRE);
  return leaf != NULL && __atomic_load_n(entry_in(leaf, block), __ATOMIC_RELAXED) == mark_of(block);
}
/* False if there is no memory for it. */
bool track(const void* block);
void untrack(const void* block);

/* malloc.c */

/* Finds the functions that this library stands in front of, unless it has already. */
void find_allocator(void);
/* Whether that code is the allocator's, whose mappings are not the program's objects. */
bool is_in_allocator(const void* code);
/* Returns the block, which may be null. */
void* report_block(void* block, size_t bytes);
void report_free(const void* block);

#pragma GCC visibility pop
#endif
