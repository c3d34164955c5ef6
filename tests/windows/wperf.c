/* A double of wperf.exe, over the driver's double: `test --json`, `cpuinfo`, and `stat` until Ctrl-C.
   WPERF_DOUBLE_FAULT may be `hang`, `shape` (of its JSON), `quiet` (about counting) or `lean`
   (only the fields that Arm's own tool reads). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "double_link.h"

enum { START, STOP, RESET, HW_CFG, ASSIGN = 6, READ, ACQUIRE = 16, RELEASE };

static HANDLE driver;
static uint8_t reply[40960];
static volatile int is_interrupted;

static int has_fault(const char* name) {
  const char* const fault = getenv("WPERF_DOUBLE_FAULT");
  return fault != NULL && strcmp(fault, name) == 0;
}

static BOOL ask(int function, void* input, DWORD bytes) {
  return DeviceIoControl(driver, 0x9C44E400U + 4 * function, input, bytes, reply, sizeof reply, &bytes, NULL);
}

static int leave(const char* complaint) {
  uint32_t verb = 2;
  ask(RELEASE, &verb, sizeof verb);
  if (complaint != NULL) fprintf(stderr, "%s\n", complaint);
  return complaint != NULL;
}

static unsigned long long number_at(size_t offset) {
  unsigned long long number = 0;
  memcpy(&number, reply + offset, sizeof number);
  return number;
}

static BOOL control(int function, int core) {
  uint8_t request[152] = {1, [8] = (uint8_t)core, [136] = 10, [144] = 1};
  return ask(function, request, sizeof request);
}

/* Up to the end of `list`, or its next slash. Groups are whole turns here, so the braces make no difference.
 */
static int assign(int core, const char* list, int counts_kernel) {
  struct {
    uint32_t core, channel;
    uint64_t filter;
    uint32_t kind, count;
    uint16_t events[DOUBLE_MAX_EVENTS];
  } request = {(uint32_t)core, 0xff, counts_kernel ? 0 : 0x80000000U, 0, 0, {0}};
  for (char* end = NULL; *list != '\0' && *list != '/'; list = end + strspn(end, "},")) {
    list += *list == '{';
    if (*list != 'r' || request.count == DOUBLE_MAX_EVENTS) return 0;
    request.events[request.count++] = (uint16_t)strtoul(list + 1, &end, 16);
  }
  return control(RESET, core) && ask(ASSIGN, &request, 24 + 2 * request.count);
}

static int print_core(FILE* file, int core, unsigned free_counters) {
  control(READ, core);
  const size_t records = number_at(0) & 0xffff;
  const int rotates = records - 1 > free_counters;
  fprintf(file, "{\"core_number\": %d, \"Performance_counter\": [", core);
  for (size_t index = 0; index < records; ++index) {
    const unsigned long long count = number_at(32 + 32 * index), turns = number_at(40 + 32 * index);
    char event[16] = "fixed";
    if (index > 0) snprintf(event, sizeof event, "0x%02llx", number_at(16 + 32 * index) & 0xffff);
    fprintf(file, "%s{\"%s\": %llu, \"event_idx\": \"%s\", \"event_name\": \"\", \"event_note\": \"e\"",
            index > 0 ? ",\n" : "", has_fault("shape") ? "value" : "counter_value", count, event);
    if (rotates && !has_fault("lean")) fprintf(file, ", \"multiplexed\": \"%llu/%llu\"", turns, number_at(8));
    if (rotates) fprintf(file, ", \"scaled_value\": %llu", turns == 0 ? 0 : count / turns * number_at(8));
    fprintf(file, "}");
  }
  fprintf(file, "]}");
  return rotates;
}

static BOOL WINAPI on_console_event(DWORD event) {
  is_interrupted = event == CTRL_C_EVENT;
  return event == CTRL_C_EVENT;
}

/* The word after `name`, or "" for the last. Null if it is absent. */
static const char* option(const char* name) {
  for (int index = 2; index < __argc; ++index) {
    if (strcmp(__argv[index], name) == 0) return index + 1 < __argc ? __argv[index + 1] : "";
  }
  return NULL;
}

