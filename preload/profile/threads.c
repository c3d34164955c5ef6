/* Which of the process's threads have their time followed, and in which record. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profile.h"

PER_THREAD struct self self;

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t ending;
static struct ledger_thread* team[ledger_threads];
static PER_THREAD int own_id;
/* By record: what the kernel last said of the thread in it. */
static struct schedule { long long cpu_ns, queued_ns; } last_schedules[ledger_threads];

static unsigned index_of(const struct ledger_thread* thread) {
  unsigned index = 0;
  while (program->threads[index] != offset_of(thread)) ++index;
  return index;
}

static void note_schedule(struct ledger_thread* thread, bool is_baseline) {
  if (program->flags & saw_mpi_finalize) return;
  char path[64], text[128], *rest = NULL;
  snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", thread->id);
  syscall(SYS_sched_getaffinity, thread->id, sizeof thread->cpus, thread->cpus);
  if (!read_small_file(path, text, sizeof text)) return;
  struct schedule now = {.cpu_ns = strtoll(text, &rest, 10)};
  now.queued_ns = strtoll(rest, NULL, 10);
  struct schedule* const last = &last_schedules[index_of(thread)];
  if (!is_baseline) {
    thread->cpu_ns += now.cpu_ns - last->cpu_ns;
    thread->queued_ns += now.queued_ns - last->queued_ns;
  }
  thread->has_schedule = !is_baseline && thread->cpu_ns > 0;
  *last = now;
}

/* Its thread ends, or another takes over. */
static void vacate(struct ledger_thread* thread) {
  if (thread->id == 0) return;
  const uint32_t activity = thread->activity == activity_openmp ? activity_openmp : activity_idle;
  end_wait(thread);
  switch_to(thread, thread->position > 0 ? activity : activity_idle, thread->since);
  read_counters(thread, NULL);
  close_counters(thread);
  note_schedule(thread, false);
  thread->id = 0;
}

static void end_thread(void* unused) {
  (void)unused;
  if (!program) return;
  pthread_mutex_lock(&changing);
  if (self.thread && self.thread->id == own_id) vacate(self.thread);
  self.thread = NULL;
  pthread_mutex_unlock(&changing);
}

static struct ledger_thread* record_for(int position) {
  if (position >= 0 && team[position]) return team[position];
  for (unsigned index = 0; position < 0 && index < program->thread_count; ++index) {
    struct ledger_thread* const thread = at_offset(program->threads[index]);
    if (thread->position < 0 && thread->id == 0) return thread;
  }
  if (program->thread_count == ledger_threads) raise_flag(is_full);
  struct ledger_thread* const thread =
      program->thread_count < ledger_threads ? allocate(sizeof *thread) : NULL;
  if (!thread) return NULL;
  for (int activity = activity_mpi; activity < activity_count; ++activity) {
    if (!add_wait(thread, (enum ledger_activity)activity, 0)) return NULL;
  }
  thread->position = position;
  thread->activity = activity_idle;
  thread->since = now_in_ticks();
  program->threads[program->thread_count] = offset_of(thread);
  __atomic_fetch_add(&program->thread_count, 1, __ATOMIC_RELEASE);
  if (position >= 0) team[position] = thread;
  return thread;
}

void take_position(int position) {
  if (!program) return;
  if (position >= ledger_threads) position = -1;
  if (self.thread && self.thread->position == position && self.thread->id == own_id) return;
  const int error = errno;
  own_id = (int)syscall(SYS_gettid);
  pthread_setspecific(ending, &own_id);
  pthread_mutex_lock(&changing);
  if (self.thread && self.thread->id == own_id) vacate(self.thread);
  struct ledger_thread* const thread = record_for(position);
  if (thread) {
    vacate(thread);
    thread->id = own_id;
    note_schedule(thread, true);
    open_counters(thread, index_of(thread));
  }
  self = (struct self){.thread = thread, .frame = UINTPTR_MAX};
  pthread_mutex_unlock(&changing);
  errno = error;
}

struct ledger_thread* thread_at(int position) {
  return position < ledger_threads ? team[position] : NULL;
}

const struct ledger_thread* const* whole_team(void) {
  return (const struct ledger_thread* const*)team;
}

void prepare_threads(void) {
  pthread_key_create(&ending, end_thread);
  take_position(0);
  if (self.thread) end_wait(self.thread);
}

void look_at_threads(bool starts_anew) {
  /* A signal's handler may call exit() in the thread that has the lock. */
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  ++deadline.tv_sec;
  if (pthread_mutex_timedlock(&changing, &deadline) != 0) return;
  const int error = errno;
  for (unsigned index = 0; index < program->thread_count; ++index) {
    struct ledger_thread* const thread = at_offset(program->threads[index]);
    if (starts_anew) thread->cpu_ns = thread->queued_ns = 0;
    if (thread->id == 0) continue;
    note_schedule(thread, starts_anew);
    read_counters(thread, NULL);
  }
  errno = error;
  pthread_mutex_unlock(&changing);
}

struct start {
  void* (*routine)(void*);
  void* argument;
  bool serves_mpi;
};

static void* start_thread(void* argument) {
  const struct start start = *(struct start*)argument;
  free(argument);
  self.serves_mpi = start.serves_mpi;
  if (!start.serves_mpi) take_position(-1);
  if (self.thread) end_wait(self.thread);
  return start.routine(start.argument);
}

/* OpenMP's threads get their records when they join a team, and MPI's get none. */
EXPORTED int pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*routine)(void*),
                            void* argument) {
  static __typeof__(pthread_create)* create;
  if (!create) create = next_definition("pthread_create");
  start_profiling();
  const uint32_t activity = self.serves_mpi ? activity_mpi
                            : self.thread   ? self.thread->activity
                                            : activity_openmp;
  struct start* const start = program && activity != activity_openmp ? malloc(sizeof *start) : NULL;
  if (!start) return create(id, attributes, routine, argument);
  *start = (struct start){routine, argument, activity != activity_computing};
  const int failure = create(id, attributes, start_thread, start);
  if (failure != 0) free(start);
  return failure;
}
