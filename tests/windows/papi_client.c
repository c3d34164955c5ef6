/* Usage: papi_client [high-level | regions | long | show WORD... | exit | ExitProcess | killed | abort |
   crash | wait] Uses PAPI as a Windows program would, and prints what it sees as lines of a name and its
   values. From `exit` on, the word says how it ends while it is counting; `wait` waits for Ctrl-C. */
#include <countwise.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static void require(int result, const char* what) {
  if (result >= PAPI_OK) return;
  printf("%s: %s\n", what, PAPI_strerror(result));
  exit(EXIT_FAILURE);
}

static int new_set(void) {
  int set = PAPI_NULL;
  require(PAPI_create_eventset(&set), "PAPI_create_eventset");
  require(PAPI_assign_eventset_component(set, 0), "PAPI_assign_eventset_component");
  return set;
}

static int with_event(int set, const char* name) {
  require(PAPI_add_named_event(set, name), name);
  return set;
}

static void spin(long long microseconds) {
  for (const long long end = PAPI_get_real_usec() + microseconds + 1; PAPI_get_real_usec() < end;) continue;
}

static int allowed_cpus(void) {
  GROUP_AFFINITY affinity;
  GetThreadGroupAffinity(GetCurrentThread(), &affinity);
  return __builtin_popcountll(affinity.Mask);
}

