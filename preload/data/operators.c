/* C++'s operators new and delete. The standard library's call malloc() and free(), but an allocator such as
   jemalloc has its own, which do not. Each takes at most three arguments, all in integer registers. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "tracker.h"

typedef void* new_operator(size_t bytes, size_t second, size_t third);
typedef void delete_operator(void* block, size_t second, size_t third);

#define EACH_NEW(action)                                                                      \
  action(_Znwm, false) action(_Znam, false) action(_ZnwmRKSt9nothrow_t, false)                \
      action(_ZnamRKSt9nothrow_t, false) action(_ZnwmSt11align_val_t, true)                   \
          action(_ZnamSt11align_val_t, true) action(_ZnwmSt11align_val_tRKSt9nothrow_t, true) \
              action(_ZnamSt11align_val_tRKSt9nothrow_t, true)
#define EACH_DELETE(action)                                                                    \
  action(_ZdlPv) action(_ZdaPv) action(_ZdlPvm) action(_ZdaPvm) action(_ZdlPvRKSt9nothrow_t)   \
      action(_ZdaPvRKSt9nothrow_t) action(_ZdlPvSt11align_val_t) action(_ZdaPvSt11align_val_t) \
          action(_ZdlPvmSt11align_val_t) action(_ZdaPvmSt11align_val_t)                        \
              action(_ZdlPvSt11align_val_tRKSt9nothrow_t) action(_ZdaPvSt11align_val_tRKSt9nothrow_t)

#define DECLARE(name, ...) static void* next##name;
EACH_NEW(DECLARE)
EACH_DELETE(DECLARE)
static bool has_searched;

/* All at one moment, so that a block is deleted by the library that made it. */
__attribute__((constructor, noinline)) static void find_operators(void) {
  if (has_searched) return;
  const int saved_errno = errno;
#define FIND(name, ...) next##name = dlsym(RTLD_NEXT, #name);
  EACH_NEW(FIND)
  EACH_DELETE(FIND)
  /* A failure would be left for the program to find. The second call frees its text. */
  dlerror();
  dlerror();
  has_searched = true;
  errno = saved_errno;
}

/* For a child that does not have the allocator, and loads C++ code later. */
static void* plain_new(const char* name, bool is_aligned, size_t bytes, size_t second, size_t third) {
  const size_t least = bytes > 0 ? bytes : 1;
  void* block = NULL;
  if (!is_aligned) block = malloc(least);
  if (is_aligned && posix_memalign(&block, second > sizeof block ? second : sizeof block, least) != 0)
    block = NULL;
  if (block != NULL) return block;
  /* Only the standard library can call the new-handler, and throw. */
  static const char* const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
  for (size_t at = 0; at < sizeof libraries / sizeof *libraries; ++at) {
    void* const library = dlopen(libraries[at], RTLD_LAZY | RTLD_NOLOAD);
    new_operator* const own = library == NULL ? NULL : dlsym(library, name);
    if (own != NULL) return own(bytes, second, third);
  }
  abort();
}

#define DEFINE_NEW(name, is_aligned)                                                                        \
  EXPORTED void* name(size_t bytes, size_t second, size_t third) {                                          \
    if (!has_searched) find_operators();                                                                    \
    new_operator* const next = next##name;                                                                  \
    if (next == NULL) return plain_new(#name, is_aligned, bytes, second, third);                            \
    if (bytes < smallest_tracked_block || !is_in_allocator((void*)next)) return next(bytes, second, third); \
    void* const block = next(bytes, second, third);                                                         \
    return is_tracked(block) ? block : report_block(block, bytes);                                          \
  }
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(name)                                      \
  EXPORTED void name(void* block, size_t second, size_t third) { \
    if (!has_searched) find_operators();                         \
    if (is_tracked(block)) report_free(block);                   \
    delete_operator* const next = next##name;                    \
    next == NULL ? free(block) : next(block, second, third);     \
  }
EACH_DELETE(DEFINE_DELETE)
