/* What the oracle learns from the kernel, without PAPI. */
#ifndef ORACLE_MACHINE_H
#define ORACLE_MACHINE_H

#include <stdbool.h>

typedef struct {
  /* Under QEMU's -icount, where time is a count of instructions. Elsewhere only software events are used. */
  bool emulated;
  bool has_pmu;
  /* QEMU's Power10 counts the kernel and the program alike, whatever an event asks for. */
  bool filters_modes;
  /* Everything runs on this CPU. */
  int cpu;
  /* On a real machine, a time that no CPU beats. */
  double nanoseconds_per_instruction;
} Machine;

Machine probe_machine(bool emulated);

long long now_in_nanoseconds(void);

/* Ends the oracle if a call of its own has failed. */
void require(bool succeeded, const char* what);

/* Another tool, such as perf stat -a: events on the whole CPU that are not pinned. */
enum { MAX_MONITOR_EVENTS = 5 };
typedef struct {
  int count;
  int descriptors[MAX_MONITOR_EVENTS];
} Monitor;

Monitor start_monitor(const Machine* machine, int events);
void stop_monitor(Monitor* monitor);

/* Whether a group of the calling thread that needs most of the counters gets them. */
bool counters_are_free(bool pinned);

#endif