static void describe_system(void) {
  const PAPI_hw_info_t* const hardware = PAPI_get_hardware_info();
  const PAPI_address_map_t* const program = &PAPI_get_executable_info()->address_info;
  const char* const here = (const char*)describe_system;
  PAPI_dmem_info_t memory;
  require(PAPI_get_dmem_info(&memory), "PAPI_get_dmem_info");
  printf("cpus %d %lu\n", hardware->totalcpus, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
  printf("model %#x\n", (unsigned)hardware->model);
  printf("program %s %d\n", program->name,
         here >= (char*)program->text_start && here < (char*)program->text_end);
  printf("libraries %d\n", PAPI_get_shared_lib_info()->count);
  printf("resident %lld\n", memory.resident);

  const long long real = PAPI_get_real_usec(), cycles = PAPI_get_real_cyc(), busy = PAPI_get_virt_usec();
  Sleep(50);
  printf("slept %lld %lld\n", PAPI_get_real_usec() - real, PAPI_get_real_cyc() - cycles);
  for (int tries = 0; tries < 1000 && PAPI_get_virt_usec() == busy; ++tries) spin(10000);
  printf("busy %lld\n", PAPI_get_virt_usec() - busy);
}

static void count_a_short_region(void) {
  const int set = with_event(with_event(new_set(), "PAPI_TOT_INS"), "cpu_cycles");
  with_event(with_event(set, "l1d_cache_refill"), "countwise:::PAPI_TOT_INS:status");
  long long counts[4], later[4];
  const int before = allowed_cpus();
  const long long start = PAPI_get_real_usec();
  require(PAPI_start(set), "PAPI_start");
  const int during = allowed_cpus();
  spin(500);
  require(PAPI_read(set, counts), "PAPI_read");
  const long long longest = PAPI_get_real_usec() - start;
  spin(500);
  require(PAPI_stop(set, later), "PAPI_stop");
  printf("short %lld %lld %lld %lld\n", counts[0], counts[1], counts[2], counts[3]);
  printf("longest %lld\nlater %lld\n", longest, later[0] - counts[0]);
  printf("binding %d %d\n", during, allowed_cpus() - before);
}

static void rotate(void) {
  static const char* const names[] = {"r1", "r2", "r3", "r4", "r5", "r14", "r16", "r17"};
  enum { EVENTS = sizeof names / sizeof *names };
  long long counts[EVENTS];
  const int set = new_set();
  require(PAPI_multiplex_init(), "PAPI_multiplex_init");
  require(PAPI_set_multiplex(set), "PAPI_set_multiplex");
  for (int event = 0; event < EVENTS; ++event) with_event(set, names[event]);
  require(PAPI_start(set), "PAPI_start");
  Sleep(400);
  require(PAPI_stop(set, counts), "PAPI_stop");
  printf("rotated %.3f\n", (double)counts[EVENTS - 1] / (double)counts[0]);
}

static void ignore_overflow(int set, void* address, long long which, void* context) {
  (void)set, (void)address, (void)which, (void)context;
}

static void try_the_impossible(void) {
  const int set = with_event(new_set(), "PAPI_TOT_CYC");
  PAPI_option_t inherit = {.inherit = {set, PAPI_INHERIT_ALL}};
  printf("overflow %s\n", PAPI_strerror(PAPI_overflow(set, PAPI_TOT_CYC, 1000000, 0, ignore_overflow)));
  printf("inherit %s\n", PAPI_strerror(PAPI_set_opt(PAPI_INHERIT, &inherit)));
  printf("attach %s\n", PAPI_strerror(PAPI_attach(set, GetCurrentProcessId())));
  printf("software %s\n", PAPI_strerror(PAPI_add_named_event(set, "task-clock")));
}

static unsigned long thread_id(void) {
  return GetCurrentThreadId();
}

static DWORD WINAPI count_on_a_thread(void* count) {
  const int set = with_event(new_set(), "PAPI_TOT_INS");
  require(PAPI_start(set), "PAPI_start");
  spin(500);
  require(PAPI_stop(set, count), "PAPI_stop");
  return (DWORD)PAPI_unregister_thread();
}

/* The second runs within the first one's run, if there is a core for it. */
static void count_two_threads(void) {
  const int overlaps = allowed_cpus() > 1;
  long long counts[2] = {0};
  require(PAPI_thread_init(thread_id), "PAPI_thread_init");
  HANDLE const thread = CreateThread(NULL, 0, count_on_a_thread, &counts[1], CREATE_SUSPENDED, NULL);
  const int set = with_event(new_set(), "PAPI_TOT_INS");
  require(PAPI_start(set), "PAPI_start");
  spin(500);
  if (!overlaps) require(PAPI_stop(set, counts), "PAPI_stop");
  ResumeThread(thread);
  WaitForSingleObject(thread, INFINITE);
  if (overlaps) require(PAPI_stop(set, counts), "PAPI_stop");
  printf("threads %lld %lld\n", counts[0], counts[1]);
}

static void show(void) {
  DWORD_PTR process = 0, system = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
  printf("affinity %d\n", __builtin_popcountll(process));
  for (int index = 2; index < __argc; ++index) printf("<%s>", __argv[index]);
  printf("\n");
  Sleep(400);
}

/* For the way through wperf.exe. */
static void count_long_and_short(void) {
  const int set = with_event(with_event(new_set(), "PAPI_TOT_INS"), "countwise:::PAPI_TOT_INS:status");
  long long first[2], later[2];
  require(PAPI_start(set), "PAPI_start");
  Sleep(100);
  require(PAPI_read(set, first), "PAPI_read");
  Sleep(1900);
  require(PAPI_stop(set, later), "PAPI_stop");
  printf("short %lld %lld\nlong %lld %lld\n", first[0], first[1], later[0], later[1]);
}

static void end_while_counting(const char* how) {
  require(PAPI_start(with_event(new_set(), "PAPI_TOT_INS")), "PAPI_start");
  printf("counting\n");
  fflush(stdout);
  SetErrorMode(SEM_NOGPFAULTERRORBOX);
  if (strcmp(how, "ExitProcess") == 0) ExitProcess(0);
  if (strcmp(how, "killed") == 0) TerminateProcess(GetCurrentProcess(), 9);
  if (strcmp(how, "abort") == 0) abort();
  if (strcmp(how, "crash") == 0)
    RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, NULL);
  if (strcmp(how, "wait") == 0) Sleep(120000), puts("not interrupted");
}

int main(int argc, char** argv) {
  const char* const action = argc > 1 ? argv[1] : "";
  if (strcmp(action, "show") == 0) {
    show();
  } else if (strcmp(action, "regions") == 0) {
    require(countwise_region_begin("spin"), "countwise_region_begin");
    spin(500);
    require(countwise_region_end("spin"), "countwise_region_end");
  } else if (strcmp(action, "high-level") == 0) {
    require(PAPI_hl_region_begin("spin"), "PAPI_hl_region_begin");
    spin(500);
    require(PAPI_hl_region_end("spin"), "PAPI_hl_region_end");
  } else {
    require(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
    if (*action != '\0') {
      strcmp(action, "long") == 0 ? count_long_and_short() : end_while_counting(action);
      return EXIT_SUCCESS;
    }
    describe_system();
    count_a_short_region();
    rotate();
    try_the_impossible();
    count_two_threads();
    PAPI_shutdown();
  }
  return EXIT_SUCCESS;
}
