/* GCC's OpenMP runtime, which has no interface for tools. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>

#include "profile.h"

/* clang-format off */
#define GOMP_FUNCTIONS(X) \
  X(omp_get_thread_num) X(omp_get_num_threads) X(__kmpc_fork_call) X(omp_set_lock) X(omp_set_lock_) \
  X(GOMP_parallel) X(GOMP_parallel_sections) X(GOMP_parallel_reductions) X(GOMP_parallel_loop_static) \
  X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) X(GOMP_parallel_loop_nonmonotonic_dynamic) \
  X(GOMP_parallel_loop_nonmonotonic_guided) X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_runtime) \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime) X(GOMP_barrier) X(GOMP_barrier_cancel) X(GOMP_loop_end) \
  X(GOMP_loop_end_cancel) X(GOMP_sections_end) X(GOMP_sections_end_cancel) X(GOMP_single_copy_start) \
  X(GOMP_single_copy_end) X(GOMP_critical_start) X(GOMP_critical_name_start) X(GOMP_atomic_start) \
  X(GOMP_ordered_start) X(GOMP_taskwait) X(GOMP_taskwait_depend) X(GOMP_taskgroup_end) X(GOMP_task) X(GOMP_taskloop) \
  X(GOMP_taskloop_ull) X(omp_set_nest_lock) X(omp_set_nest_lock_) X(GOMP_doacross_wait) X(GOMP_doacross_ull_wait) \
  X(__kmpc_doacross_wait)
/* clang-format on */

typedef uintptr_t word;
typedef void body_function(void*);

#define AS_INDEX(name) index_of_##name,
#define AS_TEXT(name) #name,
enum { GOMP_FUNCTIONS(AS_INDEX) function_count };
static const char* const function_names[] = {GOMP_FUNCTIONS(AS_TEXT)};

/* Python's packages each bring a copy of their own. A caller that was sent to another would take itself for
   thread 0 in every thread. */
struct runtime {
  uintptr_t start, end; /* of the code that calls it */
  void* functions[function_count];
};
enum { most_runtimes = 256 };
static struct runtime runtimes[most_runtimes];
static unsigned runtime_count;
static PER_THREAD const struct runtime* last_runtime;

static const struct runtime* find_runtime(uintptr_t caller) {
  static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
  static PER_THREAD struct runtime found;
  struct loaded_object object = {.end = UINTPTR_MAX};
  const char* const sign = "omp_get_thread_num";
  void* const scope = scope_of(sign, caller);
  /* A tail call leaves a caller that is this library, or that has no runtime. */
  const bool has_one =
      scope && (is_defined_for_all(sign) || (find_object(caller, &object) && !is_own(caller)));
  if (!has_one && last_runtime) return last_runtime;
  found = (struct runtime){.start = object.start, .end = object.end};
  for (int index = 0; index < function_count; ++index) {
    const char* const name = function_names[index];
    /* Its first version has another layout of the lock. */
    void* const newer = scope && strstr(name, "nest_lock") ? dlvsym(scope, name, "OMP_3.0") : NULL;
    found.functions[index] = newer ? newer : scope ? definition_in(scope, name) : any_definition(name, 0);
  }
  if (!has_one || pthread_mutex_trylock(&adding) != 0) return &found;
  const struct runtime* kept = &found;
  if (runtime_count < most_runtimes) {
    runtimes[runtime_count] = found;
    kept = &runtimes[__atomic_fetch_add(&runtime_count, 1, __ATOMIC_RELEASE)];
  }
  pthread_mutex_unlock(&adding);
  return kept;
}

static const struct runtime* runtime_of(uintptr_t caller) {
  const struct runtime* const end = runtimes + __atomic_load_n(&runtime_count, __ATOMIC_ACQUIRE);
  for (const struct runtime* runtime = runtimes; runtime < end; ++runtime) {
    if (caller >= runtime->start && caller < runtime->end) return runtime;
  }
  return find_runtime(caller);
}

/* LLVM's runtime has these functions too, and tells of them itself. */
static bool is_followed(const struct runtime* runtime) {
  return !runtime->functions[index_of___kmpc_fork_call];
}

