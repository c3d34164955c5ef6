#include "known_work.h"

#include <math.h>
#include <papi.h>
#include <string.h>

#include "events.h"

/* A set counts only the end of the call that starts it, and the beginning of the one that reads it. */
enum { INSTRUCTIONS_AT_AN_EDGE = 100000 };
/* What an actor does after its last step, unseen by getrusage. */
enum { PAGE_FAULTS_AT_A_HANDOVER = 6, PAGE_FAULTS_AT_BIRTH_OR_DEATH = 80 };

Ledger open_ledger(const Program* program, const Machine* machine, bool privileged, int monitor_events) {
  return (Ledger){.machine = machine,
                  .monitor_events = monitor_events,
                  .has_short_signal_queue = shortens_signal_queue(program),
                  .may_lack_descriptors = takes_the_descriptors(program),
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

static Tally uncertain(Tally tally) {
  tally.instructions = tally.pages = tally.sleeps = tally.kernel_nanoseconds = 0;
  return tally;
}

static void credit(SetState* set, const Tally* tally) {
  const Tally at_most = uncertain(*tally);
  add_to(&set->since_opening, tally);
  set->nanoseconds_since_add += tally->nanoseconds;
  add_to(&set->since_reset, tally);
  add_to(&set->since_pause, tally);
  add_to(&set->sampled, set->abandoned_an_overflow || tally->may_be_unsampled ? &at_most : tally);
}

static Tally tally_of(const Ledger* ledger, const Step* step, const Result* result) {
  const Operation operation = step->operation;
  Tally tally = {.nanoseconds = (double)(result->ended - result->began),
                 .page_faults = (double)(result->page_faults - ledger->page_faults[step->actor]),
                 .switches = (double)(result->switches - ledger->switches[step->actor])};
  if (operation == LOOP || operation == TIMERS || operation == IPC_OF_LOOP) tally.instructions = step->number;
  if (is_sum(operation) && result->code == PAPI_OK) tally.instructions = step->number * REGION_INSTRUCTIONS;
  if (is_sum_of_runs(operation) && result->code == PAPI_OK) {
    tally.instructions = step->number * instructions_in_a_run(operation);
    tally.pages = operation == SUM_OF_TINY_RUNS ? step->number : 0;
  }
  if (operation == TOUCH_PAGES || (blocks_overflows(operation) && result->code == PAPI_OK))
    tally.pages = step->number;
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

static bool is_in_doubt(const SetState* set) {
  return memchr(set->may_have_moved_to, true, sizeof set->may_have_moved_to) != NULL;
}

static Certainty counts_thread(const SetState* set, Actor actor) {
  if (set->may_have_moved_to[actor] || (actor == set->target && is_in_doubt(set))) return PERHAPS;
  return actor == set->target ? CERTAINLY : set->heirs[actor];
}

static Certainty counts(const SetState* set, Actor actor) {
  return counts_whole_cpu(set) ? CERTAINLY : counts_thread(set, actor);
}

/* The time between two steps, or of a step in which two actors run, may be anybody's. */
static Tally anybodys_share(const Ledger* ledger, const Step* step, const Result* result) {
  Tally tally = {.nanoseconds = (double)(result->began - ledger->time), .switches = 2};
  /* On a second CPU, the actor that handed over goes to sleep while this one works. */
  if (!ledger->machine->emulated && step->actor != ledger->actor)
    tally.nanoseconds = (double)(result->ended - ledger->time);
  if (step->operation == SPAWN || step->operation == JOIN) {
    tally.nanoseconds = (double)(result->ended - ledger->time);
    tally.page_faults = PAGE_FAULTS_AT_BIRTH_OR_DEATH;
  }
  return tally;
}

static Tally share_of(const Ledger* ledger, const SetState* set, const Step* step, const Result* result,
                      Tally tally) {
  const Certainty counted = counts(set, step->actor);
  if (counted == NO) return (Tally){0};
  if (set->inherits) {
    tally.page_faults += (double)result->child_page_faults;
    tally.switches += (double)result->child_switches;
  }
  /* An heir is not sampled. Another thread on the CPU is, but its signals wait until the target runs. */
  tally.may_be_unsampled =
      step->actor != set->target && (!counts_whole_cpu(set) || ledger->has_short_signal_queue);
  return counted == PERHAPS ? uncertain(tally) : tally;
}

/* Stock PAPI opens a set's events again at many calls, and so loses the threads that had inherited them. */
static void reopen(SetState* set) {
  set->since_opening = (Tally){0};
  for (Actor actor = MAIN; actor < ACTORS; ++actor) {
    if (set->heirs[actor] == CERTAINLY) set->heirs[actor] = PERHAPS;
  }
}

/* A set counts the thread that opened it last. */
static void open_for(SetState* set, Actor actor, Certainty certainty) {
  if (certainty == NO) return;
  reopen(set);
  if (set->attached || actor == CHILD) return;
  if (certainty == CERTAINLY) {
    set->target = actor;
    memset(set->may_have_moved_to, 0, sizeof set->may_have_moved_to);
  }
  set->may_have_moved_to[actor] |= actor != set->target;
}

/* The main thread is taken to start a set for the worker that added to it. Stock makes no such exception. */
static void open_at_start(SetState* set, Actor starter) {
  const Certainty certainty = set->running && set->reopens_at_start != NO ? PERHAPS : set->reopens_at_start;
  set->reopens_at_start = NO;
  if (certainty == NO) return;
  if (starter == MAIN) {
    set->was_started_for_a_worker |= set->target != MAIN || is_in_doubt(set);
    reopen(set);
  } else {
    open_for(set, starter, certainty);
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
  memmove(&set->overflow_thresholds[position], &set->overflow_thresholds[position + 1], later);
  memmove(&set->profile_thresholds[position], &set->profile_thresholds[position + 1], later);
  set->had_removal = true;
}

static void change_threshold(SetState* set, const Step* step) {
  const int position = position_of(set, step->event);
  if (position < 0) return;
  (step->operation == PROFILE ? set->profile_thresholds : set->overflow_thresholds)[position] = step->number;
  const int of_profile = set->profile_thresholds[position];
  set->thresholds[position] = of_profile > 0 ? of_profile : set->overflow_thresholds[position];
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
  if (operation == SET_DOMAIN) set->since_opening = (Tally){0};
  if (operation < START && operation != SET_DOMAIN)
    open_for(set, step->actor, operation == ADD ? CERTAINLY : PERHAPS);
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
      for (Actor heir = MAIN; heir < ACTORS; ++heir) {
        if (set->heirs[heir] != NO) set->earlier_domains |= 1U << set->domain;
      }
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
      set->overflow_thresholds[set->event_count] = set->profile_thresholds[set->event_count] = 0;
      set->earlier_domains = 0;
      set->nanoseconds_since_add = 0;
      set->events[set->event_count++] = step->event;
      set->stale = true;
      break;
    case REMOVE:
      remove_event(set, step->event);
      set->stale = true;
      break;
    case OVERFLOW ... PROFILE:
      change_threshold(set, step);
      set->was_profiled |= operation == PROFILE;
      set->overflows_by_timer |= operation == TIMER_OVERFLOW;
      break;
    case START:
      set->running = true;
      set->stopped_by_child = set->shared_the_counters = set->lost_its_counters = false;
      set->worked_beside_another = false;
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
  ledger->later_inits += step->operation == SHUTDOWN || step->operation == IPC_OF_LOOP;
  if (step->operation == SPAWN) ledger->page_faults[step->number] = ledger->switches[step->number] = 0;
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    ledger->mixed_timer_and_profile |= set->overflows_by_timer && set->was_profiled;
    if (step->operation == SPAWN) {
      set->heirs[step->number] = set->inherits && set->event_count > 0 ? counts_thread(set, MAIN) : NO;
      /* Its namesake was another thread. */
      if (set->target == (Actor)step->number) set->target = ACTORS;
    }
    if (step->operation == JOIN && set->heirs[step->number] != NO) set->had_heir_end = true;
  }
}

/* PAPI remembers the last set of each thread that made sets. */
static Certainty displaces(const Step* step, bool succeeded, const SetState* subject, const SetState* set) {
  if (subject == NULL) return step->operation == IPC_OF_LOOP ? PERHAPS : NO;
  if (subject == set || subject->owner != set->owner) return NO;
  const bool on_a_cpu = subject->on_one_cpu || set->on_one_cpu;
  const bool is_use = step->operation == ADD || step->operation == START || step->operation == STOP;
  return succeeded && is_use && !on_a_cpu ? CERTAINLY : PERHAPS;
}

static void note_other_sets(Ledger* ledger, const Step* step, bool succeeded, const SetState* subject) {
  int on_counters = 0;
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    const bool ran = set->running || (set == subject && is_sum_of_runs(step->operation));
    on_counters += ran && hardware_events_in(set) > 0;
    /* The child ends even if it could not count. */
    if (step->operation == FORK && set->inherits && counts(set, step->actor) != NO) set->had_heir_end = true;
    const Certainty displaced = displaces(step, succeeded, subject, set);
    if (displaced > set->reopens_at_start) set->reopens_at_start = displaced;
    if (set == subject && set->reopens_at_start == CERTAINLY) set->reopens_at_start = PERHAPS;
  }
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    set->shared_the_counters |= set->running && on_counters > 1;
    set->worked_beside_another |= set->running && on_counters > 1 && counts(set, step->actor) != NO;
  }
}

/* For a step that makes a set of its own. */
static void expect_alone(const Ledger* ledger, int event, const Tally* tally, Expectation* expectation) {
  SetState set = {.event_count = 1, .events = {event}};
  assign(ledger, &set);
  expect_values(ledger, &set, tally, expectation);
  expectation->set = set;
}

static Tally tally_of_child(const Step* step, const Result* result) {
  return (Tally){.pages = step->number, .page_faults = (double)result->child_page_faults};
}

static void begin_run(SetState* set, const Tally* tally) {
  set->since_reset = set->sampled = *tally;
  set->stale = set->abandoned_an_overflow = set->held_up_overflows = false;
}

static void follow_runs(const Ledger* ledger, SetState* set, const Tally* whole, Expectation* expectation) {
  begin_run(set, whole);
  add_to(&set->since_opening, whole);
  set->nanoseconds_since_add += whole->nanoseconds;
  set->shared_the_counters = expectation->counters_are_busy;
  set->stopped_by_child = false;
  expect_values(ledger, set, whole, expectation);
  expectation->interrupts = expect_interrupts(ledger, set, whole);
  /* PAPI's copy is of the last run alone. */
  set->stale = true;
}

/* These steps give the most extreme value that was read at some unknown moment. */
static void follow_signals(const Ledger* ledger, SetState* set, const Step* step, const Tally* whole,
                           Expectation* expectation) {
  const Tally sampled = set->sampled;
  credit(set, whole);
  const Tally at_most = uncertain(step->operation == FINISH_READ ? set->since_pause : set->since_reset);
  expect_values(ledger, set, &at_most, expectation);
  if (step->operation == PAUSE_IN_READ) set->since_pause = set->since_reset;
  if (step->operation == TIMER_SIGNALS && clears_counts(step->reaction)) set->since_reset = *whole;
  if (clears_counts(step->activity) || clears_counts(step->reaction))
    set->since_reset = uncertain(set->since_reset);

  if (blocks_overflows(step->operation)) set->sampled.pages = sampled.pages;
  set->abandoned_an_overflow |=
      step->operation == DRAIN_OVERFLOWS || (step->operation == HANDLE_OVERFLOWS && step->reaction == JUMPS);
  /* With a short queue, a software event is opened twice and so counts on, if there are descriptors. */
  const bool may_have_one_event = ledger->may_lack_descriptors || samples_hardware(set);
  set->held_up_overflows |=
      set->abandoned_an_overflow || (blocks_overflows(step->operation) && may_have_one_event);
}

/* `whole` is the set's share of the step. */
static void follow_counts(const Ledger* ledger, SetState* set, const Step* step, const Tally* whole,
                          Expectation* expectation) {
  const Operation operation = step->operation;
  const Tally edge = at_an_edge(ledger, *whole);
  if (operation == START) {
    begin_run(set, &edge);
    add_to(&set->since_pause, &edge);
    return;
  }
  if (is_sum(operation)) set->since_reset = (Tally){0};
  SetState seen = *set;
  if (set->running) credit(&seen, is_sum(operation) ? whole : &edge);
  expect_values(ledger, &seen, &seen.since_reset, expectation);
  if (operation == STOP) expectation->interrupts = expect_interrupts(ledger, &seen, &seen.sampled);

  if (set->running) credit(set, whole);
  if (operation == RESET || operation == ACCUM || is_sum(operation)) {
    set->since_reset = set->running ? edge : (Tally){0};
    set->held_up_overflows = set->abandoned_an_overflow;
  }
}

static void follow_subject(const Ledger* ledger, SetState* set, const Step* step, const Tally* share,
                           Expectation* expectation) {
  const Operation operation = step->operation;
  set->had_an_interval |= is_sum(operation) || is_sum_of_runs(operation) || clears_counts(step->activity) ||
                          clears_counts(step->reaction);
  if (is_sum(operation) || is_sum_of_runs(operation))
    expectation->parts_before_a_turn = parts_before_a_turn(ledger, set, step);
  if (is_sum_of_runs(operation)) {
    follow_runs(ledger, set, share, expectation);
  } else if (step->operation >= PAUSE_IN_READ && step->operation <= DRAIN_OVERFLOWS) {
    follow_signals(ledger, set, step, share, expectation);
  } else {
    follow_counts(ledger, set, step, share, expectation);
  }
  set->had_an_interval |= operation == RESET || operation == ACCUM || operation == STOP;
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
                               .had_rate_call = ledger->had_rate_call,
                               .mixed_timer_and_profile = ledger->mixed_timer_and_profile,
                               .later_inits = ledger->later_inits};

  const bool starts =
      step->operation == START || is_sum_of_runs(step->operation) || step->reaction == RESTARTS;
  if (subject != NULL && succeeded && starts) {
    open_at_start(subject, step->actor);
    expectation->set.was_started_for_a_worker = subject->was_started_for_a_worker;
  }
  for (SetState* set = ledger->sets; set < ledger->sets + MAX_SETS; ++set) {
    const Tally share = share_of(ledger, set, step, result, own);
    if (set->running) credit(set, &anybodys);
    if (set == subject && step->operation == START && succeeded) set->ran_in_others_steps = false;
    set->ran_in_others_steps |= (set->running || set == subject) && counts(set, step->actor) == NO;
    expectation->counters_are_busy |= set != subject && set->running && hardware_events_in(set) > 0;
    expectation->has_open_set |= set->event_count > 0;
    expectation->has_sampled_set |= has_threshold(set);
    if (set == subject && succeeded && step->operation >= START && step->operation <= SUM_OF_TINY_RUNS) {
      follow_subject(ledger, set, step, &share, expectation);
    } else if (set->running) {
      credit(set, &share);
    }
  }
  if (step->operation == IPC_OF_LOOP) expect_alone(ledger, TOTAL_INSTRUCTIONS, &own, expectation);
  if (step->operation == FORK) {
    const Tally in_child = tally_of_child(step, result);
    expect_alone(ledger, step->event, &in_child, expectation);
  }

  /* Even an add that fails may bind the set to its component. */
  if (step->operation == ADD && event_at(step->event)->quantity != NOTHING) assign(ledger, subject);
  if (step->operation == ADD) open_for(subject, step->actor, PERHAPS);
  if (step->operation == ADD && !succeeded) subject->refused_an_add_while_sampled |= has_threshold(subject);
  if (step->operation == ATTACH && step->number == NO_SUCH_TARGET) subject->refused_a_target = true;
  /* Some of its runs may have been made before the one that failed. */
  if (is_sum_of_runs(step->operation) && !succeeded && !subject->running) subject->stale = true;
  if (subject != NULL && result->code == PAPI_ECLOST) subject->lost_its_counters = true;

  if (succeeded && subject != NULL) change_set(ledger, subject, step);
  if (succeeded) change_library(ledger, step);
  note_other_sets(ledger, step, succeeded, subject);
  ledger->time = result->ended;
  ledger->actor = step->actor;
  ledger->page_faults[step->actor] = result->page_faults;
  ledger->switches[step->actor] = result->switches;
}
