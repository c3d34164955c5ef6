/* Usage: unload LIBRARY
   A thread loads libpapi or libcountwise, counts, unloads it and ends, twice over. */
#include <countwise.h>
#include <dlfcn.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>

#define FIND(function) ((__typeof__(function)*)dlsym(library, #function))

static int counts_through_papi(void* library) {
  int set = PAPI_NULL;
  long long nanoseconds = 0;
  FIND(PAPI_library_init)(PAPI_VER_CURRENT);
  FIND(PAPI_create_eventset)(&set);
  FIND(PAPI_add_named_event)(set, "countwise:::task-clock");
  FIND(PAPI_start)(set);
  FIND(PAPI_stop)(set, &nanoseconds);
  FIND(PAPI_shutdown)();
  return nanoseconds > 0;
}

static void* load_and_count(void* path) {
  void* const library = dlopen(path, RTLD_NOW);
  if (library == NULL) exit(EXIT_FAILURE);
  const int has_counted = FIND(PAPI_start) != NULL ? counts_through_papi(library)
                                                   : FIND(countwise_region_begin)("work") == 0 &&
                                                         FIND(countwise_region_end)("work") == 0;
  if (!has_counted || dlclose(library) != 0) exit(EXIT_FAILURE);
  return NULL;
}

int main(int argc, char** argv) {
  for (int round = 0; round < 2; ++round) {
    pthread_t thread;
    if (argc != 2 || pthread_create(&thread, NULL, load_and_count, argv[1]) != 0) return EXIT_FAILURE;
    pthread_join(thread, NULL);
  }
  return EXIT_SUCCESS;
}
