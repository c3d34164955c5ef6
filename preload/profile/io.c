/* The C library's calls that read, write or sleep. Its streams do not pass through its own read and write. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#include "profile.h"

/* Each is defined under another name, so that it can be forwarded as words.  */
typedef uintptr_t word;

/* clang-format off */
/* Each with the number of its arguments. */
#define READS(X) X(read, 3) X(pread, 4) X(pread64, 4) X(readv, 3) X(preadv, 4) X(preadv64, 4) X(__read_chk, 4) \
  X(__pread_chk, 5) X(__pread64_chk, 5)
#define WRITES(X) X(write, 3) X(pwrite, 4) X(pwrite64, 4) X(writev, 3) X(pwritev, 4) X(pwritev64, 4)
#define OTHER_IO(X) X(fsync, 1) X(fdatasync, 1) X(close, 1) X(msync, 3) X(sendfile, 4) X(sendfile64, 4) X(fopen, 2) \
  X(fopen64, 2)
/* Each with whether the call may reach the system. One that stays in the stream's buffer is computing, as it is in C++
   and Fortran, and is too short to time. */
#define STREAMS(X) X(fclose, 1, is_a_file(a)) X(fflush, 1, !a || is_a_file(a)) X(fflush_unlocked, 1, !a || is_a_file(a)) \
  X(fseek, 3, is_a_file(a)) X(fseeko, 3, is_a_file(a)) X(fseeko64, 3, is_a_file(a)) X(__overflow, 2, is_a_file(a)) \
  X(__uflow, 1, is_a_file(a)) X(fread, 4, refills(d, b * c)) X(fread_unlocked, 4, refills(d, b * c)) \
  X(__fread_chk, 5, refills(e, c * d)) X(fwrite, 4, flushes(d, b * c)) X(fwrite_unlocked, 4, flushes(d, b * c)) \
  X(fgets, 3, refills(c, usual_line)) X(__fgets_chk, 4, refills(d, usual_line)) X(__getdelim, 4, refills(d, usual_line)) \
  X(fputs, 2, flushes(b, strlen((const char*)a))) X(fputs_unlocked, 2, flushes(b, strlen((const char*)a))) \
  X(puts, 1, flushes((word)stdout, strlen((const char*)a) + 1)) X(putc, 2, flushes(b, 1)) X(fputc, 2, flushes(b, 1)) \
  X(getc, 1, refills(a, 1)) X(fgetc, 1, refills(a, 1)) X(vfprintf, 3, flushes(a, usual_line)) \
  X(__vfprintf_chk, 4, flushes(a, usual_line)) X(__isoc99_vfscanf, 3, refills(a, usual_line)) \
  X(__isoc23_vfscanf, 3, refills(a, usual_line)) X(vprintf, 2, flushes((word)stdout, usual_line)) \
  X(__vprintf_chk, 3, flushes((word)stdout, usual_line)) POWER_STREAMS(X)
#define SLEEPS(X) X(sleep, 1) X(usleep, 1) X(nanosleep, 2) X(clock_nanosleep, 4) X(waitpid, 3) X(wait3, 3) X(wait4, 4) \
  X(pthread_join, 2)
#define OPENS(X) X(open, 2) X(open64, 2) X(openat, 3) X(openat64, 3)
/* Where long double is IEEE's on Power, as in RHEL 9, the names differ. */
#ifdef __powerpc64__
#define POWER_STREAMS(X) X(__vfprintfieee128, 3, flushes(a, usual_line)) X(__vfprintf_chkieee128, 4, flushes(a, usual_line)) \
  X(__isoc99_vfscanfieee128, 3, refills(a, usual_line))
#else
#define POWER_STREAMS(X)
#endif
#define ALL_IO(X) READS(X) WRITES(X) OTHER_IO(X) STREAMS(X) SLEEPS(X) OPENS(X)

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

#define AS_VARIABLE(name, ...) static void* next_##name;
ALL_IO(AS_VARIABLE)
#define NEXT(name) (next_##name ? next_##name : (next_##name = next_definition(#name)))

