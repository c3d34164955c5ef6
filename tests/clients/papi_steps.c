/* Takes PAPI through the steps in its arguments, so that a test script can try any sequence.
   A step that fails prints "STEP failed CODE". One that reads prints its name and the values, as in "stop 12
   34". A name that begins with "watch" and a digit stands for a breakpoint on one of this program's
   variables. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <linux/perf_event.h>
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known_loop.h"

enum { SETS = 4, MAX_VALUES = 400, MAX_STOLEN = 64, WATCHED = 10 };

static int sets[SETS];
static int* set = sets;
static long long values[MAX_VALUES];
static long long sums[MAX_VALUES];
static volatile long watched[WATCHED];
static int stolen[MAX_STOLEN];
static int stolen_count;
static pid_t worker;

static long number(const char* text) {
  return strtol(text, NULL, 0);
}

static int initialise(void) {
  const int version = PAPI_library_init(PAPI_VER_CURRENT);
  int result = version == PAPI_VER_CURRENT ? PAPI_multiplex_init() : version;
  for (int index = 0; index < SETS && result == PAPI_OK; ++index) {
    sets[index] = PAPI_NULL;
    result = PAPI_create_eventset(&sets[index]);
  }
  return result;
}

static const char* event_name(const char* typed) {
  static char name[PAPI_MAX_STR_LEN];
  if (strncmp(typed, "watch", 5) != 0) return typed;
  snprintf(name, sizeof name, "mem:%p:w", (void*)&watched[number(typed + 5) % WATCHED]);
  return name;
}

static int show(const char* step, int result, const long long* shown) {
  if (result != PAPI_OK) return result;
  printf("%s", step);
  for (int index = 0; index < PAPI_num_events(*set); ++index) printf(" %lld", shown[index]);
  printf("\n");
  return PAPI_OK;
}

/* As a watchdog or another profiler does: a pinned event on CPU 0. */
static int steal(const char* raw_code) {
  struct perf_event_attr attributes = {
      .size = sizeof attributes, .type = PERF_TYPE_RAW, .config = strtoull(raw_code, NULL, 16), .pinned = 1};
  const int descriptor = (int)syscall(SYS_perf_event_open, &attributes, -1, 0, -1, 0);
  if (descriptor < 0 || stolen_count == MAX_STOLEN) return PAPI_ESYS;
  stolen[stolen_count++] = descriptor;
  return PAPI_OK;
}

static int release(void) {
  while (stolen_count > 0) close(stolen[--stolen_count]);
  return PAPI_OK;
}

static int wait_for(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0 ? PAPI_OK : PAPI_ESYS;
}

/* A process that loops once it is continued. */
static int start_worker(long iterations) {
  worker = fork();
  if (worker == 0) {
    raise(SIGSTOP);
    known_loop(iterations);
    _exit(0);
  }
  return waitpid(worker, NULL, WUNTRACED) == worker ? PAPI_OK : PAPI_ESYS;
}

static void* loop_in_thread(void* iterations) {
  known_loop(*(long*)iterations);
  return NULL;
}

static int run_thread(long iterations) {
  pthread_t thread;
  return pthread_create(&thread, NULL, loop_in_thread, &iterations) || pthread_join(thread, NULL) ? PAPI_ESYS
                                                                                                  : PAPI_OK;
}

static int set_option(int code, long value) {
  PAPI_option_t option;
  memset(&option, 0, sizeof option);
  if (code == PAPI_DOMAIN) option.domain = (PAPI_domain_option_t){0, *set, (int)value};
  if (code == PAPI_GRANUL) option.granularity = (PAPI_granularity_option_t){0, *set, (int)value};
  if (code == PAPI_INHERIT) option.inherit = (PAPI_inherit_option_t){*set, (int)value};
  if (code == PAPI_CPU_ATTACH) option.cpu = (PAPI_cpu_option_t){*set, (unsigned)value};
  return PAPI_set_opt(code, &option);
}

static int count_descriptors(void) {
  int count = 0;
  for (int descriptor = 0; descriptor < 1024; ++descriptor) {
    char path[64];
    char target[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "perf_event") != NULL) ++count;
  }
  printf("descriptors %d\n", count);
  return PAPI_OK;
}

