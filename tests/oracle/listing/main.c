/* Prints all that a component says of its events, so that two components can be compared. */
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "listing.h"

static const char usage[] =
    "Usage: event_listing names|describe [CPU COUNTERS]\n"
    "  names     the PMUs, then every preset, native event and unit mask that component 0 lists\n"
    "  describe  for each name on standard input, separated by tabs: the name, the code of adding and\n"
    "            starting it, what was opened, its formula, its symbol and its description\n"
    "  CPU       an x86 CPU to mock, such as GenuineIntel-6-8F-8, with COUNTERS general counters\n";

static void print_presets(void) {
  int code = PAPI_PRESET_MASK;
  do {
    PAPI_event_info_t info;
    if (PAPI_get_event_info(code, &info) == PAPI_OK && info.count > 0) puts(info.symbol);
  } while (PAPI_enum_event(&code, PAPI_PRESET_ENUM_CPU) == PAPI_OK);
}

static void print_natives(void) {
  int code = PAPI_NATIVE_MASK;
  for (int next = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, next, 0) == PAPI_OK; next = PAPI_ENUM_EVENTS) {
    PAPI_event_info_t info;
    if (PAPI_get_event_info(code, &info) == PAPI_OK) puts(info.symbol);
    for (int mask = code; PAPI_enum_cmp_event(&mask, PAPI_NTV_ENUM_UMASKS, 0) == PAPI_OK;) {
      if (PAPI_get_event_info(mask, &info) != PAPI_OK) continue;
      /* The modifiers, which are the same for every event, follow the unit masks. */
      if (strchr(info.symbol, '=') != NULL) break;
      puts(info.symbol);
    }
  }
}

static void print_names(void) {
  const PAPI_component_info_t* component = PAPI_get_component_info(0);
  printf("#");
  for (int i = 0; i < PAPI_PMU_MAX && component->pmu_names[i] != NULL; ++i)
    printf(" %s", component->pmu_names[i]);
  printf("\n");
  print_presets();
  print_natives();
}

static void print_on_one_line(const char* text) {
  for (; *text != '\0'; ++text) putchar(*text == '\n' || *text == '\t' ? ' ' : *text);
}

static void describe(const char* name) {
  int set = PAPI_NULL, code = 0;
  PAPI_event_info_t info = {0};
  int status = PAPI_event_name_to_code(name, &code);
  if (status == PAPI_OK) status = PAPI_get_event_info(code, &info);
  if (status == PAPI_OK) status = PAPI_create_eventset(&set);
  if (status == PAPI_OK) status = PAPI_add_event(set, code);
  if (status == PAPI_OK) status = PAPI_start(set);
  printf("%s\t%d\t", name, status);
  if (status == PAPI_OK) print_open_events();
  printf("\t%s %s", info.derived, info.postfix);
  for (unsigned i = 0; i < info.count; ++i) printf(" %s", info.name[i]);
  printf("\t%s\t", info.symbol);
  print_on_one_line(info.long_descr);
  printf("\n");
  PAPI_stop(set, NULL);
  PAPI_cleanup_eventset(set);
  PAPI_destroy_eventset(&set);
}

int main(int argc, char** argv) {
  const bool lists = argc > 1 && strcmp(argv[1], "names") == 0;
  const bool describes = argc > 1 && strcmp(argv[1], "describe") == 0;
  const bool mocks = argc == 4 && mock_cpuid(argv[2], strtoul(argv[3], NULL, 10));
  if ((!lists && !describes) || (argc != 2 && !mocks)) {
    fputs(usage, stderr);
    return 2;
  }
  if (mocks) mock_hardware_events();
  if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_get_component_info(0)->disabled) {
    fprintf(stderr, "Component 0 is disabled: %s\n", PAPI_get_component_info(0)->disabled_reason);
    return 1;
  }
  if (lists) print_names();
  char name[PAPI_HUGE_STR_LEN];
  while (describes && fgets(name, sizeof name, stdin) != NULL) {
    name[strcspn(name, "\n")] = '\0';
    if (name[0] != '#') describe(name);
  }
  return 0;
}
