#include "known_work.h"

#include <math.h>
#include <papi.h>
#include <string.h>

#include "events.h"

/* A set counts only the end of the call that starts it, and the beginning of the one that reads it. */
enum { INSTRUCTIONS_AT_AN_EDGE = 100000 };
/* What an actor does after its last step, unseen by getrusage. */
enum { PAGE_FAULTS_AT_A_HANDOVER = 6, PAGE_FAULTS_AT_BIRTH_OR_DEATH = 80 };

Ledger open_ledger(const Machine* machine, bool privileged, int monitor_events) {
  return (Ledger){.machine = machine,
                  .monitor_events = monitor_events,
                  .default_domain = PAPI_DOM_USER,
                  .all_domains = privileged ? PAPI_DOM_USER | PAPI_DOM_KERNEL : PAPI_DOM_USER};
}

static void add_to(Tally* sum, const Tally* part) {
  sum->instructions += part->instructions;
  sum->pages += part->pages;
  sum->sleeps += part->sleeps;
  sum->nanoseconds += part->nanoseconds;
  sum->page_faults += part->page_faults;
  sum->switches += part->switches;
  sum->kernel_nanoseconds += part->kernel_nanoseconds;
}

static void credit(SetState* set, const Tally* tally) {
  add_to(&set->since_start, tally);
  add_to(&set->since_reset, tally);
}

static Tally tally_of(const Ledger* ledger, const Step* step, const Result* result) {
  const Operation operation = step->operation;
  Tally tally = {.nanoseconds = (double)(result->ended - result->began),
                 .page_faults = (double)(result->page_faults - ledger->page_faults[step->actor]),
                 .switches = (double)(result->switches - ledger->switches[step->actor])};
  if (operation == LOOP || operation == TIMERS || operation == IPC_OF_LOOP) tally.instructions = step->number;
  if (is_sum(operation) && result->code == PAPI_OK) tally.instructions = step->number * REGION_INSTRUCTIONS;
  if (operation == TOUCH_PAGES) tally.pages = step->number;
  if (operation == SLEEP) tally.sleeps = step->number;
  if (operation <= SLEEP && ledger->machine->emulated) {
    const double in_program = (tally.instructions + 3000) * ledger->machine->nanoseconds_per_instruction;
    tally.kernel_nanoseconds = fmax(0, tally.nanoseconds - in_program);
  }
  return tally;
}

static Tally at_an_edge(const Ledger* ledger, Tally tally) {
  tally.instructions = 0;
  if (!ledger->machine->emulated) return tally;
  tally.nanoseconds =
      fmin(tally.nanoseconds, INSTRUCTIONS_AT_AN_EDGE * ledger->machine->nanoseconds_per_instruction);
  return tally;
}

static Counted counts(const SetState* set, Actor actor) {
  return counts_whole_cpu(set) || actor == set->target ? COUNTED : set->heirs[actor];
}

/* The time between two steps, or of a step in which two actors run, may be anybody's. */
static Tally anybodys_share(const Ledger* ledger, const Step* step, const Result* result) {
  Tally tally = {.nanoseconds = (double)(result->began - ledger->time), .switches = 2};
  if (step->operation == SPAWN || step->operation == JOIN) {
    tally.nanoseconds = (double)(result->ended - ledger->time);
    tally.page_faults = PAGE_FAULTS_AT_BIRTH_OR_DEATH;
  }
  return tally;
}

static Tally share_of(const SetState* set, const Step* step, Tally tally) {
  const Counted counted = counts(set, step->actor);
  if (counted == UNCOUNTED) return (Tally){0};
  if (counted == PERHAPS_COUNTED) tally.instructions = tally.pages = tally.sleeps = 0;
  return tally;
}

/* Stock PAPI opens a set's events again at many calls, and so loses the threads that had inherited them. */
static void reopen(SetState* set) {
  for (Actor actor = MAIN; actor < ACTORS; ++actor) {
    if (set->heirs[actor] == COUNTED) set->heirs[actor] = PERHAPS_COUNTED;
  }
}

