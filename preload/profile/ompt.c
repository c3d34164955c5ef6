/* The runtimes of LLVM, Intel, IBM and others, through OpenMP's interface for tools. The few numbers that it
   needs are the standard's, so that no omp-tools.h is needed to build it. */
#include <stdlib.h>

#include "profile.h"

typedef union {
  uint64_t value;
  void* pointer;
} tool_data;
typedef void any_function(void);
typedef any_function* look_up_function(const char* name);

struct start_result {
  int (*initialize)(look_up_function* look_up, int device, tool_data* data);
  void (*finalize)(tool_data* data);
  tool_data data;
};

enum { on_parallel_begin = 3, on_parallel_end = 4, on_task_schedule = 6, on_implicit_task = 7 };
enum { on_sync_region_wait = 16, on_mutex_acquire = 26, on_mutex_acquired = 27 };
enum {
  scope_begin = 1,
  initial_task = 1,
  set_always = 5,
  first_mutex_that_always_ends = 5,
  deepest_team = 8
};

/* The teams that this thread leads, and those that it is in. */
static PER_THREAD struct team led[deepest_team];
static PER_THREAD struct membership {
  uintptr_t site;
  bool is_counted, waits_for_end;
} joined[deepest_team];
static PER_THREAD unsigned led_count, joined_count;
static PER_THREAD int64_t lock_asked;

static void parallel_begin(tool_data* task, const void* frame, tool_data* parallel, unsigned threads,
                           int flags, const void* code) {
  (void)task, (void)frame, (void)threads, (void)flags;
  const bool is_counted =
      led_count < deepest_team && begin_team(&led[led_count], code ? (uintptr_t)code - 1 : 0);
  parallel->pointer = is_counted ? &led[led_count++] : NULL;
}

static void parallel_end(tool_data* parallel, tool_data* task, int flags, const void* code) {
  (void)task, (void)flags, (void)code;
  if (led_count > 0 && parallel->pointer == &led[led_count - 1]) end_team(&led[--led_count]);
}

static void implicit_task(int endpoint, tool_data* parallel, tool_data* task, unsigned size,
                          unsigned position, int flags) {
  if (flags & initial_task) return;
  if (endpoint != scope_begin) {
    if (joined_count == 0 || --joined_count >= deepest_team || !joined[joined_count].is_counted) return;
    leave_team(joined[joined_count].site, joined[joined_count].waits_for_end);
    return;
  }
  struct team* const team = parallel && joined_count < deepest_team ? parallel->pointer : NULL;
  task->pointer = NULL;
  if (joined_count < deepest_team)
    joined[joined_count] = (struct membership){team ? team->site : 0, team != NULL,
                                               !team || team->is_outermost || position == 0};
  ++joined_count;
  if (team) join_team(team, (int)position, (int)size);
}

/* The end of a region's closing wait has no region, and a worker is told of it only when its next region
 * begins. */
static void sync_region_wait(int kind, int endpoint, tool_data* parallel, tool_data* task, const void* code) {
  (void)kind, (void)task;
  const uintptr_t region = joined_count - 1 < deepest_team ? joined[joined_count - 1].site : 0;
  if (endpoint == scope_begin) {
    enter_wait(activity_openmp, code ? (uintptr_t)code : region, FRAME);
    if (self.thread && self.thread->activity == activity_openmp) self.frame = UINTPTR_MAX;
  } else if (parallel && self.thread && self.thread->activity == activity_openmp) {
    end_wait(self.thread);
  }
}

/* A task that is left while it waits holds where, for when the thread comes back to it. */
static void task_schedule(tool_data* prior, int status, tool_data* next) {
  (void)status;
  struct ledger_thread* const thread = self.thread;
  if (!thread || !prior || !next) return;
  if (thread->activity == activity_openmp && thread->wait) {
    prior->pointer = at_offset(thread->wait);
    end_wait(thread);
  }
  if (thread->activity == activity_computing && next->pointer) begin_wait(thread, next->pointer, UINTPTR_MAX);
  next->pointer = NULL;
}

/* A test of a lock that fails is told of like a wait that never ends. So a lock's wait is entered once it is
 * over. */
static void mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t id, const void* code) {
  (void)hint, (void)implementation, (void)id;
  struct ledger_thread* const thread = computing_thread(FRAME);
  lock_asked = thread ? now_in_ticks() : 0;
  if (thread && kind >= first_mutex_that_always_ends)
    begin_wait(thread, wait_at(thread, activity_openmp, (uintptr_t)code), UINTPTR_MAX);
}

static void mutex_acquired(int kind, uint64_t id, const void* code) {
  (void)id;
  struct ledger_thread* const thread = self.thread;
  if (!thread || lock_asked == 0) return;
  if (kind < first_mutex_that_always_ends) {
    switch_to(thread, activity_openmp, lock_asked);
    thread->wait_began = lock_asked;
    thread->wait = offset_of(wait_at(thread, activity_openmp, (uintptr_t)code));
  }
  lock_asked = 0;
  end_wait(thread);
}

static int initialize(look_up_function* look_up, int device, tool_data* data) {
  (void)device, (void)data;
  int (*const set_callback)(int, any_function*) = (int (*)(int, any_function*))look_up("ompt_set_callback");
  const struct {
    int event;
    any_function* function;
  } callbacks[] = {{on_parallel_begin, (any_function*)parallel_begin},
                   {on_parallel_end, (any_function*)parallel_end},
                   {on_implicit_task, (any_function*)implicit_task},
                   {on_sync_region_wait, (any_function*)sync_region_wait},
                   {on_task_schedule, (any_function*)task_schedule},
                   {on_mutex_acquire, (any_function*)mutex_acquire},
                   {on_mutex_acquired, (any_function*)mutex_acquired}};
  for (size_t index = 0; index < sizeof callbacks / sizeof *callbacks; ++index) {
    if (set_callback && set_callback(callbacks[index].event, callbacks[index].function) == set_always)
      continue;
    raise_flag(has_unseen_openmp);
    return 0;
  }
  return 1;
}

static void finalize(tool_data* data) {
  (void)data;
}

/* A runtime takes one tool, and the user's own comes first. */
EXPORTED struct start_result* ompt_start_tool(unsigned version, const char* runtime) {
  static struct start_result own = {initialize, finalize, {0}};
  start_profiling();
  __typeof__(ompt_start_tool)* const next = next_definition("ompt_start_tool");
  struct start_result* const other = next ? next(version, runtime) : NULL;
  const char* const libraries = getenv("OMP_TOOL_LIBRARIES");
  if (program && !other && !(libraries && *libraries)) return &own;
  raise_flag(has_unseen_openmp);
  return other;
}
