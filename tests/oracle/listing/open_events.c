/* Stands in front of the C library's syscall(), to see what each component asks the kernel to count. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "listing.h"

enum { REMEMBERED = 256, MAX_OPEN = 64, HIGHEST_DESCRIPTOR = 512, DESCRIPTION_SIZE = 96 };

/* The latest events. By their ids, since a descriptor may be moved. */
static struct {
  unsigned long long id;
  char description[DESCRIPTION_SIZE];
} events[REMEMBERED];
static unsigned opened_count;
static bool mocks_hardware;

void mock_hardware_events(void) {
  mocks_hardware = true;
}

static bool is_hardware(unsigned type) {
  return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT;
}

long syscall(long number, ...) {
  static long (*real_syscall)(long, ...);
  if (real_syscall == NULL) real_syscall = dlsym(RTLD_NEXT, "syscall");
  long arguments[6];
  va_list list;
  va_start(list, number);
  for (int i = 0; i < 6; ++i) arguments[i] = va_arg(list, long);
  va_end(list);
  if (number != SYS_perf_event_open) {
    return real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                        arguments[5]);
  }

  const struct perf_event_attr* original = (const struct perf_event_attr*)arguments[0];
  const size_t size = original->size == 0 ? PERF_ATTR_SIZE_VER0 : original->size;
  struct perf_event_attr asked = {0};
  memcpy(&asked, original, size < sizeof asked ? size : sizeof asked);
  struct perf_event_attr opened = asked;
  opened.size = sizeof opened;
  if (mocks_hardware && is_hardware(asked.type)) {
    opened.type = PERF_TYPE_SOFTWARE;
    opened.config = PERF_COUNT_SW_TASK_CLOCK;
    opened.config1 = opened.config2 = opened.precise_ip = opened.exclusive = 0;
  }
  const long descriptor =
      real_syscall(number, &opened, arguments[1], arguments[2], arguments[3], arguments[4]);
  if (descriptor >= 0) {
    const unsigned slot = opened_count++ % REMEMBERED;
    ioctl((int)descriptor, PERF_EVENT_IOC_ID, &events[slot].id);
    snprintf(events[slot].description, DESCRIPTION_SIZE, "%u/%#llx/%#llx/%s%s%s", asked.type,
             (unsigned long long)asked.config, (unsigned long long)asked.config1,
             asked.exclude_user ? "" : "u", asked.exclude_kernel ? "" : "k", asked.precise_ip ? "p" : "");
  }
  return descriptor;
}

static int compare_text(const void* first, const void* second) {
  return strcmp(first, second);
}

void print_open_events(void) {
  char open[MAX_OPEN][DESCRIPTION_SIZE];
  int count = 0;
  for (int descriptor = 0; descriptor < HIGHEST_DESCRIPTOR && count < MAX_OPEN; ++descriptor) {
    unsigned long long id = 0;
    if (ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0) continue;
    for (int slot = 0; slot < REMEMBERED; ++slot) {
      if (events[slot].id == id) memcpy(open[count++], events[slot].description, DESCRIPTION_SIZE);
    }
  }
  qsort(open, count, DESCRIPTION_SIZE, compare_text);
  for (int i = 0; i < count; ++i) printf("%s%s", i > 0 ? " " : "", open[i]);
}
