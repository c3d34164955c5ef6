/* The memory that "countwise profile" shares with the library that it loads into the program. The library
   writes, and the command reads, so that a program which is killed loses nothing. Records name each other by
   their offset in the program's part, where 0 is none. */
#pragma once

#include <stdint.h>
#include <time.h>

#define LEDGER_SETTING "COUNTWISE_PROFILE"

enum {
  ledger_head_bytes = 1 << 16,
  ledger_program_bytes = 10 << 20,
  ledger_programs = 16, /* the processes of a command that are followed at once */
  ledger_threads = 1024,
  ledger_groups = 48,
  ledger_events = 256,
  ledger_words = 2 * ledger_groups + ledger_events, /* of each group: its two times, then its counts */
  ledger_attribute_bytes = 192,
  ledger_buckets = 256,
  ledger_sizes = 32,
  ledger_kept_calls = 64,
  ledger_cpu_words = 64,
};

enum ledger_activity {
  activity_computing,
  activity_mpi,
  activity_openmp,
  activity_idle, /* a thread that has no work, or has not begun */
  activity_io,
  activity_sleep,
  activity_count
};

/* The command sets all but the last two. */
struct ledger_head {
  uint32_t uses_timer;
  uint32_t groups, words;
  double ticks_per_second;
  uint8_t group_sizes[ledger_groups];
  uint64_t attributes[ledger_events][ledger_attribute_bytes / 8]; /* for perf_event_open, group by group */
  int32_t owners[ledger_programs];
  int64_t worth[ledger_programs]; /* a new process takes the place of the ended one that has least */
};

enum ledger_kind { kind_wait, kind_mpi, kind_parallel, kind_span, kind_path, kind_group, kind_module };

/* The beginning of each record in a hash table. */
struct ledger_entry {
  uint32_t next;
  uint16_t kind, variant;
  uint64_t key;
};

/* A module, or a region along one path. Its name follows it. */
struct ledger_name {
  struct ledger_entry entry;
  uint32_t parent, length;
};

struct ledger_code {
  uint32_t module;
  uint64_t offset; /* in its file */
};

/* A place where a thread stops computing. The counters are read around some of its calls. */
struct ledger_wait {
  struct ledger_entry entry;
  uint32_t activity;
  uint32_t words; /* counted during `read_ticks` */
  int64_t calls, credit, read_calls, read_ticks, unread_ticks;
  int64_t longest_usual; /* a longer call is unlike the others, or has lost its CPU */
};

struct ledger_size {
  int64_t calls, shortest;
};

struct ledger_call {
  uint64_t name; /* the same in each rank that takes part */
  int64_t ticks, ranks;
};

/* What may hold up a call besides the transfer of its own data. */
enum ledger_pattern {
  pattern_unknown,
  pattern_send,
  pattern_receive,
  pattern_start_receive,
  pattern_complete,
  pattern_collective,
  pattern_poll
};

struct ledger_mpi {
  struct ledger_wait wait;
  int64_t ticks, bytes, sized_calls, between_polls;
  double most_bytes; /* that its calls may have had to move */
  struct ledger_code code;
  uint32_t pattern;
  uint32_t kept, kept_count,
      kept_greatest; /* the ledger_calls with the least names, which all ranks choose alike */
  char function[40];
  struct ledger_size sizes[ledger_sizes]; /* by the power of two; of a receive, by its capacity */
};

/* An outermost OpenMP region of the first thread. */
struct ledger_parallel {
  struct ledger_entry entry;
  struct ledger_code code;
  struct {
    int64_t calls, threads, elapsed, busy, imbalance, scheduling, mpi, beside_mpi, serial_before;
  } sums;
};

/* What a thread did in a region, or in the time that is profiled. Its account is taken off at each beginning,
   and added at each end. */
struct ledger_span {
  struct ledger_entry entry; /* its key is the path, or 0 */
  int64_t ticks[activity_count];
  /* These cover only the calls around which the counters were read. */
  int64_t unread[activity_count], read_computing;
  uint32_t words;
  uint8_t is_open, is_read, is_for_team;
  int64_t calls, credit, began, elapsed, team_elapsed;
};

