/* Finding the ledger, taking a place in it, and the records that go there. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profile.h"

struct ledger_head* head;
struct ledger_program* program;
char* ledger_base;
uint32_t uses_timer;
int64_t ticks_per_read, ticks_per_microsecond;

static pid_t owner;
static int64_t* worth;
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;

/* The setting is a path in /proc, a space, and what that must link to. It may have come from another host. */
static int open_ledger(void) {
  const char* const setting = getenv(LEDGER_SETTING);
  const char* const target = setting ? strchr(setting, ' ') : NULL;
  char path[64] = "", link[128] = "";
  if (!target || (size_t)(target - setting) >= sizeof path) return -1;
  memcpy(path, setting, (size_t)(target - setting));
  if (readlink(path, link, sizeof link - 1) < 0 || strcmp(link, target + 1) != 0) return -1;
  return (int)syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

/* A script starts many small programs, which must not crowd out the one that matters. */
static int claim_place(void) {
  for (int tries = 0; tries < ledger_programs; ++tries) {
    int best = -1, best_owner = 0;
    for (int place = 0; place < ledger_programs; ++place) {
      const int other = __atomic_load_n(&head->owners[place], __ATOMIC_ACQUIRE);
      if (other == owner && head->worth[place] == 0) return place;
      const bool is_free = other == 0 || (kill(other, 0) != 0 && errno == ESRCH);
      if (!is_free || (best >= 0 && head->worth[place] >= head->worth[best])) continue;
      best = place;
      best_owner = other;
    }
    if (best < 0 || __atomic_compare_exchange_n(&head->owners[best], &best_owner, owner, false,
                                                __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
      return best;
  }
  return -1;
}

static void* mapped(int file, size_t bytes, off_t offset) {
  void* const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  return memory == MAP_FAILED ? NULL : memory;
}

static void leave_in_child(void) {
  program = NULL;
  self.thread = NULL;
}

static void attach(int file) {
  head = mapped(file, ledger_head_bytes, 0);
  const int place = head ? claim_place() : -1;
  if (place < 0) return;
  ledger_base = mapped(file, ledger_program_bytes, ledger_head_bytes + (off_t)place * ledger_program_bytes);
  if (!ledger_base || madvise(ledger_base, ledger_program_bytes, MADV_REMOVE) != 0) return;
  worth = &head->worth[place];
  *worth = 0;
  uses_timer = head->uses_timer;
  ticks_per_read = (int64_t)(400e-6 * head->ticks_per_second * (head->groups > 0 ? head->groups : 1));
  ticks_per_microsecond = (int64_t)(1e-6 * head->ticks_per_second);
  program = (struct ledger_program*)ledger_base;
  program->used_bytes = sizeof *program;
  program->rank = -1;
  program->began = now_in_ticks();
  if (readlink("/proc/self/exe", program->executable, sizeof program->executable - 1) < 0)
    program->executable[0] = 0;
  pthread_atfork(NULL, NULL, leave_in_child);
  prepare_threads();
  begin_window();
}

/* Other libraries' constructors may need it earlier. */
__attribute__((constructor)) void start_profiling(void) {
  static bool has_started;
  if (has_started || syscall(SYS_gettid) != getpid()) return;
  has_started = true;
  const int error = errno;
  find_io_functions();
  count_first_objects();
  owner = getpid();
  const int file = open_ledger();
  if (file >= 0) {
    attach(file);
    syscall(SYS_close, file);
  }
  errno = error;
}

static void note_exit(void) {
  /* The child of vfork has its parent's memory. */
  if (!program || getpid() != owner || (program->flags & has_exited)) return;
  look_at_threads(false);
  program->ended = now_in_ticks();
  raise_flag(has_exited);
  self.thread = NULL;
  struct timespec used = {0};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  program->cpu_ns = used.tv_sec * INT64_C(1000000000) + used.tv_nsec;
  *worth += program->cpu_ns;
}

__attribute__((destructor)) static void stop_profiling(void) {
  if (program && !(program->flags & saw_mpi_init) && is_loaded("/libmpi")) raise_flag(has_unseen_mpi);
  note_exit();
}

EXPORTED void _exit(int status) {
  note_exit();
  for (;;) syscall(SYS_exit_group, status);
}

void raise_flag(enum ledger_flag flag) {
  if (!program || (program->flags & flag)) return;
  __atomic_fetch_or(&program->flags, flag, __ATOMIC_RELEASE);
  if (flag == saw_mpi_init) *worth += INT64_C(1) << 60;
  if (flag == saw_openmp) *worth += 1;
}

void* allocate(size_t bytes) {
  /* No two threads then write to one cache line. */
  const uint32_t rounded = (uint32_t)((bytes + 127) / 128 * 128);
  uint32_t used = __atomic_load_n(&program->used_bytes, __ATOMIC_RELAXED), start = 0;
  do {
    start = (used + 127) / 128 * 128;
    if (start + rounded > ledger_program_bytes) {
      raise_flag(is_full);
      return NULL;
    }
  } while (!__atomic_compare_exchange_n(&program->used_bytes, &used, start + rounded, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
  return at_offset(start);
}

static void publish(uint32_t* buckets, struct ledger_entry* entry) {
  uint32_t* const bucket = &buckets[ledger_bucket_of(entry->key)];
  entry->next = __atomic_load_n(bucket, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(bucket, &entry->next, offset_of(entry), true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED))
    continue;
}

void* add_entry(uint32_t* buckets, enum ledger_kind kind, unsigned variant, uint64_t key, size_t bytes) {
  struct ledger_entry* const entry = allocate(bytes);
  if (!entry) return NULL;
  *entry = (struct ledger_entry){.kind = (uint16_t)kind, .variant = (uint16_t)variant, .key = key};
  publish(buckets, entry);
  return entry;
}

struct ledger_name* name_entry(enum ledger_kind kind, uint32_t parent, const char* name, size_t length) {
  uint64_t key = mixed(parent + 1);
  for (size_t index = 0; index < length; ++index)
    key = (key ^ (unsigned char)name[index]) * UINT64_C(0x100000001b3);
  struct ledger_name* found = find_entry(program->buckets, kind, 0, key);
  if (found) return found;
  pthread_mutex_lock(&naming);
  found = find_entry(program->buckets, kind, 0, key);
  struct ledger_name* const added = found ? NULL : allocate(sizeof *added + length);
  if (added) {
    *added = (struct ledger_name){{.kind = (uint16_t)kind, .key = key}, parent, (uint32_t)length};
    memcpy(added + 1, name, length);
    publish(program->buckets, &added->entry);
  }
  pthread_mutex_unlock(&naming);
  return found ? found : added;
}

/* Each thread begins with one for each activity, whose site is 0. */
struct ledger_wait* add_wait(struct ledger_thread* thread, enum ledger_activity activity, uintptr_t site) {
  const bool has_room = program->used_bytes < ledger_program_bytes / 2 || site == 0;
  struct ledger_wait* const wait =
      has_room ? add_entry(thread->buckets, kind_wait, activity, site, sizeof *wait) : NULL;
  if (!wait) return find_entry(thread->buckets, kind_wait, activity, 0);
  prepare_wait(wait, activity);
  return wait;
}