/* As perf stat -a does: cycles on CPU 0, not pinned. "release" ends it. */
static int monitor(long events) {
  struct perf_event_attr cycles = {.size = sizeof cycles, .config = PERF_COUNT_HW_CPU_CYCLES};
  while (events-- > 0 && stolen_count < MAX_STOLEN) {
    stolen[stolen_count] = (int)syscall(SYS_perf_event_open, &cycles, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
    if (stolen[stolen_count++] < 0) return PAPI_ESYS;
  }
  return PAPI_OK;
}

/* Prints the per cent of a loop for which another tool's event of this thread gets a counter. */
static int count_outside(const char* raw_code) {
  struct perf_event_attr attributes = {
      .size = sizeof attributes,
      .type = PERF_TYPE_RAW,
      .config = strtoull(raw_code, NULL, 16),
      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
  const int descriptor = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
  long long reply[3];
  known_loop(1000000);
  if (read(descriptor, reply, sizeof reply) != sizeof reply) return PAPI_ESYS;
  printf("outside %lld\n", 100 * reply[2] / reply[1]);
  return close(descriptor);
}

/* As a profiler does at each region's end. A region has 200,000 instructions. */
static int add_up_regions(long regions, int by_accum) {
  int result = PAPI_OK;
  while (regions-- > 0 && result == PAPI_OK) {
    known_loop(100000);
    result = by_accum ? PAPI_accum(*set, sums) : PAPI_read(*set, values);
    if (by_accum) continue;
    if (result == PAPI_OK) result = PAPI_reset(*set);
    for (int index = 0; index < PAPI_num_events(*set); ++index) sums[index] += values[index];
  }
  return show("sums", result, sums);
}

static pthread_barrier_t pool_gate;

static void* work_in_pool(void* iterations) {
  pthread_barrier_wait(&pool_gate);
  known_loop((long)iterations);
  pthread_barrier_wait(&pool_gate);
  pause();
  return NULL;
}

/* A thread that loops once it is told to, and then stays. */
static int start_pool(long iterations) {
  pthread_t thread;
  pthread_barrier_init(&pool_gate, NULL, 2);
  return pthread_create(&thread, NULL, work_in_pool, (void*)iterations) ? PAPI_ESYS : PAPI_OK;
}

static int run_pool(void) {
  for (int gate = 0; gate < 2; ++gate) pthread_barrier_wait(&pool_gate);
  return PAPI_OK;
}

/* Prints the ticks of PAPI's cycle timer as a percentage of what the clock rate makes them. */
static int time_in_cycles(long iterations) {
  const long long microseconds = PAPI_get_real_usec(), cycles = PAPI_get_real_cyc();
  known_loop(iterations);
  printf("real-cycles %lld\n", 100 * (PAPI_get_real_cyc() - cycles) / (PAPI_get_real_usec() - microseconds) /
                                   PAPI_get_hardware_info()->cpu_max_mhz);
  return PAPI_OK;
}

static int show_flops_rate(void) {
  float real_time = 0, cpu_time = 0, rate = 0;
  const int result = PAPI_flops_rate(PAPI_FP_OPS, &real_time, &cpu_time, values, &rate);
  printf("flops %lld %g\n", values[0], rate);
  return result;
}

static int show_information(const char* name) {
  int code = 0;
  PAPI_event_info_t info;
  int result = PAPI_event_name_to_code(name, &code);
  if (result == PAPI_OK) result = PAPI_get_event_info(code, &info);
  if (result != PAPI_OK) return result;
  printf("info %u %s%s%s", info.count, info.derived, *info.postfix ? " " : "", info.postfix);
  for (unsigned index = 0; index < info.count; ++index) printf(" %s", info.name[index]);
  printf("\n");
  return PAPI_OK;
}

static int work(const char* step, long amount) {
  if (strcmp(step, "loop") == 0) {
    known_loop(amount);
  } else if (strcmp(step, "sleeps") == 0) {
    while (amount-- > 0) usleep(2000);
  } else if (strcmp(step, "calls") == 0) {
    while (amount-- > 0) syscall(SYS_getppid);
  } else if (strcmp(step, "writes") == 0) { /* the nth variable n + 1 times each round */
    while (amount-- > 0) {
      for (int index = 0; index < WATCHED; ++index) {
        for (int write = 0; write <= index; ++write) watched[index] = write;
      }
    }
  } else {
    return PAPI_ENOIMPL;
  }
  return PAPI_OK;
}

static int take_step(const char* step, const char* argument) {
#define STEP(name, action) \
  if (strcmp(step, name) == 0) return action
  STEP("add", PAPI_add_named_event(*set, event_name(argument)));
  STEP("remove", PAPI_remove_named_event(*set, event_name(argument)));
  STEP("start", PAPI_start(*set));
  STEP("read", show(step, PAPI_read(*set, values), values));
  STEP("stop", show(step, PAPI_stop(*set, values), values));
  STEP("accum", show(step, PAPI_accum(*set, sums), sums));
  STEP("reset", PAPI_reset(*set));
  STEP("cleanup", PAPI_cleanup_eventset(*set));
  STEP("destroy", PAPI_destroy_eventset(set));
  STEP("assign", PAPI_assign_eventset_component(*set, 0));
  STEP("multiplex", PAPI_set_multiplex(*set));
  STEP("domain", set_option(PAPI_DOMAIN, number(argument)));
  STEP("system-wide", set_option(PAPI_GRANUL, PAPI_GRN_SYS));
  STEP("inherit", set_option(PAPI_INHERIT, PAPI_INHERIT_ALL));
  STEP("cpu", set_option(PAPI_CPU_ATTACH, number(argument)));
  STEP("attach", PAPI_attach(*set, *argument ? number(argument) : worker));
  STEP("detach", PAPI_detach(*set));
  STEP("use", (set = &sets[number(argument) % SETS], PAPI_OK));
  STEP("shutdown", (PAPI_shutdown(), PAPI_OK));
  STEP("init", initialise());
  STEP("steal", steal(argument));
  STEP("release", release());
  STEP("worker", start_worker(number(argument)));
  STEP("finish-worker", (kill(worker, SIGCONT), wait_for(worker)));
  STEP("thread", run_thread(number(argument)));
  STEP("descriptors", count_descriptors());
  STEP("binding", system("grep Cpus_allowed_list /proc/self/status"));
  STEP("say", (puts(argument), PAPI_OK));
  STEP("by-name", PAPI_assign_eventset_component(*set, PAPI_get_component_index(argument)));
  STEP("default-domain", PAPI_set_domain(*argument ? (int)number(argument) : PAPI_DOM_ALL));
  STEP("slice", set_option(PAPI_DEF_MPX_NS, 0));
  STEP("get-cpu", PAPI_get_opt(PAPI_CPU_ATTACH, &(PAPI_option_t){.cpu.eventset = *set}));
  STEP("monitor", monitor(number(argument)));
  STEP("outside", count_outside(argument));
  STEP("sum-by-reset", add_up_regions(number(argument), 0));
  STEP("sum-by-accum", add_up_regions(number(argument), 1));
  STEP("pool", start_pool(number(argument)));
  STEP("run-pool", run_pool());
  STEP("switch-off", prctl(PR_TASK_PERF_EVENTS_DISABLE));
  STEP("switch-on", prctl(PR_TASK_PERF_EVENTS_ENABLE));
  STEP("real-cycles", time_in_cycles(number(argument)));
  STEP("flops", show_flops_rate());
  STEP("info", show_information(argument));
  STEP("holder", fork() == 0 ? (sleep(2), _exit(0), 0) : PAPI_OK); /* keeps the descriptors open */
#undef STEP
  return work(step, number(argument));
}

/* Steps between "fork" and "exit" are the child's, and the parent waits for it. "exec" starts afresh with the
   steps that follow. */
int main(int argc, char** argv) {
  static char buffer[1 << 16];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer); /* so that printing adds little to the counts */
  if (initialise() != PAPI_OK) return EXIT_FAILURE;
  for (int index = 1; index < argc; ++index) {
    char* argument = argv[index];
    const char* const step = strsep(&argument, "=");
    int result = PAPI_OK;
    if (strcmp(step, "exit") == 0) break;
    if (strcmp(step, "exec") == 0) {
      fflush(stdout);
      result = execv("/proc/self/exe", argv + index);
    } else if (strcmp(step, "fork") == 0) {
      fflush(stdout);
      const pid_t child = fork();
      if (child == 0) continue;
      result = wait_for(child);
      while (index < argc && strcmp(argv[index], "exit") != 0) ++index;
    } else {
      result = take_step(step, argument == NULL ? "" : argument);
    }
    if (result != PAPI_OK) printf("%s failed %d\n", step, result);
  }
  return EXIT_SUCCESS;
}