/* A place in the OpenMP team, or for one of the program's other threads. Threads may follow each other in it.
 */
struct ledger_thread {
  int64_t since, wait_began, read_at;
  uint32_t activity, wait, is_read;
  uint32_t words; /* all that it has counted, then the part of that in waits that were read */
  int64_t ticks[activity_count], unread[activity_count];
  int64_t busy_before;
  int64_t read_computing; /* the computing that its words cover */
  int32_t id, position;   /* -1 outside the team */
  uint8_t lacks_counters, has_schedule;
  int64_t cpu_ns, queued_ns;
  uint32_t buckets[ledger_buckets];
  uint64_t cpus[ledger_cpu_words];
};

enum ledger_flag {
  saw_mpi_init = 1,
  saw_mpi_finalize = 2,
  has_unseen_mpi = 4,
  saw_openmp = 8,
  has_unseen_openmp = 16,
  has_exited = 32,
  is_full = 64,
};

/* One process, from one exec on. Its records follow it. */
struct ledger_program {
  uint32_t used_bytes, flags, thread_count;
  int32_t rank, ranks; /* -1 and 0 if MPI did not say */
  int64_t began, ended, cpu_ns;
  int64_t foreign_read, foreign_written; /* bytes that are MPI's or countwise's own */
  int64_t collective_io;
  /* The first thread's parallel region, while it is in one. */
  uint32_t parallel;
  int32_t team_size;
  int64_t team_began, mpi_before_team;
  char executable[4096];
  uint32_t threads[ledger_threads];
  uint32_t buckets[ledger_buckets];
};

static inline unsigned ledger_bucket_of(uint64_t key) {
  return (unsigned)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 40) % ledger_buckets;
}

/* The processor's timer takes under half as long to read as the clock. */
static inline int64_t ledger_ticks(uint32_t uses_timer) {
  if (uses_timer) {
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__powerpc64__)
    return (int64_t)__builtin_ppc_get_timebase();
#elif defined(__aarch64__)
    int64_t ticks = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
  }
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t ledger_ticks_in(const struct ledger_thread* thread, uint32_t activity, int64_t now) {
  return thread->ticks[activity] +
         (thread->activity == activity && now > thread->since ? now - thread->since : 0);
}

static inline int64_t ledger_busy_ticks(const struct ledger_thread* thread, int64_t now) {
  return ledger_ticks_in(thread, activity_computing, now) + ledger_ticks_in(thread, activity_mpi, now) +
         ledger_ticks_in(thread, activity_io, now) + ledger_ticks_in(thread, activity_sleep, now);
}

/* Adds the first thread's open region to its sums. `team` has that many threads, or ends with a null. */
static inline void ledger_end_region(struct ledger_parallel* region, const struct ledger_program* program,
                                     const struct ledger_thread* const* team, int64_t now) {
  const int64_t size = program->team_size, elapsed = now - program->team_began;
  const int64_t mpi = ledger_ticks_in(team[0], activity_mpi, now) - program->mpi_before_team;
  int64_t busy = 0, longest = 0;
  for (int position = 0; position < size && position < ledger_threads && team[position]; ++position) {
    const int64_t own = ledger_busy_ticks(team[position], now) - team[position]->busy_before;
    busy += own;
    if (own > longest) longest = own;
  }
  /* As far as the others wait while the first thread is in MPI, that is MPI's doing. */
  const int64_t waiting = size * elapsed - busy, uneven = size * longest - busy;
  const int64_t beside_mpi = (size - 1) * mpi < waiting ? (size - 1) * mpi : waiting;
  const int64_t imbalance = uneven > beside_mpi ? uneven - beside_mpi : 0;
  ++region->sums.calls;
  if (size > region->sums.threads) region->sums.threads = size;
  region->sums.elapsed += elapsed;
  region->sums.busy += busy;
  region->sums.mpi += mpi;
  region->sums.beside_mpi += beside_mpi;
  region->sums.imbalance += imbalance;
  region->sums.scheduling += waiting - beside_mpi - imbalance;
}
