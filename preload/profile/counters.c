/* Each thread's own counters. The command has planned the groups, and will make the estimates. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profile.h"

struct counters {
  bool is_busy;
  unsigned opened;
  int files[ledger_events];
  uint64_t ids[ledger_events];
  /* As of the last read. */
  uint64_t last[ledger_words];
  int64_t computing, unread[activity_count];
  int64_t overhead[ledger_words]; /* of two reads with nothing between them, before the present wait */
};

static struct counters all_counters[ledger_threads];
static unsigned files_in_use;

/* Its words are preceded by its index. */
static struct counters* counters_of(const struct ledger_thread* thread) {
  return thread->words ? &all_counters[((const int64_t*)at_offset(thread->words))[-1]] : NULL;
}

/* The program may have closed the descriptor, and have a file of its own under that number. */
static bool is_still_ours(const struct counters* counters, unsigned event) {
  uint64_t id = 0;
  return ioctl(counters->files[event], PERF_EVENT_IOC_ID, &id) == 0 && id == counters->ids[event];
}

/* The holder may be the thread that a signal has interrupted, so this does not wait for long. */
static bool lock(struct counters* counters) {
  for (int tries = 0; tries < 100; ++tries) {
    if (!__atomic_test_and_set(&counters->is_busy, __ATOMIC_ACQUIRE)) return true;
    sched_yield();
  }
  return false;
}

static void unlock(struct counters* counters) {
  __atomic_clear(&counters->is_busy, __ATOMIC_RELEASE);
}

static void close_files(struct counters* counters) {
  for (; counters->opened > 0; --counters->opened) {
    if (is_still_ours(counters, counters->opened - 1))
      syscall(SYS_close, counters->files[counters->opened - 1]);
    __atomic_fetch_sub(&files_in_use, 1, __ATOMIC_RELAXED);
  }
}