static int position_of(const SetState* set, int event) {
  for (int i = 0; i < set->event_count; ++i) {
    if (set->events[i] == event) return i;
  }
  return -1;
}

static void remove_event(SetState* set, int event) {
  const int position = position_of(set, event);
  if (position < 0) return;
  const size_t later = (size_t)(--set->event_count - position) * sizeof(int);
  memmove(&set->events[position], &set->events[position + 1], later);
  memmove(&set->thresholds[position], &set->thresholds[position + 1], later);
  set->had_removal = true;
}

static int domain_meant(const Ledger* ledger, int domain) {
  return domain == PAPI_DOM_ALL ? ledger->all_domains : domain;
}

static void assign(const Ledger* ledger, SetState* set) {
  if (set->assigned) return;
  set->assigned = true;
  set->domain = ledger->default_domain;
  set->whole_cpu = ledger->default_whole_cpu;
}

/* A call on the set has succeeded. */
static void change_set(const Ledger* ledger, SetState* set, const Step* step) {
  const Operation operation = step->operation;
  if (sets_option(operation) && set->event_count > 0) set->had_late_option = true;
  if (operation < START) reopen(set);
  switch (operation) {
    case CREATE:
    case DESTROY:
      *set = (SetState){.owner = step->actor, .target = step->actor};
      break;
    case CLEANUP:
      *set = (SetState){.owner = set->owner, .target = set->owner};
      break;
    case ASSIGN:
      assign(ledger, set);
      break;
    case SET_DOMAIN:
      set->domain = domain_meant(ledger, step->number);
      break;
    case SET_GRANULARITY:
      set->whole_cpu = step->number == PAPI_GRN_SYS;
      break;
    case SET_CPU:
      set->on_one_cpu = true;
      break;
    case SET_MULTIPLEX:
      set->multiplexed = true;
      break;
    case SET_INHERIT:
      set->inherits = step->number != PAPI_INHERIT_NONE;
      break;
    case ATTACH:
    case DETACH:
      set->attached = operation == ATTACH;
      set->target = set->attached ? (Actor)step->number : set->owner;
      break;
    case ADD:
      set->thresholds[set->event_count] = 0;
      set->events[set->event_count++] = step->event;
      set->stale = true;
      break;
    case REMOVE:
      remove_event(set, step->event);
      set->stale = true;
      break;
    case OVERFLOW ... PROFILE:
      if (position_of(set, step->event) >= 0) set->thresholds[position_of(set, step->event)] = step->number;
      set->was_profiled |= operation == PROFILE;
      set->overflows_by_timer |= operation == TIMER_OVERFLOW;
      break;
    case START:
      set->running = true;
      set->stopped_by_child = set->shared_the_counters = false;
      break;
    case STOP:
      if (step->actor == CHILD && set->owner != CHILD) {
        set->stopped_by_child = true;
      } else {
        set->running = false;
      }
      break;
    default:
      break;
  }
}

static void change_library(Ledger* ledger, const Step* step) {
  if (step->operation == DEFAULT_DOMAIN) ledger->default_domain = domain_meant(ledger, step->number);
  if (step->operation == DEFAULT_GRANULARITY) ledger->default_whole_cpu = step->number == PAPI_GRN_SYS;
  ledger->was_shut_down |= step->operation == SHUTDOWN;
  ledger->had_rate_call |= step->operation == IPC_OF_LOOP;
  if (step->operation == SPAWN) ledger->page_faults[step->number] = ledger->switches[step->number] = 0;
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    if (step->operation == SPAWN) {
      const bool inherited = set->inherits && set->event_count > 0 && set->target == MAIN;
      set->heirs[step->number] = inherited ? COUNTED : UNCOUNTED;
      /* Its namesake was another thread. */
      if (set->target == (Actor)step->number) set->target = ACTORS;
    }
    if (step->operation == JOIN && set->heirs[step->number] != UNCOUNTED) set->had_heir_end = true;
  }
}