static int count(unsigned free_counters) {
  int cores[DOUBLE_MAX_CORES], core_count = 0, rotates = 0;
  char* rest = (char*)option("-c");
  const char* const events = option("-e");
  if (rest == NULL || events == NULL || option("-o") == NULL) return leave("the double needs -c, -e and -o");
  for (; *rest != '\0'; rest += *rest == ',') {
    const int core = cores[core_count++] = (int)strtol(rest, &rest, 10);
    char own[20];
    const int length = snprintf(own, sizeof own, "core_%d/", core);
    const char* const found = strstr(events, own);
    if (!assign(core, found != NULL ? found + length : events, option("-k") != NULL))
      return leave("unknown event name");
  }
  const ULONGLONG began = GetTickCount64();
  for (int index = 0; index < core_count; ++index) control(START, cores[index]);
  if (!has_fault("quiet")) printf("counting ... -");
  fflush(stdout);
  while (!is_interrupted) Sleep(100);
  for (int index = 0; index < core_count; ++index) {
    if (!control(STOP, cores[index]))
      return leave("warning: other WindowsPerf process hijacked the wperf-driver");
  }
  const double seconds = (double)(GetTickCount64() - began) / 1000;
  FILE* const file = fopen(option("-o"), "w");
  if (file == NULL) return leave("the file cannot be written");
  fprintf(file, "{\"core\": {\"cores\": [");
  for (int index = 0; index < core_count; ++index) {
    fputs(index > 0 ? ",\n" : "", file);
    rotates |= print_core(file, cores[index], free_counters);
  }
  fprintf(file,
          "], \"Multiplexing\": %s, \"Kernel_mode\": %s, \"overall\": {}},\n\"dsu\": {\"l3metric\": {}, "
          "\"overall\": {}},\n"
          "\"dmc\": {\"pmu\": {}, \"ddr\": {}}, \"Time_elapsed\": %.3f}\n",
          rotates ? "true" : "false", option("-k") != NULL ? "true" : "false", seconds);
  fclose(file);
  return leave(NULL);
}

static int list_cores(unsigned cores) {
  puts("core  vendor  product  variant  revision  MIDR_EL1");
  for (unsigned core = 0; core < cores; ++core) {
    char key[100];
    unsigned long long midr = 0;
    DWORD bytes = sizeof midr;
    snprintf(key, sizeof key, "HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\%u", core);
    RegGetValueA(HKEY_LOCAL_MACHINE, key, "CP 4000", RRF_RT_QWORD, NULL, &midr, &bytes);
    printf("%4u  Arm  core  0  0  0x%016llx\n", core, midr);
  }
  return leave(NULL);
}

int main(int argc, char** argv) {
  if (has_fault("hang")) Sleep(INFINITE);
  SetConsoleCtrlHandler(on_console_event, TRUE);
  driver = open_double();
  uint32_t verb = option("--force-lock") != NULL;
  if (argc < 2 || !ask(ACQUIRE, &verb, sizeof verb)) return leave("No active device interfaces found.");
  if (reply[0] == 1) return leave("warning: other WindowsPerf process acquired the wperf-driver.");
  if (reply[0] == 3) return leave("warning: not enough resources available to execute the request.");
  ask(HW_CFG, &verb, sizeof verb);
  if (strcmp(argv[1], "stat") == 0) return count(reply[2]);
  if (strcmp(argv[1], "cpuinfo") == 0) return list_cores(reply[10]);
  printf(
      "{\"Test_Results\": [{\"Result\": \"0x%04x\", \"Test_Name\": \"PMU_CTL_QUERY_HW_CFG [gpc_num]\"},\n"
      "{\"Result\": \"0x%04x\", \"Test_Name\": \"PMU_CTL_QUERY_HW_CFG [total_gpc_num]\"}]}\n",
      reply[2], reply[3]);
  return leave(NULL);
}