/* They take at most a quarter of the descriptors, and none of the low numbers that a program may count on. */
static bool open_event(struct counters* counters, int leader, rlim_t limit) {
  if (__atomic_load_n(&files_in_use, __ATOMIC_RELAXED) >= limit / 4) return false;
  const unsigned event = counters->opened;
  const int low =
      (int)syscall(SYS_perf_event_open, head->attributes[event], 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
  if (low < 0) return false;
  const int file = fcntl(low, F_DUPFD_CLOEXEC, (int)(limit < 8192 ? limit / 2 : 4096));
  syscall(SYS_close, low);
  if (file < 0) return false;
  ioctl(file, PERF_EVENT_IOC_ID, &counters->ids[event]);
  counters->files[counters->opened++] = file;
  __atomic_fetch_add(&files_in_use, 1, __ATOMIC_RELAXED);
  return true;
}

void open_counters(struct ledger_thread* thread, unsigned index) {
  if (head->groups == 0 || thread->lacks_counters) return;
  int64_t* const words = thread->words ? NULL : allocate((1 + 2 * head->words) * sizeof *words);
  if (words) {
    words[0] = index;
    thread->words = offset_of(words + 1);
  }
  struct counters* const counters = counters_of(thread);
  struct rlimit files;
  thread->lacks_counters = !counters || getrlimit(RLIMIT_NOFILE, &files) != 0 || !lock(counters);
  if (thread->lacks_counters) return;
  bool is_open = true;
  for (unsigned group = 0; is_open && group < head->groups; ++group) {
    const unsigned leader = counters->opened;
    for (unsigned member = 0; is_open && member < head->group_sizes[group]; ++member)
      is_open = open_event(counters, member == 0 ? -1 : counters->files[leader], files.rlim_cur);
    is_open = is_open && ioctl(counters->files[leader], PERF_EVENT_IOC_ENABLE, 0) == 0;
  }
  for (unsigned word = 0; word < head->words; ++word) counters->last[word] = 0;
  if (!is_open) close_files(counters);
  thread->lacks_counters = !is_open;
  unlock(counters);
}

void close_counters(struct ledger_thread* thread) {
  struct counters* const counters = counters_of(thread);
  if (!counters || !lock(counters)) return;
  close_files(counters);
  unlock(counters);
}

static bool read_groups(struct ledger_thread* thread, struct counters* counters, bool keeps,
                        int64_t* of_wait) {
  int64_t* const totals = at_offset(thread->words);
  uint64_t reply[3 + UINT8_MAX];
  for (unsigned group = 0, leader = 0, word = 0; group < head->groups; leader += head->group_sizes[group++]) {
    const unsigned size = 3 + head->group_sizes[group];
    const long bytes = (long)(size * sizeof *reply);
    if (!is_still_ours(counters, leader) || syscall(SYS_read, counters->files[leader], reply, bytes) != bytes)
      return false;
    __atomic_fetch_add(&program->foreign_read, bytes, __ATOMIC_RELAXED);
    for (unsigned index = 1; index < size; ++index, ++word) {
      const int64_t more = keeps ? (int64_t)(reply[index] - counters->last[word]) : 0;
      counters->last[word] = reply[index];
      totals[word] += more;
      if (thread->is_read) totals[head->words + word] += more;
      if (of_wait) of_wait[word] += more - counters->overhead[word];
      counters->overhead[word] = thread->is_read && !thread->wait ? more : 0;
    }
  }
  return true;
}

bool read_counters(struct ledger_thread* thread, struct ledger_wait* wait) {
  struct counters* const counters = counters_of(thread);
  if (!program || !counters || thread->lacks_counters || !lock(counters)) return false;
  const int error = errno;
  if (wait && !wait->words) wait->words = offset_of(allocate(head->words * sizeof(int64_t)));
  const int64_t now = now_in_ticks();
  const int64_t computing = ledger_ticks_in(thread, activity_computing, now);
  const struct ledger_wait* const unread = thread->wait && !thread->is_read ? at_offset(thread->wait) : NULL;
  /* A long wait has come where short ones were expected, and their rate may not be its own. So all since the
     last read is left out, and the little computing in it is estimated from the rest. */
  const bool keeps = !unread || now - thread->wait_began <= unread->longest_usual ||
                     computing - counters->computing > thread->read_computing;
  if (counters->opened > 0 &&
      !read_groups(thread, counters, keeps, wait && wait->words ? at_offset(wait->words) : NULL))
    thread->lacks_counters = true;
  if (keeps) thread->read_computing += computing - counters->computing;
  if (keeps && unread) thread->unread[unread->activity] += now - thread->wait_began;
  memcpy(keeps ? counters->unread : thread->unread, keeps ? thread->unread : counters->unread,
         sizeof thread->unread);
  if (unread) thread->is_read = true;
  counters->computing = computing;
  thread->read_at = now;
  errno = error;
  unlock(counters);
  return !thread->lacks_counters;
}

void pay_for_reads(int64_t* credit, int threads) {
  const int64_t price = ticks_per_read * threads;
  if (*credit > reads_in_credit * price) *credit = reads_in_credit * price;
  *credit -= price / 2 + (int64_t)(mixed((uint64_t)now_in_ticks()) % (uint64_t)(price + 1));
}

void read_before_wait(struct ledger_thread* thread, struct ledger_wait* wait) {
  if (wait->credit >= 0) pay_for_reads(&wait->credit, 1);
  thread->is_read = read_counters(thread, NULL);
  /* Beside a short wait the reads themselves count for much, so one more shows what to take off its rate. */
  if (thread->is_read && wait->read_ticks <= wait->read_calls * ticks_per_read / 2)
    read_counters(thread, NULL);
  if (!thread->is_read) thread->read_at = now_in_ticks();
}

/* The rate is for the waits that are not read. None of those is long, or is a first call, which loads code.
 */
void read_after_wait(struct ledger_thread* thread, struct ledger_wait* wait) {
  const int64_t ticks =
      thread->since - (thread->read_at > thread->wait_began ? thread->read_at : thread->wait_began);
  const bool is_typical = thread->is_read && wait->calls > 1 && ticks <= wait->longest_usual;
  if (read_counters(thread, is_typical ? wait : NULL) && is_typical && wait->words) {
    wait->read_ticks += ticks;
    const int64_t limit = ticks_per_read / 4 + 16 * wait->read_ticks / ++wait->read_calls;
    wait->longest_usual = limit < longest_unread * ticks_per_read ? limit : longest_unread * ticks_per_read;
  }
  thread->is_read = false;
}

bool read_small_file(const char* path, char* text, size_t size) {
  const int error = errno;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  const long length = file < 0 ? -1 : syscall(SYS_read, file, text, size - 1);
  if (file >= 0) syscall(SYS_close, file);
  errno = error;
  if (length <= 0) return false;
  text[length] = 0;
  __atomic_fetch_add(&program->foreign_read, length, __ATOMIC_RELAXED);
  return true;
}