static void note_other_sets(Ledger* ledger, const Step* step) {
  int on_counters = 0;
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    on_counters += set->running && hardware_events_in(set) > 0;
    const bool uses_another =
        step->operation == IPC_OF_LOOP || (acts_on_set(step->operation) && set != &ledger->sets[step->set]);
    if (uses_another) set->reopens_at_start = true;
  }
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    set->shared_the_counters |= set->running && on_counters > 1;
  }
}

static void expect_ipc(const Ledger* ledger, const Tally* tally, Expectation* expectation) {
  const SetState set = {.domain = ledger->default_domain, .event_count = 1, .events = {TOTAL_INSTRUCTIONS}};
  expect_values(ledger, &set, tally, expectation);
}

/* `whole` is the set's share of the step. */
static void follow_counts(const Ledger* ledger, SetState* set, const Step* step, const Tally* whole,
                          Expectation* expectation) {
  const Operation operation = step->operation;
  const Tally edge = at_an_edge(ledger, *whole);
  if (operation == START) {
    if (set->reopens_at_start) reopen(set);
    set->since_start = set->since_reset = edge;
    set->stale = set->had_reset = set->reopens_at_start = false;
    return;
  }
  if (is_sum(operation)) set->since_reset = (Tally){0};
  SetState seen = *set;
  if (set->running) credit(&seen, is_sum(operation) ? whole : &edge);
  expect_values(ledger, &seen, &seen.since_reset, expectation);
  if (operation == STOP) expectation->interrupts = expect_interrupts(ledger, &seen, &seen.since_start);

  if (set->running) credit(set, whole);
  if (operation == RESET || operation == ACCUM || is_sum(operation)) {
    set->since_reset = set->running ? edge : (Tally){0};
    set->had_reset = true;
  }
}

void follow(Ledger* ledger, const Step* step, const Result* result, Expectation* expectation) {
  const Tally own = tally_of(ledger, step, result);
  Tally anybodys = anybodys_share(ledger, step, result);
  if (step->actor != ledger->actor) anybodys.page_faults += PAGE_FAULTS_AT_A_HANDOVER;
  const bool succeeded = result->code == PAPI_OK;
  SetState* subject = acts_on_set(step->operation) ? &ledger->sets[step->set] : NULL;
  *expectation = (Expectation){.set = subject != NULL ? *subject : (SetState){0},
                               .whole_cpu_by_default = ledger->default_whole_cpu,
                               .was_shut_down = ledger->was_shut_down,
                               .had_rate_call = ledger->had_rate_call};

  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    const Tally share = share_of(set, step, own);
    if (set->running) credit(set, &anybodys);
    expectation->counters_are_busy |= set != subject && set->running && hardware_events_in(set) > 0;
    if (set == subject && succeeded && step->operation >= START && step->operation <= STOP) {
      follow_counts(ledger, set, step, &share, expectation);
    } else if (set->running) {
      credit(set, &share);
    }
  }
  if (step->operation == IPC_OF_LOOP) expect_ipc(ledger, &own, expectation);

  /* Even an add that fails may bind the set to its component. */
  if (step->operation == ADD && event_at(step->event)->quantity != NOTHING) assign(ledger, subject);
  if (step->operation == ADD) reopen(subject);
  if (step->operation == ADD && !succeeded) subject->refused_an_add_while_sampled |= has_threshold(subject);
  if (step->operation >= OVERFLOW && step->operation <= PROFILE && !succeeded)
    subject->had_refused_overflow |= subject->inherits;
  if (succeeded && subject != NULL) change_set(ledger, subject, step);
  if (succeeded) change_library(ledger, step);
  note_other_sets(ledger, step);
  ledger->time = result->ended;
  ledger->actor = step->actor;
  ledger->page_faults[step->actor] = result->page_faults;
  ledger->switches[step->actor] = result->switches;
}