/* At the start, since a later look-up would free the text that dlerror() has just given for printing. */
void find_io_functions(void) {
#define FIND(name, ...) (void)NEXT(name);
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

enum { usual_line = 256 };

/* Not one in memory. The members are those that the C library's own macros use. */
static bool is_a_file(word address) {
  enum { is_file_buffer = 0x2000 };
  const FILE* const stream = (const FILE*)address;
  return stream && (stream->_flags & is_file_buffer) && stream->_fileno >= 0;
}

static bool flushes(word address, size_t bytes) {
  const FILE* const stream = (const FILE*)address;
  return is_a_file(address) && stream->_IO_write_end - stream->_IO_write_ptr < (ptrdiff_t)bytes;
}

static bool refills(word address, size_t bytes) {
  const FILE* const stream = (const FILE*)address;
  return is_a_file(address) && stream->_IO_read_end - stream->_IO_read_ptr < (ptrdiff_t)bytes;
}

#define TIMED(name, count, is_timed, afterwards)                            \
  EXPORTED word timed_##name(PARAMETERS_##count) __asm__(#name);            \
  word timed_##name(PARAMETERS_##count) {                                   \
    __typeof__(timed_##name)* const real = NEXT(name);                      \
    if (!(is_timed)) return real(ARGUMENTS_##count);                        \
    struct ledger_thread* const thread = enter_wait(activity_io, 0, FRAME); \
    const word result = real(ARGUMENTS_##count);                            \
    leave_wait(thread);                                                     \
    afterwards;                                                             \
    return result;                                                          \
  }
#define AS_READ(name, count) TIMED(name, count, true, note_bytes(result, true))
#define AS_WRITE(name, count) TIMED(name, count, true, note_bytes(result, false))
#define AS_IO(name, count) TIMED(name, count, true, (void)0)
#define AS_STREAM(name, count, is_timed) TIMED(name, count, is_timed, (void)0)
READS(AS_READ)
WRITES(AS_WRITE)
OTHER_IO(AS_IO)
STREAMS(AS_STREAM)

#define AS_SLEEP(name, count)                                                                \
  EXPORTED word timed_##name(PARAMETERS_##count) __asm__(#name);                             \
  word timed_##name(PARAMETERS_##count) {                                                    \
    __typeof__(timed_##name)* const real = NEXT(name);                                       \
    struct ledger_mpi* const poll = begin_sleep_between_polls(FRAME);                        \
    struct ledger_thread* const thread = poll ? NULL : enter_wait(activity_sleep, 0, FRAME); \
    const word result = real(ARGUMENTS_##count);                                             \
    poll ? end_sleep_between_polls(poll) : leave_wait(thread);                               \
    return result;                                                                           \
  }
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
#define FORMATTED(name, count, with_list, is_timed)                                             \
  EXPORTED int timed_##name(PARAMETERS_##count, ...) __asm__(#name);                            \
  int timed_##name(PARAMETERS_##count, ...) {                                                   \
    int (*const real)(PARAMETERS_##count, va_list) = NEXT(with_list);                           \
    va_list rest;                                                                               \
    va_start(rest, LAST_##count);                                                               \
    struct ledger_thread* const thread = (is_timed) ? enter_wait(activity_io, 0, FRAME) : NULL; \
    const int result = real(ARGUMENTS_##count, rest);                                           \
    leave_wait(thread);                                                                         \
    va_end(rest);                                                                               \
    return result;                                                                              \
  }
FORMATTED(printf, 1, vprintf, flushes((word)stdout, usual_line))
FORMATTED(__printf_chk, 2, __vprintf_chk, flushes((word)stdout, usual_line))
FORMATTED(fprintf, 2, vfprintf, flushes(a, usual_line))
FORMATTED(__fprintf_chk, 3, __vfprintf_chk, flushes(a, usual_line))
FORMATTED(__isoc99_fscanf, 2, __isoc99_vfscanf, refills(a, usual_line))
FORMATTED(__isoc23_fscanf, 2, __isoc23_vfscanf, refills(a, usual_line))
#ifdef __powerpc64__
FORMATTED(__fprintfieee128, 2, __vfprintfieee128, flushes(a, usual_line))
FORMATTED(__fprintf_chkieee128, 3, __vfprintf_chkieee128, flushes(a, usual_line))
FORMATTED(__isoc99_fscanfieee128, 2, __isoc99_vfscanfieee128, refills(a, usual_line))
#endif
