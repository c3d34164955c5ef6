/* What each set should have counted, from the work that a program did. It follows one trace, because a call
 * may succeed with one component and fail with the other. */
#ifndef ORACLE_KNOWN_WORK_H
#define ORACLE_KNOWN_WORK_H

#include "trace.h"

typedef struct {
  double least, most;
} Range;

typedef struct {
  /* What certainly happened. */
  double instructions, pages, sleeps;
  /* The most that can have happened, PAPI's own work included. */
  double nanoseconds, page_faults, switches;
  /* The part of those nanoseconds that certainly went to the kernel. */
  double kernel_nanoseconds;
  /* Its work is counted, and perhaps not sampled. */
  bool may_be_unsampled;
} Tally;

typedef enum { NO, PERHAPS, CERTAINLY } Certainty;

typedef struct {
  Actor owner;
  /* Whose work it counts, unless it counts the whole CPU. */
  Actor target;
  /* The other threads that it counts. */
  Certainty heirs[ACTORS];
  bool assigned, running, multiplexed, inherits, attached, whole_cpu, on_one_cpu, was_profiled;
  /* Whether its owner's last set is another. If so, stock opens it again at a start, for the thread that
   * starts it. */
  Certainty reopens_at_start;
  /* Then it may have moved to this thread. */
  bool may_have_moved_to[ACTORS];
  int domain;
  /* A bit for each. Linux cannot change an event that has heirs, so a new domain may wait for the next add.
   */
  unsigned earlier_domains;
  int event_count;
  int events[MAX_VALUES];
  /* The profile's if there is one, since it then takes the event's interrupts. Otherwise the overflow's. */
  int thresholds[MAX_VALUES];
  int overflow_thresholds[MAX_VALUES], profile_thresholds[MAX_VALUES];
  bool overflows_by_timer;
  Tally since_opening, since_reset;
  double nanoseconds_since_add;
  /* What the bystander's read can have seen. */
  Tally since_pause;
  /* Since the start. Its certain work is only that which had to overflow. */
  Tally sampled;
  /* In this run, an overflow's handler never ran or never returned. The event's next overflow may wait for
   * it. */
  bool abandoned_an_overflow;
  /* Since the reset, a sampled event may have stood still: that is how Linux limits the signals that wait. */
  bool held_up_overflows;
  /* It has been reset or stopped before. */
  bool had_an_interval;
  /* The events have changed since the stop, so PAPI's copy of the last values means nothing. */
  bool stale;
  /* What has happened to it, for the differences that depend on that. */
  bool was_started_for_a_worker, had_removal, had_late_option, had_heir_end, stopped_by_child,
      shared_the_counters, refused_an_add_while_sampled, refused_a_target, lost_its_counters,
      worked_beside_another, ran_in_others_steps;
} SetState;

typedef struct {
  const Machine* machine;
  int monitor_events;
  int default_domain, all_domains;
  bool default_whole_cpu, was_shut_down, had_rate_call, mixed_timer_and_profile;
  int later_inits; /* PAPI_library_init after a shutdown, or inside a rate call. */
  bool has_short_signal_queue, may_lack_descriptors;
  SetState sets[MAX_SETS];
  /* From the last step, and from each actor's last step. */
  long long time;
  Actor actor;
  long page_faults[ACTORS], switches[ACTORS];
} Ledger;

Ledger open_ledger(const Program* program, const Machine* machine, bool privileged, int monitor_events);

/* What a step should give. */
typedef struct {
  Range values[MAX_VALUES];
  bool rotates[MAX_VALUES];
  /* What an event that always had a counter would have counted at least. */
  double least_exact[MAX_VALUES];
  /* Some of the set's events have perhaps not had a turn on a counter yet. */
  bool may_lack_a_turn;
  /* Of a sum: how many of its parts can have ended before that turn. */
  int parts_before_a_turn;
  /* For how many rounds of turns the set has run. */
  double rounds;
  bool has_sampled_set, has_open_set;
  bool counters_are_busy; /* with another set */
  bool whole_cpu_by_default, was_shut_down, had_rate_call, mixed_timer_and_profile;
  int later_inits;
  Range interrupts;
  /* As it was when the step began. */
  SetState set;
} Expectation;

/* Enters the step in the ledger. */
void follow(Ledger* ledger, const Step* step, const Result* result, Expectation* expectation);

/* bounds.c: from a tally to the values. */
void expect_values(const Ledger* ledger, const SetState* set, const Tally* tally, Expectation* expectation);
int parts_before_a_turn(const Ledger* ledger, const SetState* set, const Step* sum);
Range expect_interrupts(const Ledger* ledger, const SetState* set, const Tally* sampled);
int hardware_events_in(const SetState* set);
bool has_threshold(const SetState* set);
bool samples_hardware(const SetState* set);

static inline bool counts_whole_cpu(const SetState* set) {
  return set->whole_cpu && !set->attached;
}
static inline bool within(Range range, double value) {
  return range.least <= value && value <= range.most;
}

#endif
