/* The least and the most that an event can have counted of a tally. */
#include <math.h>
#include <papi.h>

#include "events.h"
#include "known_work.h"

/* Linux rotates events at each tick. */
static const double tick_nanoseconds = 4e6;
/* The least that Linux takes to map a page. */
enum { INSTRUCTIONS_IN_A_PAGE_FAULT = 200 };
/* On Power10 with Linux 6.12, the stock component counts 13,500 instructions in one, and 21,000 beside a
 * monitor. A tick may fall in it too. */
enum { INSTRUCTIONS_IN_A_HANDOVER = 40000, PAGE_FAULTS_IN_A_HANDOVER = 1 };

int hardware_events_in(const SetState* set) {
  int count = 0;
  for (int i = 0; i < set->event_count; ++i) {
    const Event* event = event_at(set->events[i]);
    /* A preset may have several operands. */
    count += event->quantity == UNKNOWN ? 4 : event->quantity == SILENT ? 2 : is_hardware(event);
  }
  return count;
}

bool has_threshold(const SetState* set) {
  for (int i = 0; i < set->event_count; ++i) {
    if (set->thresholds[i] > 0) return true;
  }
  return false;
}

bool samples_hardware(const SetState* set) {
  for (int i = 0; i < set->event_count; ++i) {
    if (set->thresholds[i] > 0 && is_hardware(event_at(set->events[i]))) return true;
  }
  return false;
}

static int modes_of(const SetState* set, const Event* event) {
  return (set->domain | event->modes_on) & ~event->modes_off;
}

static Range instructions_in(const Machine* machine, const SetState* set, int modes, const Tally* tally) {
  const double all = tally->nanoseconds / machine->nanoseconds_per_instruction;
  const double in_kernel = tally->pages * INSTRUCTIONS_IN_A_PAGE_FAULT;
  const bool user = modes & PAPI_DOM_USER, kernel = modes & PAPI_DOM_KERNEL;
  if (!machine->filters_modes || (user && kernel)) return (Range){tally->instructions + in_kernel, all};
  if (kernel) return (Range){in_kernel, all - tally->instructions};
  if (!user) return (Range){0, 0};
  /* A handler runs in the middle of the known work, and so may another process. */
  if (has_threshold(set) || counts_whole_cpu(set)) return (Range){tally->instructions, all};
  return (Range){tally->instructions, all - tally->kernel_nanoseconds / machine->nanoseconds_per_instruction};
}

static Range exact_range(const Machine* machine, const SetState* set, const Event* event,
                         const Tally* tally) {
  const int modes = modes_of(set, event);
  const double instruction_ns = machine->nanoseconds_per_instruction;
  const Range instructions = instructions_in(machine, set, modes, tally);
  switch (event->quantity) {
    case INSTRUCTIONS:
      return instructions;
    case CYCLES:
      /* QEMU's CPUs run at 1 GHz. */
      return (Range){instructions.least * instruction_ns, instructions.most * instruction_ns};
    case UNKNOWN:
      return (Range){0, 2 * tally->nanoseconds};
    case NANOSECONDS:
      return (Range){tally->instructions * instruction_ns, tally->nanoseconds};
    case PAGE_FAULTS:
      return modes & PAPI_DOM_USER ? (Range){tally->pages, tally->page_faults}
                                   : (Range){0, tally->page_faults - tally->pages};
    case SWITCHES:
      return (Range){tally->sleeps, tally->switches};
    default:
      return (Range){0, 0};
  }
}

/* The longest that an event can wait for a turn, or 0 if it always has a counter. */
static double rotation_nanoseconds(const Ledger* ledger, const SetState* set, const Event* event) {
  /* An inherited set samples with a second event, which may have to take turns with the first. */
  const int samplers = set->inherits && set->multiplexed && has_threshold(set);
  const int others = ledger->monitor_events + (set->shared_the_counters ? 4 : 0) + samplers;
  const int wanted = hardware_events_in(set) + others;
  /* A preset that cannot fit alone multiplexes its own operands, and no other event. */
  const bool rotates = set->multiplexed || event->quantity == UNKNOWN;
  if (!rotates || !is_hardware(event) || wanted == 1) return 0;
  return (set->event_count + others + 1) * tick_nanoseconds;
}

/* A group's turns can fall anywhere, so an estimate is within a round of turns of the truth if the work was
 * even. A set's first interval is scaled by its own coverage, and cannot exceed the CPU's full speed. */
static Range estimated_range(Range exact, const Event* event, const Ledger* ledger, const SetState* set,
                             const Tally* tally) {
  const double instruction_ns = ledger->machine->nanoseconds_per_instruction;
  const double round = rotation_nanoseconds(ledger, set, event);
  const double full_speed = event->quantity == INSTRUCTIONS ? 1 / instruction_ns
                            : event->quantity == UNKNOWN    ? 2
                                                            : 1;
  const bool is_even = tally->instructions * instruction_ns > 0.8 * tally->nanoseconds;
  const double longest =
      tally->nanoseconds +
      (set->had_an_interval ? fmin(round, tally->nanoseconds * round / tick_nanoseconds) : 0);
  return (Range){is_even ? fmax(0, 0.9 * (exact.least - round * full_speed)) : 0,
                 fmax(exact.most, 1.1 * longest * full_speed)};
}

