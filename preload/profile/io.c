/* The C library's calls that read, write or sleep. Its streams do not pass through its own read and write. */
#include <stdarg.h>
#include <sys/types.h>

#include "profile.h"

/* No header that declares these is included, so that each can be forwarded as words. */
typedef uintptr_t word;

/* clang-format off */
/* Each with the number of its arguments. */
#define READS(X) X(read, 3) X(pread, 4) X(pread64, 4) X(readv, 3) X(preadv, 4) X(preadv64, 4) X(__read_chk, 4) \
  X(__pread_chk, 5) X(__pread64_chk, 5)
#define WRITES(X) X(write, 3) X(pwrite, 4) X(pwrite64, 4) X(writev, 3) X(pwritev, 4) X(pwritev64, 4)
#define OTHER_IO(X) X(fsync, 1) X(fdatasync, 1) X(close, 1) X(msync, 3) X(sendfile, 4) X(sendfile64, 4) \
  X(fopen, 2) X(fopen64, 2) X(fclose, 1) X(fflush, 1) X(fseek, 3) X(fseeko, 3) X(fseeko64, 3) X(fread, 4) X(__fread_chk, 5) \
  X(fwrite, 4) X(fgets, 3) X(__fgets_chk, 4) X(__getdelim, 4) X(fputs, 2) X(puts, 1) X(vfprintf, 3) \
  X(__vfprintf_chk, 4) X(__isoc99_vfscanf, 3) X(__isoc23_vfscanf, 3) X(vprintf, 2) X(__vprintf_chk, 3) POWER_IO(X)
#define SLEEPS(X) X(sleep, 1) X(usleep, 1) X(nanosleep, 2) X(clock_nanosleep, 4) X(waitpid, 3) X(wait3, 3) \
  X(wait4, 4) X(pthread_join, 2)
#define OPENS(X) X(open, 2) X(open64, 2) X(openat, 3) X(openat64, 3)
/* Where long double is IEEE's on Power, as in RHEL 9, the names differ. */
#ifdef __powerpc64__
#define POWER_IO(X) X(__vfprintfieee128, 3) X(__vfprintf_chkieee128, 4) X(__isoc99_vfscanfieee128, 3)
#else
#define POWER_IO(X)
#endif
#define ALL_IO(X) READS(X) WRITES(X) OTHER_IO(X) SLEEPS(X) OPENS(X)

#define PARAMETERS_1 word a
#define PARAMETERS_2 word a, word b
#define PARAMETERS_3 word a, word b, word c
#define PARAMETERS_4 word a, word b, word c, word d
#define PARAMETERS_5 word a, word b, word c, word d, word e
#define ARGUMENTS_1 a
#define ARGUMENTS_2 a, b
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_4 a, b, c, d
#define ARGUMENTS_5 a, b, c, d, e
/* clang-format on */

#define AS_VARIABLE(name, count) static void* next_##name;
ALL_IO(AS_VARIABLE)
#define NEXT(name) (next_##name ? next_##name : (next_##name = next_definition(#name)))

/* At the start, since a later look-up would free the text that dlerror() has just given for printing. */
void find_io_functions(void) {
#define FIND(name, count) (void)NEXT(name);
  ALL_IO(FIND)
}

/* What MPI sends through a pipe or a socket is no I/O of the program's. */
static void note_bytes(word result, bool is_read) {
  const bool is_in_mpi = self.serves_mpi || (self.thread && self.thread->activity == activity_mpi);
  if (!is_in_mpi || !program || (ssize_t)result <= 0 ||
      (program->flags & (saw_mpi_init | saw_mpi_finalize)) != saw_mpi_init)
    return;
  __atomic_fetch_add(is_read ? &program->foreign_read : &program->foreign_written, (int64_t)result,
                     __ATOMIC_RELAXED);
}

#define TIMED(name, count, activity, afterwards)                         \
  EXPORTED word timed_##name(PARAMETERS_##count) __asm__(#name);         \
  word timed_##name(PARAMETERS_##count) {                                \
    __typeof__(timed_##name)* const real = NEXT(name);                   \
    struct ledger_thread* const thread = enter_wait(activity, 0, FRAME); \
    const word result = real(ARGUMENTS_##count);                         \
    leave_wait(thread);                                                  \
    afterwards;                                                          \
    return result;                                                       \
  }
#define AS_READ(name, count) TIMED(name, count, activity_io, note_bytes(result, true))
#define AS_WRITE(name, count) TIMED(name, count, activity_io, note_bytes(result, false))
#define AS_IO(name, count) TIMED(name, count, activity_io, (void)0)
#define AS_SLEEP(name, count) TIMED(name, count, activity_sleep, (void)0)
READS(AS_READ)
WRITES(AS_WRITE)
OTHER_IO(AS_IO)
SLEEPS(AS_SLEEP)

#define LAST_1 a
#define LAST_2 b
#define LAST_3 c

/* The mode is passed on whether or not there is one. */
#define AS_OPEN(name, count)                                                \
  EXPORTED word timed_##name(PARAMETERS_##count, ...) __asm__(#name);       \
  word timed_##name(PARAMETERS_##count, ...) {                              \
    va_list rest;                                                           \
    va_start(rest, LAST_##count);                                           \
    const word mode = va_arg(rest, word);                                   \
    va_end(rest);                                                           \
    __typeof__(timed_##name)* const real = NEXT(name);                      \
    struct ledger_thread* const thread = enter_wait(activity_io, 0, FRAME); \
    const word result = real(ARGUMENTS_##count, mode);                      \
    leave_wait(thread);                                                     \
    return result;                                                          \
  }
OPENS(AS_OPEN)

/* Each goes to its form with a va_list. On Arm that is a structure, which is passed by address as a word is.
 */
#define FORMATTED(name, count, with_list)                                   \
  EXPORTED int timed_##name(PARAMETERS_##count, ...) __asm__(#name);        \
  int timed_##name(PARAMETERS_##count, ...) {                               \
    int (*const real)(PARAMETERS_##count, va_list) = NEXT(with_list);       \
    va_list rest;                                                           \
    va_start(rest, LAST_##count);                                           \
    struct ledger_thread* const thread = enter_wait(activity_io, 0, FRAME); \
    const int result = real(ARGUMENTS_##count, rest);                       \
    leave_wait(thread);                                                     \
    va_end(rest);                                                           \
    return result;                                                          \
  }
FORMATTED(printf, 1, vprintf)
FORMATTED(__printf_chk, 2, __vprintf_chk)
FORMATTED(fprintf, 2, vfprintf)
FORMATTED(__fprintf_chk, 3, __vfprintf_chk)
FORMATTED(__isoc99_fscanf, 2, __isoc99_vfscanf)
FORMATTED(__isoc23_fscanf, 2, __isoc23_vfscanf)
#ifdef __powerpc64__
FORMATTED(__fprintfieee128, 2, __vfprintfieee128)
FORMATTED(__fprintf_chkieee128, 3, __vfprintf_chkieee128)
FORMATTED(__isoc99_fscanfieee128, 2, __isoc99_vfscanfieee128)
#endif
