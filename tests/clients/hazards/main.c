/* Usage: papi_hazards CASE [VARIANT]
   PAPI programs that use threads, signals, jumps, forks and short runs, each with a known result. */
#include "hazards.h"

#include <string.h>
#include <sys/mman.h>

const char* variant = "";

void require_between(long long value, long long least, long long most, const char* what, int line) {
  if (value >= least && value <= most) return;
  printf("line %d: %s is %lld, and not %lld to %lld\n", line, what, value, least, most);
  fflush(stdout);
  _exit(EXIT_FAILURE);
}

int make_set(const char* words) {
  char text[512];
  snprintf(text, sizeof text, "%s %s", words, variant);
  int set = PAPI_NULL;
  MUST(PAPI_create_eventset(&set));
  MUST(PAPI_assign_eventset_component(set, 0));
  if (strstr(text, "multiplex") != NULL) MUST(PAPI_set_multiplex(set));
  if (strstr(text, "inherit") != NULL)
    MUST(PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set, PAPI_INHERIT_ALL}}));
  char* rest = NULL;
  for (char* word = strtok_r(text, " ", &rest); word != NULL; word = strtok_r(NULL, " ", &rest)) {
    if (strcmp(word, "multiplex") != 0 && strcmp(word, "inherit") != 0) MUST(PAPI_add_named_event(set, word));
  }
  return set;
}

int code_of(const char* name) {
  int code = 0;
  MUST(PAPI_event_name_to_code(name, &code));
  return code;
}

void set_domain(int set, int domain) {
  MUST(PAPI_set_opt(PAPI_DOMAIN, &(PAPI_option_t){.domain = {.eventset = set, .domain = domain}}));
}

void touch_pages(long count) {
  const long size = getpagesize();
  char* const pages = mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(pages == MAP_FAILED);
  madvise(pages, count * size, MADV_NOHUGEPAGE);
  for (long page = 0; page < count; ++page) ((volatile char*)pages)[page * size] = 1;
  munmap(pages, count * size);
}

long long count_faults(int set, long count) {
  long long values[MAX_VALUES];
  MUST(PAPI_start(set));
  touch_pages(count);
  MUST(PAPI_stop(set, values));
  return values[0];
}

pthread_t start_thread(void* (*run)(void*), void* argument) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 19);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  pthread_t thread;
  MUST(pthread_create(&thread, &small, run, argument));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return thread;
}

void block_signal(int signal, int how) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(how, &one, NULL);
}

int main(int argc, char** argv) {
  BETWEEN(argc, 2, 3);
  if (argc == 3) variant = argv[2];
  EQUAL(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
  MUST(PAPI_thread_init(pthread_self));
  MUST(PAPI_multiplex_init());
  alarm(120); /* a hang is a failure */
  const Case* const lists[] = {thread_cases, signal_cases, sampling_cases, resource_cases,
                               multiplexing_cases};
  for (size_t list = 0; list < sizeof lists / sizeof(const Case*); ++list) {
    for (const Case* each = lists[list]; each->name != NULL; ++each) {
      if (strcmp(each->name, argv[1]) != 0) continue;
      each->run();
      return EXIT_SUCCESS;
    }
  }
  printf("There is no case %s.\n", argv[1]);
  return EXIT_FAILURE;
}
