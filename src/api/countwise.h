/* countwise's own functions, for programs that want more than PAPI's interface gives. */
#ifndef COUNTWISE_H
#define COUNTWISE_H

#include <stddef.h>

#ifdef _WIN32
#define COUNTWISE_API
#else
#define COUNTWISE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The values of the event NAME:status. */
enum { COUNTWISE_EXACT = 0, COUNTWISE_ESTIMATED = 1, COUNTWISE_SUSPECT = 2, COUNTWISE_NOT_MEASURED = 3 };

/* Such as "0.1.0". */
COUNTWISE_API const char* countwise_version(void);

/* Why the calling thread's last failed call failed, and the remedy; "" if none has. That includes the PAPI
   calls that reach countwise, such as an add that returns PAPI_ECNFLCT. Valid until the next failure. */
COUNTWISE_API const char* countwise_last_error(void);

/* Regions. COUNTWISE_EVENTS and COUNTWISE_METRICS say what to count, and the results go to COUNTWISE_OUTPUT
   at exit. Any thread may call these, and each has its own counts. They return 0, or else -1 and set
   countwise_last_error(). Regions may nest and overlap. Spaces around a name are ignored. */
COUNTWISE_API int countwise_region_begin(const char* region);
COUNTWISE_API int countwise_region_end(const char* region);

typedef struct countwise_reading {
  double value;    /* NaN if it was not measured */
  double coverage; /* the share of the region that it was counted for, 0 to 1 */
  long long
      count;  /* the value as an integer, with every digit of an exact count; -1 if it was not measured */
  int status; /* COUNTWISE_EXACT and so on */
} countwise_reading;

/* One event or metric, over the calling thread's calls of the region so far. */
COUNTWISE_API int countwise_region_read(const char* region, const char* name, countwise_reading* reading);

/* Writes the results so far, for a program that may not reach exit(). Counting goes on. */
COUNTWISE_API int countwise_regions_write(void);

/* Turns regions on or off in every thread, and returns whether they were on. While they are off, a begin does
   nothing. COUNTWISE_REGIONS=0 starts the program so. */
COUNTWISE_API int countwise_regions_enable(int on);

/* Makes a block from a pool an object of its own for `countwise record --data`. The name is copied, and lasts
   until those bytes are named again or the pool is freed; a null or empty one ends it. In any other run this
   does nothing. */
COUNTWISE_API void countwise_name_data(const void* start, size_t bytes, const char* name);

#ifdef __cplusplus
}

/* A region that lasts to the end of a C++ scope. The name must last as long. */
class countwise_scope {
 public:
  explicit countwise_scope(const char* region) : region_(region) { countwise_region_begin(region); }
  countwise_scope(const countwise_scope&) = delete;
  countwise_scope& operator=(const countwise_scope&) = delete;
  ~countwise_scope() { countwise_region_end(region_); }

 private:
  const char* region_;
};
#endif

/* With COUNTWISE_DISABLE defined these compile to nothing, and the program needs no library. */
#ifdef COUNTWISE_DISABLE
#define COUNTWISE_BEGIN(region) ((void)0)
#define COUNTWISE_END(region) ((void)0)
#define COUNTWISE_SCOPE(region) ((void)0)
#define COUNTWISE_NAME_DATA(start, bytes, name) ((void)0)
#else
#define COUNTWISE_NAME_DATA(start, bytes, name) countwise_name_data(start, bytes, name)
#define COUNTWISE_BEGIN(region) ((void)countwise_region_begin(region))
#define COUNTWISE_END(region) ((void)countwise_region_end(region))
#define COUNTWISE_JOINED_(prefix, line) prefix##line
#define COUNTWISE_SCOPE_NAME_(line) COUNTWISE_JOINED_(countwise_scope_, line)
#define COUNTWISE_SCOPE(region) const countwise_scope COUNTWISE_SCOPE_NAME_(__LINE__)(region)
#endif

#endif
