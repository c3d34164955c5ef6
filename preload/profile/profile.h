/* What the parts of libcountwise-profile.so share. It runs inside the user's program, so it never
   communicates, prints, takes a signal or starts a thread, and whatever it cannot do it leaves undone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "collect/ledger.h"

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)
#define FRAME ((uintptr_t)__builtin_frame_address(0))

#pragma GCC visibility push(hidden)

/* ledger.c */
extern struct ledger_head* head;
extern struct ledger_program* program; /* null unless this process is profiled */
extern uint32_t uses_timer;
/* So much waiting pays for one more pair of reads of the counters. */
extern int64_t ticks_per_read;
extern int64_t ticks_per_microsecond;
void start_profiling(void);
void raise_flag(enum ledger_flag flag);
/* Zeroed. Null if the ledger is full. */
void* allocate(size_t bytes);
void* add_entry(uint32_t* buckets, enum ledger_kind kind, unsigned variant, uint64_t key, size_t bytes);
/* Any thread may call this. */
struct ledger_name* name_entry(enum ledger_kind kind, uint32_t parent, const char* name, size_t length);

static inline int64_t now_in_ticks(void) {
  return ledger_ticks(uses_timer);
}
/* It stays valid when `program` is taken away. */
extern char* ledger_base;
static inline void* at_offset(uint32_t offset) {
  return ledger_base + offset;
}
static inline uint32_t offset_of(const void* record) {
  return record ? (uint32_t)((const char*)record - ledger_base) : 0;
}
static inline uint64_t mixed(uint64_t number) {
  number = (number ^ (number >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
  number = (number ^ (number >> 29)) * UINT64_C(0xd6e8feb86659fd93);
  return number ^ (number >> 32);
}
static inline void* find_entry(const uint32_t* buckets, enum ledger_kind kind, unsigned variant,
                               uint64_t key) {
  for (uint32_t offset = __atomic_load_n(&buckets[ledger_bucket_of(key)], __ATOMIC_ACQUIRE); offset != 0;) {
    struct ledger_entry* const entry = at_offset(offset);
    if (entry->key == key && entry->kind == kind && entry->variant == variant) return entry;
    offset = entry->next;
  }
  return NULL;
}

/* symbols.c */
struct loaded_object {
  uintptr_t start, end, file_offset; /* of the segment */
  const char* name;
  size_t position; /* in the order of loading */
};
bool find_object(uintptr_t address, struct loaded_object* object);
/* Null for the program itself and for this library. */
void* handle_of(const struct loaded_object* object);
/* The definition that the name would have without this library, or null. */
void* next_definition(const char* name);
void* definition_in(void* handle, const char* name);
/* The same, but also among libraries that were loaded privately, as Python does: the caller's first. */
void* any_definition(const char* name, uintptr_t caller);
/* Call it once, at the start. */
void count_first_objects(void);
/* Whether every caller would get the same definition, since that came with the program. */
bool is_defined_for_all(const char* name);
/* Where this caller would have found the name: RTLD_NEXT, the handle of its own libraries, or null. */
void* scope_of(const char* name, uintptr_t caller);
bool is_own(uintptr_t address);
bool is_loaded(const char* part_of_name);
struct ledger_code code_at(uintptr_t address);

/* threads.c */
struct self {
  struct ledger_thread* thread; /* null if its time is not followed */
  uintptr_t frame;              /* of the call in which it waits */
  int team_depth;
  bool serves_mpi; /* MPI started it */
};
extern PER_THREAD struct self self;
void prepare_threads(void);
/* Makes the calling thread the one at this position of the team, or with -1 one of the others. */
void take_position(int position);
struct ledger_thread* thread_at(int position);
const struct ledger_thread* const* whole_team(void);
/* Brings each thread's counts, CPU time and binding up to date. */
void look_at_threads(bool starts_anew);

/* counters.c */
void open_counters(struct ledger_thread* thread, unsigned index);
void close_counters(struct ledger_thread* thread);
/* Adds what is new to the thread's words, and to `wait`'s if that is not null. */
bool read_counters(struct ledger_thread* thread, struct ledger_wait* wait);
void read_before_wait(struct ledger_thread* thread, struct ledger_wait* wait);
void read_after_wait(struct ledger_thread* thread, struct ledger_wait* wait);
/* Takes the price of a pair of reads off, at random so that no rhythm of the program's is followed. */
void pay_for_reads(int64_t* credit, int threads);
/* A site's first calls are all read, and a site that has waited long is read for as many again. */
enum { reads_in_credit = 16 };
/* In ticks_per_read: the most time between two reads, if the thread waits at all. */
enum { longest_unread = 8 };
bool read_small_file(const char* path, char* text, size_t size);

/* spans.c */
void begin_window(void);
void end_window(void);
/* The path of the regions that are open in the calling thread. */
uint32_t current_path(void);
extern PER_THREAD uint32_t inherited_path;

/* mpi_call.c. The first gives null unless the thread has just polled MPI in vain. */
struct ledger_mpi* begin_sleep_between_polls(uintptr_t frame);
void end_sleep_between_polls(struct ledger_mpi* site);

/* io.c */
void find_io_functions(void);

/* teams.c */
struct team {
  uintptr_t site;
  int64_t began;
  int size;
  uint32_t path;
  bool is_outermost; /* and begun by the first thread */
};
bool begin_team(struct team* team, uintptr_t site);
void join_team(struct team* team, int position, int size);
void leave_team(uintptr_t site, bool waits_for_end);
void end_team(const struct team* team);
void forget_parallel_regions(void);

/* The rest is how a thread stops and starts computing. */

static inline void switch_to(struct ledger_thread* thread, uint32_t activity, int64_t now) {
  thread->ticks[thread->activity] += now - thread->since;
  thread->since = now;
  thread->activity = activity;
}

static inline void prepare_wait(struct ledger_wait* wait, enum ledger_activity activity) {
  wait->activity = activity;
  wait->credit = reads_in_credit * ticks_per_read;
  wait->longest_usual = longest_unread * ticks_per_read;
}

struct ledger_wait* add_wait(struct ledger_thread* thread, enum ledger_activity activity, uintptr_t site);
static inline struct ledger_wait* wait_at(struct ledger_thread* thread, enum ledger_activity activity,
                                          uintptr_t site) {
  struct ledger_wait* const wait = find_entry(thread->buckets, kind_wait, activity, site);
  return wait ? wait : add_wait(thread, activity, site);
}

/* `frame` is UINTPTR_MAX for a wait that no call stands for. */
static inline void begin_wait(struct ledger_thread* thread, struct ledger_wait* wait, uintptr_t frame) {
  int64_t now = now_in_ticks();
  if (thread->words && (wait->credit >= 0 || now - thread->read_at > longest_unread * ticks_per_read)) {
    read_before_wait(thread, wait);
    now = now_in_ticks();
  }
  self.frame = frame;
  switch_to(thread, wait->activity, now);
  thread->wait_began = now;
  thread->wait = offset_of(wait);
}

/* Returns its length. */
static inline int64_t end_wait(struct ledger_thread* thread) {
  const uint32_t offset = thread->wait;
  const int64_t now = now_in_ticks();
  const int64_t ticks = now - thread->wait_began;
  switch_to(thread, activity_computing, now);
  if (offset == 0) return 0;
  struct ledger_wait* const wait = at_offset(offset);
  wait->credit += ticks;
  ++wait->calls;
  if (thread->is_read || ticks > wait->longest_usual) {
    read_after_wait(thread, wait);
  } else {
    wait->unread_ticks += ticks;
    thread->unread[wait->activity] += ticks;
  }
  thread->wait = 0;
  return ticks;
}

/* The calling thread, unless it is in a wait already: only the outermost call counts. A call that longjmp or
   an exception has left is no deeper in the stack than this one. */
static inline struct ledger_thread* computing_thread(uintptr_t frame) {
  struct ledger_thread* const thread = self.thread;
  if (!thread || thread->activity == activity_computing) return thread;
  if (frame < self.frame || self.frame == UINTPTR_MAX) return NULL;
  end_wait(thread);
  return thread;
}

/* These two go around a call. The first gives null if there is nothing to end. */
static inline struct ledger_thread* enter_wait(enum ledger_activity activity, uintptr_t site,
                                               uintptr_t frame) {
  struct ledger_thread* const thread = computing_thread(frame);
  if (thread) begin_wait(thread, wait_at(thread, activity, site), frame);
  return thread;
}
static inline void leave_wait(struct ledger_thread* thread) {
  if (thread && thread == self.thread) end_wait(thread);
}

#pragma GCC visibility pop
