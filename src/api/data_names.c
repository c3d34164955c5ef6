#include "api/countwise.h"

#ifdef _WIN32
void countwise_name_data(const void* start, size_t bytes, const char* name) {
  (void)start;
  (void)bytes;
  (void)name;
}
#else
/* Only libcountwise-data.so defines it. */
extern void countwise_data_named(const void* start, size_t bytes, const char* name) __attribute__((weak));

void countwise_name_data(const void* start, size_t bytes, const char* name) {
  if (countwise_data_named != NULL) countwise_data_named(start, bytes, name);
}
#endif
