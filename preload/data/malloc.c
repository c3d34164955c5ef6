#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "tracker.h"

/* dlsym() may allocate, before there is an allocator to ask. Those blocks are never used again. */
static _Alignas(16) char early_memory[16384];
static size_t early_used;

static bool is_early(const void* block) {
  return (uintptr_t)block - (uintptr_t)early_memory < sizeof early_memory;
}

static void* first_malloc(size_t bytes);
static void* first_calloc(size_t count, size_t bytes);
static void first_free(void* block);

static struct {
  void* (*malloc)(size_t);
  void (*free)(void*);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  void* (*valloc)(size_t);
  int (*posix_memalign)(void**, size_t, size_t);
} next = {.malloc = first_malloc, .free = first_free, .calloc = first_calloc};
static struct code_range allocator_code;

/* Starting a thread allocates, so the first call comes while there is only one. */
void find_allocator(void) {
  static bool has_begun;
  if (has_begun) return;
  has_begun = true;
  const int saved_errno = errno;
  const __typeof__(next) found = {dlsym(RTLD_NEXT, "malloc"),   dlsym(RTLD_NEXT, "free"),
                                  dlsym(RTLD_NEXT, "calloc"),   dlsym(RTLD_NEXT, "realloc"),
                                  dlsym(RTLD_NEXT, "memalign"), dlsym(RTLD_NEXT, "aligned_alloc"),
                                  dlsym(RTLD_NEXT, "valloc"),   dlsym(RTLD_NEXT, "posix_memalign")};
  allocator_code = code_around((void*)found.malloc);
  next = found;
  errno = saved_errno;
}

bool is_in_allocator(const void* code) {
  find_allocator();
  return holds(allocator_code, code);
}

static void* first_malloc(size_t bytes) {
  find_allocator();
  if (next.malloc != first_malloc) return next.malloc(bytes);
  if (bytes >= sizeof early_memory - early_used) return NULL;
  void* const block = early_memory + early_used;
  early_used += bytes / 16 * 16 + 16;
  return block;
}

static void* first_calloc(size_t count, size_t bytes) {
  find_allocator();
  if (next.calloc != first_calloc) return next.calloc(count, bytes);
  return __builtin_mul_overflow(count, bytes, &bytes) ? NULL : first_malloc(bytes);
}

static void first_free(void* block) {
  find_allocator();
  if (next.free != first_free) next.free(block);
}

/* Ends a call that log_entry() began, or one that needed none. */
static void* report_result(struct allocation_message* message, void* block, size_t bytes) {
  message->kind = message_allocated;
  if (block != NULL && bytes >= smallest_tracked_block && track(block)) {
    message->address = (uintptr_t)block;
    message->bytes = bytes;
    log_with_stack(message);
  } else {
    log_message(message);
  }
  return block;
}

__attribute__((noinline)) void* report_block(void* block, size_t bytes) {
  if (block == NULL || bytes < smallest_tracked_block || !is_logging()) return block;
  return report_result(&(struct allocation_message){0}, block, bytes);
}

__attribute__((noinline)) void report_free(const void* block) {
  untrack(block);
  if (is_logging()) report_result(&(struct allocation_message){.old_address = (uintptr_t)block}, NULL, 0);
}

EXPORTED void* malloc(size_t bytes) {
  if (__builtin_expect(bytes < smallest_tracked_block, 1)) return next.malloc(bytes);
  return report_block(next.malloc(bytes), bytes);
}

EXPORTED void free(void* block) {
  if (__builtin_expect(is_early(block), 0)) return;
  if (__builtin_expect(is_tracked(block), 0)) report_free(block);
  next.free(block);
}

__attribute__((noinline)) static void* large_calloc(size_t count, size_t bytes) {
  if (!is_logging()) return next.calloc(count, bytes);
  struct allocation_message message = {0};
  log_entry(&message);
  return report_result(&message, next.calloc(count, bytes), count * bytes);
}

EXPORTED void* calloc(size_t count, size_t bytes) {
  return count * bytes < smallest_tracked_block ? next.calloc(count, bytes) : large_calloc(count, bytes);
}

__attribute__((noinline)) static void* large_realloc(void* old, size_t bytes) {
  /* Before the call, after which another thread may be given that address. */
  const bool was_tracked = is_tracked(old);
  if (was_tracked) untrack(old);
  if (!is_logging()) return next.realloc(old, bytes);
  struct allocation_message message = {.old_address = was_tracked ? (uintptr_t)old : 0};
  log_entry(&message);
  void* const block = next.realloc(old, bytes);
  const bool has_failed = block == NULL && bytes > 0;
  if (has_failed && was_tracked && track(old)) message.old_address = 0;
  return report_result(&message, block, bytes);
}

EXPORTED void* realloc(void* old, size_t bytes) {
  find_allocator();
  if (is_early(old) || next.realloc == NULL) {
    void* const block = malloc(bytes);
    const size_t rest = old == NULL ? 0 : (size_t)(early_memory + sizeof early_memory - (char*)old);
    return block == NULL || old == NULL ? block : memmove(block, old, bytes < rest ? bytes : rest);
  }
  return bytes < smallest_tracked_block && !is_tracked(old) ? next.realloc(old, bytes)
                                                            : large_realloc(old, bytes);
}

EXPORTED void* memalign(size_t alignment, size_t bytes) {
  find_allocator();
  return report_block(next.memalign(alignment, bytes), bytes);
}

EXPORTED void* aligned_alloc(size_t alignment, size_t bytes) {
  find_allocator();
  return report_block(next.aligned_alloc(alignment, bytes), bytes);
}

EXPORTED void* valloc(size_t bytes) {
  find_allocator();
  return report_block(next.valloc(bytes), bytes);
}

EXPORTED int posix_memalign(void** block, size_t alignment, size_t bytes) {
  find_allocator();
  const int failure = next.posix_memalign(block, alignment, bytes);
  if (failure == 0) report_block(*block, bytes);
  return failure;
}