struct parallel_call {
  word first_of_data; /* GOMP_parallel_reductions looks there */
  body_function* body;
  void* data;
  const struct runtime* runtime;
  struct team team;
};

/* Nothing but the end of the body shows where the closing barrier begins. */
static void run_parallel_body(void* argument) {
  struct parallel_call* const call = argument;
  void* const* const functions = call->runtime->functions;
  const int position = ((int (*)(void))functions[index_of_omp_get_thread_num])();
  last_runtime = call->runtime;
  join_team(&call->team, position,
            position == 0 ? ((int (*)(void))functions[index_of_omp_get_num_threads])() : 0);
  call->body(call->data);
  leave_team(call->team.site, call->team.is_outermost || position == 0);
}

#define UNPACKED(...) __VA_ARGS__
#define PARALLEL(name, parameters, arguments)                                                         \
  EXPORTED word name(body_function* body, void* data, UNPACKED parameters) {                          \
    struct parallel_call call = {.body = body, .data = data, .runtime = runtime_of((uintptr_t)body)}; \
    __typeof__(name)* const real = call.runtime->functions[index_of_##name];                          \
    if (!real) return body(data), 1;                                                                  \
    last_runtime = call.runtime;                                                                      \
    if (!is_followed(call.runtime) || !begin_team(&call.team, (uintptr_t)body))                       \
      return real(body, data, UNPACKED arguments);                                                    \
    if (index_of_##name == index_of_GOMP_parallel_reductions) call.first_of_data = *(word*)data;      \
    const word result = real(run_parallel_body, &call, UNPACKED arguments);                           \
    end_team(&call.team);                                                                             \
    return result;                                                                                    \
  }
#define LOOP(name) PARALLEL(name, (word a, word b, word c, word d, word e, word f), (a, b, c, d, e, f))
#define RUNTIME_LOOP(name) PARALLEL(name, (word a, word b, word c, word d, word e), (a, b, c, d, e))

PARALLEL(GOMP_parallel, (word threads, word flags), (threads, flags))
PARALLEL(GOMP_parallel_reductions, (word threads, word flags), (threads, flags))
PARALLEL(GOMP_parallel_sections, (word threads, word count, word flags), (threads, count, flags))
LOOP(GOMP_parallel_loop_static)
LOOP(GOMP_parallel_loop_dynamic)
LOOP(GOMP_parallel_loop_guided)
LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
LOOP(GOMP_parallel_loop_nonmonotonic_guided)
RUNTIME_LOOP(GOMP_parallel_loop_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

/* Each takes one argument or none, which is in a register either way. */
static word wait_in(int function, word argument, uintptr_t caller) {
  const struct runtime* const runtime = runtime_of(caller);
  word (*const real)(word) = runtime->functions[function];
  struct ledger_thread* const thread =
      is_followed(runtime) ? enter_wait(activity_openmp, caller, FRAME) : NULL;
  const word result = real ? real(argument) : 0;
  leave_wait(thread);
  return result;
}

#define WAIT(name)                                     \
  EXPORTED word name(word argument) {                  \
    return wait_in(index_of_##name, argument, CALLER); \
  }

WAIT(GOMP_barrier)
WAIT(GOMP_barrier_cancel)
WAIT(GOMP_loop_end)
WAIT(GOMP_loop_end_cancel)
WAIT(GOMP_sections_end)
WAIT(GOMP_sections_end_cancel)
WAIT(GOMP_single_copy_start)
WAIT(GOMP_single_copy_end)
WAIT(GOMP_critical_start)
WAIT(GOMP_critical_name_start)
WAIT(GOMP_atomic_start)
WAIT(GOMP_ordered_start)
WAIT(GOMP_taskwait)
WAIT(GOMP_taskwait_depend)
WAIT(GOMP_taskgroup_end)
WAIT(omp_set_lock)
WAIT(omp_set_lock_)
WAIT(omp_set_nest_lock)
WAIT(omp_set_nest_lock_)

/* "ordered depend(sink: ...)" takes an index for each loop of the nest. No runtime tells a tool of its wait.
 */
#define DOACROSS(name)                                                                                  \
  EXPORTED void name(word first, ...) {                                                                 \
    word a[15];                                                                                         \
    va_list rest;                                                                                       \
    va_start(rest, first);                                                                              \
    for (int index = 0; index < 15; ++index) a[index] = va_arg(rest, word);                             \
    va_end(rest);                                                                                       \
    __typeof__(name)* const real = runtime_of(CALLER)->functions[index_of_##name];                      \
    struct ledger_thread* const thread = enter_wait(activity_openmp, CALLER, FRAME);                    \
    real(first, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], \
         a[14]);                                                                                        \
    leave_wait(thread);                                                                                 \
  }

DOACROSS(GOMP_doacross_wait)
DOACROSS(GOMP_doacross_ull_wait)

EXPORTED void __kmpc_doacross_wait(word place, word thread_number, word indices) {
  __typeof__(__kmpc_doacross_wait)* const real = runtime_of(CALLER)->functions[index_of___kmpc_doacross_wait];
  struct ledger_thread* const thread = enter_wait(activity_openmp, CALLER, FRAME);
  real(place, thread_number, indices);
  leave_wait(thread);
}

/* Tasks run inside barriers. The runtime copies a task's data, so only its function can say that it has
   begun: each gets a thunk of its own. */
enum { thunk_count = 512 };
static body_function* task_bodies[thunk_count];

__attribute__((noinline)) static void run_task(unsigned thunk, void* data) {
  struct ledger_thread* const thread = self.thread;
  const uint32_t activity = thread ? thread->activity : activity_computing;
  const uint32_t wait = thread ? thread->wait : 0;
  if (wait == 0 || (activity != activity_openmp && activity != activity_idle))
    return task_bodies[thunk](data);
  const uintptr_t frame = self.frame;
  end_wait(thread);
  ++self.team_depth;
  task_bodies[thunk](data);
  --self.team_depth;
  if (!self.thread) return;
  begin_wait(thread, at_offset(wait), frame);
  thread->activity = activity;
}

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) \
  EIGHT(X, n##6) EIGHT(X, n##7)
#define ALL_THUNKS(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04) \
  SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
#define DEFINE_THUNK(octal) static void thunk_##octal(void* data) { run_task(octal, data); }
#define NAME_THUNK(octal) thunk_##octal,
ALL_THUNKS(DEFINE_THUNK)
static body_function* const thunks[thunk_count] = {ALL_THUNKS(NAME_THUNK)};
/* clang-format on */

static body_function* thunk_for(const struct runtime* runtime, body_function* body) {
  if (!program || !is_followed(runtime)) return body;
  for (unsigned step = 0, first = (unsigned)mixed((uintptr_t)body); step < thunk_count; ++step) {
    const unsigned thunk = (first + step) % thunk_count;
    body_function* other = __atomic_load_n(&task_bodies[thunk], __ATOMIC_ACQUIRE);
    if (!other && __atomic_compare_exchange_n(&task_bodies[thunk], &other, body, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
      other = body;
    if (other == body) return thunks[thunk];
  }
  raise_flag(has_unseen_openmp);
  return body;
}

EXPORTED void GOMP_task(body_function* body, word a, word b, word c, word d, word e, word f, word g, word h,
                        word i) {
  const struct runtime* const runtime = runtime_of((uintptr_t)body);
  ((__typeof__(GOMP_task)*)runtime->functions[index_of_GOMP_task])(thunk_for(runtime, body), a, b, c, d, e, f,
                                                                   g, h, i);
}

/* It waits for its tasks, in a task group that it makes itself. */
#define TASK_LOOP(name)                                                                                     \
  EXPORTED void name(body_function* body, word a, word b, word c, word d, word e, word f, word g, word h,   \
                     word i, word j) {                                                                      \
    const struct runtime* const runtime = runtime_of((uintptr_t)body);                                      \
    struct ledger_thread* const thread =                                                                    \
        is_followed(runtime) ? enter_wait(activity_openmp, CALLER, FRAME) : NULL;                           \
    ((__typeof__(name)*)runtime->functions[index_of_##name])(thunk_for(runtime, body), a, b, c, d, e, f, g, \
                                                             h, i, j);                                      \
    leave_wait(thread);                                                                                     \
  }

TASK_LOOP(GOMP_taskloop)
TASK_LOOP(GOMP_taskloop_ull)