static Range range_in_domain(const Ledger* ledger, const SetState* set, const Event* event,
                             const Tally* tally) {
  Range range = exact_range(ledger->machine, set, event, tally);
  if (event->quantity != SILENT && rotation_nanoseconds(ledger, set, event) > 0) {
    range = estimated_range(range, event, ledger, set, tally);
  }
#ifdef __powerpc64__
  /* A whole CPU's needs a code that QEMU does not count. */
  if (set->whole_cpu && event == event_at(TOTAL_CYCLES)) range.least = 0;
#endif
  /* Another thread may still be on its way to sleep, in a step that is not its own. */
  const bool sees_handovers = set->attached || set->inherits || set->ran_in_others_steps;
  if (sees_handovers && event->quantity != SILENT && event->quantity <= NANOSECONDS)
    range.most += INSTRUCTIONS_IN_A_HANDOVER * ledger->machine->nanoseconds_per_instruction;
  if ((set->attached || set->inherits) && event->quantity == PAGE_FAULTS)
    range.most += PAGE_FAULTS_IN_A_HANDOVER;
  /* On a real machine the clocks drift a little. */
  range.most *= 1.01;
  const bool sees_others = counts_whole_cpu(set) && (!ledger->machine->emulated || !is_hardware(event));
  if (sees_others && event->quantity != NANOSECONDS) range.most = INFINITY;
  const int multiple = event->user_multiple > 0 ? event->user_multiple : 1;
  return (Range){range.least * multiple, range.most * multiple};
}

static Range range_of(const Ledger* ledger, const SetState* set, const Event* event, const Tally* tally) {
  Range range = range_in_domain(ledger, set, event, tally);
  for (int domain = 0; set->earlier_domains >> domain != 0; ++domain) {
    if (!(set->earlier_domains >> domain & 1)) continue;
    SetState earlier = *set;
    earlier.domain = domain;
    const Range other = range_in_domain(ledger, &earlier, event, tally);
    range = (Range){fmin(range.least, other.least), fmax(range.most, other.most)};
  }
  return range;
}

void expect_values(const Ledger* ledger, const SetState* set, const Tally* tally, Expectation* expectation) {
  const double worked = set->since_opening.instructions * ledger->machine->nanoseconds_per_instruction;
  for (int i = 0; i < set->event_count; ++i) {
    const Event* event = event_at(set->events[i]);
    const double rotation = rotation_nanoseconds(ledger, set, event);
    expectation->values[i] = set->stale ? (Range){-INFINITY, INFINITY} : range_of(ledger, set, event, tally);
    if (set->thresholds[i] > 0 && set->held_up_overflows && !set->stale) expectation->values[i].least = 0;
    expectation->least_exact[i] = exact_range(ledger->machine, set, event, tally).least;
    expectation->rotates[i] = rotation > 0;
    if (rotation > 0) expectation->rounds = set->nanoseconds_since_add / rotation;
    expectation->may_lack_a_turn |= worked < rotation;
  }
}

/* `set` is as it was before the sum. */
int parts_before_a_turn(const Ledger* ledger, const SetState* set, const Step* sum) {
  double longest = 0;
  for (int i = 0; i < set->event_count; ++i)
    longest = fmax(longest, rotation_nanoseconds(ledger, set, event_at(set->events[i])));
  const double left =
      longest / ledger->machine->nanoseconds_per_instruction - set->since_opening.instructions;
  return (int)(fmax(0, left) /
               (is_sum(sum->operation) ? REGION_INSTRUCTIONS : instructions_in_a_run(sum->operation)));
}

/* On Arm, QEMU misses overflows of every counter but the one for cycles. */
static bool cycles_interrupt(const Ledger* ledger, const SetState* set) {
#ifdef __aarch64__
  int rivals = ledger->monitor_events + set->shared_the_counters;
  for (int i = 0; i < set->event_count; ++i) {
    const Quantity quantity = event_at(set->events[i])->quantity;
    rivals += quantity == CYCLES || quantity == UNKNOWN;
  }
  return rivals == 1;
#else
  (void)ledger, (void)set;
  return true;
#endif
}

Range expect_interrupts(const Ledger* ledger, const SetState* set, const Tally* sampled) {
  Range total = {0, 0};
  /* PAPI itself dispatches no overflow for a set that has since been attached, or on a thread that did not
   * make it. */
  const bool is_signalled = !set->attached && !set->on_one_cpu && set->target == set->owner;
  for (int i = 0; i < set->event_count; ++i) {
    if (set->thresholds[i] == 0) continue;
    const Event* event = event_at(set->events[i]);
    const Range count = range_of(ledger, set, event, sampled);
    total.most += count.most / set->thresholds[i] + 1;
    /* Linux samples a clock only in the modes that are counted, and QEMU misses overflows of instructions. */
    const bool is_reliable = (event->quantity == CYCLES && cycles_interrupt(ledger, set)) ||
                             event->quantity == PAGE_FAULTS ||
                             (event->quantity == NANOSECONDS && (modes_of(set, event) & PAPI_DOM_USER));
    if (is_reliable && is_signalled && !set->overflows_by_timer &&
        rotation_nanoseconds(ledger, set, event) == 0) {
      total.least += fmax(0, floor(0.8 * count.least / set->thresholds[i]) - 1);
    }
  }
  return total;
}
