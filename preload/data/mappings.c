/* The memory that a program maps by itself, and its threads' stacks. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracker.h"

static void* next_function(void** known, const char* name) {
  void* function = __atomic_load_n(known, __ATOMIC_RELAXED);
  if (function != NULL) return function;
  function = dlsym(RTLD_NEXT, name);
  __atomic_store_n(known, function, __ATOMIC_RELAXED);
  return function;
}

static void *next_mmap, *next_munmap, *next_mremap, *next_pthread_create;
#define NEXT(name) ((__typeof__(name)*)next_function(&next_##name, #name))

/* An allocator may call these while it holds a lock, for which dlsym() in another thread could be waiting. */
__attribute__((constructor)) static void find_mapping_functions(void) {
  NEXT(mmap);
  NEXT(munmap);
  NEXT(mremap);
}

static bool is_programs_call(const void* caller) {
  return !is_in_allocator(caller) && is_logging();
}

EXPORTED void* mmap(void* hint, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  const bool is_reported = is_programs_call(__builtin_return_address(0));
  void* const block = NEXT(mmap)(hint, bytes, protection, flags, descriptor, offset);
  if (is_reported && block != MAP_FAILED)
    log_with_stack(
        &(struct allocation_message){.kind = message_mapped, .address = (uintptr_t)block, .bytes = bytes});
  return block;
}
EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void* block, size_t bytes) {
  if (is_programs_call(__builtin_return_address(0))) {
    log_message(&(struct allocation_message){
        .kind = message_mapped, .old_address = (uintptr_t)block, .old_bytes = bytes});
  }
  return NEXT(munmap)(block, bytes);
}

EXPORTED void* mremap(void* old, size_t old_bytes, size_t bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* const target = (flags & ~MREMAP_MAYMOVE) != 0 ? va_arg(rest, void*) : NULL;
  va_end(rest);
  if (!is_programs_call(__builtin_return_address(0)))
    return NEXT(mremap)(old, old_bytes, bytes, flags, target);
  struct allocation_message message = {.kind = message_mapped};
  log_entry(&message);
  void* const block = NEXT(mremap)(old, old_bytes, bytes, flags, target);
  if (block != MAP_FAILED) {
    message.old_address = (uintptr_t)old;
    message.old_bytes = old_bytes;
    message.address = (uintptr_t)block;
    message.bytes = bytes;
  }
  log_with_stack(&message);
  return block;
}

struct thread_start {
  void* (*function)(void*);
  void* argument;
};

__attribute__((noinline)) static void report_stack(void) {
  const int saved_errno = errno;
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* lowest = NULL;
    size_t bytes = 0;
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
    /* The thread-local variables are at its top, just beyond the first few frames. */
    const size_t below_them = (size_t)((char*)__builtin_frame_address(0) - (char*)lowest) + 512;
    if (below_them < bytes) bytes = below_them;
    log_message(&(struct allocation_message){.kind = message_stack,
                                             .thread = (int32_t)syscall(SYS_gettid),
                                             .address = (uintptr_t)lowest,
                                             .bytes = bytes});
  }
  errno = saved_errno;
}

static void* begin_thread(void* argument) {
  const struct thread_start start = *(struct thread_start*)argument;
  free(argument);
  report_stack();
  return start.function(start.argument);
}

EXPORTED int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                            void* argument) {
  struct thread_start* const start = is_logging() ? malloc(sizeof *start) : NULL;
  if (start == NULL) return NEXT(pthread_create)(thread, attributes, function, argument);
  *start = (struct thread_start){function, argument};
  const int failure = NEXT(pthread_create)(thread, attributes, begin_thread, start);
  if (failure != 0) free(start);
  return failure;
}
