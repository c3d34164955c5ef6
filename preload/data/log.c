#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#include "tracker.h"

enum { pause_nanoseconds = 200000, most_pauses = 10000 };

static struct allocation_log* shared_log;
static struct code_range own_code;
static int unwinding_threads, forking_threads;
/* Other libraries' fork handlers may allocate. */
static __thread bool is_forking __attribute__((tls_model("initial-exec")));

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* By the system call, since a thread can be cancelled in nanosleep() but not in malloc(). */
static void pause_briefly(void) {
  syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = pause_nanoseconds}, NULL);
}

static int find_segment(struct dl_phdr_info* module, size_t size, void* wanted) {
  (void)size;
  struct code_range* const range = wanted;
  for (const ElfW(Phdr)* each = module->dlpi_phdr; each < module->dlpi_phdr + module->dlpi_phnum; ++each) {
    const struct code_range segment = {module->dlpi_addr + each->p_vaddr, each->p_memsz};
    if (each->p_type != PT_LOAD || !holds(segment, (void*)range->start)) continue;
    *range = segment;
    return 1;
  }
  return 0;
}

struct code_range code_around(const void* address) {
  struct code_range range = {(uintptr_t)address, 0};
  dl_iterate_phdr(find_segment, &range);
  return range;
}

/* The unwinder may hold the dynamic linker's lock, which a child would inherit with nobody to release it. */
static void before_fork(void) {
  const int saved_errno = errno;
  is_forking = true;
  __atomic_add_fetch(&forking_threads, 1, __ATOMIC_SEQ_CST);
  for (int pauses = 0; __atomic_load_n(&unwinding_threads, __ATOMIC_SEQ_CST) > 0 && pauses < most_pauses;
       ++pauses)
    pause_briefly();
  errno = saved_errno;
}

static void after_fork_in_parent(void) {
  is_forking = false;
  __atomic_sub_fetch(&forking_threads, 1, __ATOMIC_SEQ_CST);
}

static void after_fork_in_child(void) {
  is_forking = false;
  forking_threads = unwinding_threads = 0;
}

static void open_log(const char* path) {
  const int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return;
  /* A program that outlives countwise may find another file at that path. */
  struct allocation_log* const log =
      lseek(descriptor, 0, SEEK_END) != sizeof *log
          ? MAP_FAILED
          : (void*)syscall(SYS_mmap, NULL, sizeof *log, (long)(PROT_READ | PROT_WRITE), (long)MAP_SHARED,
                           (long)descriptor, 0L);
  close(descriptor);
  if (log == MAP_FAILED) return;
  own_code = code_around((void*)open_log);
  __atomic_add_fetch(&log->programs, 1, __ATOMIC_RELAXED);
  __atomic_store_n(&shared_log, log, __ATOMIC_RELEASE);
}

/* Other libraries' constructors may allocate before this one's has run. */
bool is_logging(void) {
  static bool has_tried;
  if (!__atomic_load_n(&has_tried, __ATOMIC_RELAXED) && environ != NULL &&
      !__atomic_exchange_n(&has_tried, true, __ATOMIC_RELAXED)) {
    const int saved_errno = errno;
    const char* const path = getenv(ALLOCATION_LOG_VARIABLE);
    if (path != NULL) open_log(path);
    errno = saved_errno;
  }
  const struct allocation_log* const log = __atomic_load_n(&shared_log, __ATOMIC_ACQUIRE);
  return log != NULL && __atomic_load_n(&log->is_closed, __ATOMIC_RELAXED) == 0;
}

__attribute__((constructor)) static void begin_logging(void) {
  find_allocator();
  if (is_logging()) pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* A lost message would give samples to the wrong block, so a writer waits for room. If countwise has stopped
   reading, it waits only once. */
static bool claim_slot(uint64_t* number) {
  static uint64_t stalled_at = UINT64_MAX;
  for (int pauses = 0;;) {
    const uint64_t read = __atomic_load_n(&shared_log->read, __ATOMIC_ACQUIRE);
    *number = __atomic_load_n(&shared_log->written, __ATOMIC_RELAXED);
    if (*number - read < allocation_log_slots) {
      if (__atomic_compare_exchange_n(&shared_log->written, number, *number + 1, false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED))
        return true;
    } else if (++pauses < most_pauses && read != __atomic_load_n(&stalled_at, __ATOMIC_RELAXED)) {
      pause_briefly();
    } else {
      __atomic_store_n(&stalled_at, read, __ATOMIC_RELAXED);
      return false;
    }
  }
}

void log_message(struct allocation_message* message) {
  typedef uint64_t __attribute__((may_alias)) word;
  const int saved_errno = errno;
  if (message->time == 0) message->time = now();
  if (message->since == 0) message->since = message->time;
  message->process = getpid();
  uint64_t number = 0;
  if (claim_slot(&number)) {
    struct allocation_message* const slot = &shared_log->slots[number % allocation_log_slots];
    /* Not by memcpy(): countwise knows the page faults that are not the program's by their instruction. */
    for (size_t at = 1; at < sizeof *slot / sizeof(word); ++at)
      ((volatile word*)slot)[at] = ((word*)message)[at];
    __atomic_store_n(&slot->turn, number + 1, __ATOMIC_RELEASE);
  } else {
    __atomic_add_fetch(&shared_log->lost, 1, __ATOMIC_RELAXED);
  }
  errno = saved_errno;
}

void log_entry(struct allocation_message* message) {
  struct allocation_message entry = {.kind = message_entered, .thread = (int32_t)syscall(SYS_gettid)};
  log_message(&entry);
  message->thread = entry.thread;
  message->since = entry.time;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context* context, void* argument) {
  struct allocation_message* const message = argument;
  const uintptr_t address = _Unwind_GetIP(context);
  if (address != 0 && !holds(own_code, (void*)address)) message->frames[message->depth++] = address;
  return message->depth < allocation_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void log_with_stack(struct allocation_message* message) {
  const int saved_errno = errno;
  message->time = now();
  /* Not for long: the fork may be waiting for a lock that this thread holds. */
  for (int pauses = 0; pauses < most_pauses / 20; ++pauses) {
    __atomic_add_fetch(&unwinding_threads, 1, __ATOMIC_SEQ_CST);
    const bool may_unwind = is_forking || __atomic_load_n(&forking_threads, __ATOMIC_SEQ_CST) == 0;
    if (may_unwind) _Unwind_Backtrace(add_frame, message);
    __atomic_sub_fetch(&unwinding_threads, 1, __ATOMIC_SEQ_CST);
    if (may_unwind) break;
    pause_briefly();
  }
  errno = saved_errno;
  log_message(message);
}

/* countwise_name_data() of libcountwise calls this, where it is loaded. */
EXPORTED void countwise_data_named(const void* start, size_t bytes, const char* name) {
  if (!is_logging()) return;
  struct allocation_message message = {.kind = message_named, .address = (uintptr_t)start, .bytes = bytes};
  for (size_t at = 0; name != NULL && name[at] != '\0' && at + 1 < sizeof message.name; ++at)
    message.name[at] = name[at];
  log_message(&message);
}
