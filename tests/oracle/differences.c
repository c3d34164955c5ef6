/* The intended differences from stock PAPI. Each test is as narrow as it can be, so that it hides no fault.
 * Most only excuse stock: countwise's values are still held to the known work. */
#include <papi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "judge.h"

static const SetState* set_of(const Difference* difference) {
  return &difference->countwise.expectation->set;
}
static const Event* event_of(const Difference* difference) {
  return event_at(difference->step->event);
}
static const Event* counted_event(const Difference* difference) {
  return event_at(set_of(difference)->events[difference->position]);
}

static bool has_codes(const Difference* difference, int stock, int countwise) {
  return difference->kind == CODE && difference->stock.result != NULL &&
         difference->stock.result->code == stock && difference->countwise.result->code == countwise;
}

static bool only_stock_is_wrong(const Difference* difference, Kind kind) {
  return difference->kind == kind && difference->stock.wrong && !difference->countwise.wrong;
}

static bool only_stock_miscounts(const Difference* difference) {
  return only_stock_is_wrong(difference, VALUE) || only_stock_is_wrong(difference, INTERRUPTS);
}

static bool is_fact(const Difference* difference, Operation operation, const char* key) {
  return difference->kind == FACT && difference->step->operation == operation &&
         strcmp(difference->key, key) == 0;
}

static bool is_greater(const Difference* difference) {
  return strtol(difference->countwise.fact, NULL, 10) > strtol(difference->stock.fact, NULL, 10);
}

/* The program itself adds up what it reads before each reset, or at each stop. */
static bool is_not_measured(const Difference* difference) {
  const Operation operation = difference->step->operation;
  const long long least =
      operation == SUM_BY_RESET || is_sum_of_runs(operation) ? -difference->step->number : -1;
  const long long value = difference->countwise.result->values[difference->position];
  return value >= least && value < 0;
}

static bool is_withheld_from_a_user(const Difference* difference) {
  return !difference->setting->privileged && is_not_measured(difference);
}

static bool is_add(const Difference* difference) {
  return difference->step->operation == ADD;
}

static bool stock_gave(const Difference* difference, int code) {
  return difference->kind == CODE && difference->stock.result != NULL &&
         difference->stock.result->code == code;
}

static bool names_an_event(const Difference* difference) {
  const Operation operation = difference->step->operation;
  return operation == EVENT_INFO || (operation >= ADD && operation <= PROFILE);
}

static bool is_on_power(void) {
#ifdef __powerpc64__
  return true;
#else
  return false;
#endif
}

static bool is_on_arm(void) {
#ifdef __aarch64__
  return true;
#else
  return false;
#endif
}

static bool is_crowded(const Difference* difference) {
  return is_add(difference) && is_hardware(event_of(difference)) &&
         (hardware_events_in(set_of(difference)) > 0 ||
          difference->countwise.expectation->counters_are_busy || event_of(difference)->quantity == UNKNOWN);
}

static bool fits_under_other_encodings(const Difference* difference) {
  /* QEMU does not count the code that stock has for this preset. */
  if (only_stock_miscounts(difference) && is_on_power()) {
    for (int i = 0; i < set_of(difference)->event_count; ++i) {
      const bool is_meant = difference->kind == INTERRUPTS || i == difference->position;
      if (is_meant && set_of(difference)->events[i] == TOTAL_CYCLES) return true;
    }
  }
  return is_add(difference) && event_of(difference)->quantity != NOTHING &&
         (has_codes(difference, PAPI_EINVAL, PAPI_OK) || has_codes(difference, PAPI_ECNFLCT, PAPI_OK));
}

static bool cannot_fit(const Difference* difference) {
  return is_crowded(difference) && has_codes(difference, PAPI_EINVAL, PAPI_ECNFLCT);
}

static bool never_ran(const Difference* difference) {
  const Side *stock = &difference->stock, *countwise = &difference->countwise;
  if (difference->kind != VALUE || !countwise->expectation->rotates[difference->position]) return false;
  const bool stock_gave_zero = stock->result != NULL && stock->result->values[difference->position] == 0;
  if (!countwise->wrong) return stock_gave_zero;
  const Expectation* expected = countwise->expectation;
  return is_not_measured(difference) &&
         (expected->may_lack_a_turn ||
          -countwise->result->values[difference->position] <= expected->parts_before_a_turn);
}

/* Linux serves a monitor's events before a thread's multiplexed ones, which may then get no turn at all. It
 * is still a fault if stock counted and countwise did not. */
static bool is_starved_by_a_monitor(const Difference* difference) {
  const Side *stock = &difference->stock, *countwise = &difference->countwise;
  const int position = difference->position;
  if (difference->kind != VALUE || difference->setting->monitor_events == 0 ||
      !countwise->expectation->rotates[position])
    return false;
  const long long value = countwise->result->values[position];
  const double least = countwise->expectation->values[position].least;
  /* A moment on the counters can give stock a small fraction of the work, which is no count of it. */
  const bool stock_counted =
      stock->result != NULL && !stock->wrong &&
      (double)stock->result->values[position] > stock->expectation->least_exact[position] / 10;
  /* A part of a sum that has a turn at last stands for all the rounds that had none. */
  const double most = countwise->expectation->values[position].most *
                      (set_of(difference)->had_an_interval ? countwise->expectation->rounds + 1 : 1);
  const bool is_scaled_up = countwise->wrong && (double)value > least && (double)value <= most;
  return !stock_counted &&
         (is_not_measured(difference) || (value >= 0 && (double)value < least) || is_scaled_up);
}

/* Two exact sets that count the same thread, one of them by an attach or on its CPU, may not fit together.
 * Stock's reads of the one that is displaced then fail. It is still a fault if they did not, unless its
 * thread took no step meanwhile: then it is chance whether that thread ran, on its way to sleep. */
static bool is_displaced(const Difference* difference) {
  const SetState* set = set_of(difference);
  if (!set->running || !set->shared_the_counters || set->multiplexed) return false;
  const bool stock_is_gone = difference->stock.result == NULL ||
                             difference->stock.result->code == PAPI_ESYS || !set->worked_beside_another;
  if (difference->kind == VALUE)
    return stock_is_gone && set->lost_its_counters && is_not_measured(difference);
  const int code = difference->countwise.result == NULL ? PAPI_EBUG : difference->countwise.result->code;
  if (code == PAPI_OK) return stock_gave(difference, PAPI_ESYS);
  return difference->kind == CODE && stock_is_gone && code == PAPI_ECLOST && !set->lost_its_counters;
}

static bool lost_its_counters(const Difference* difference) {
  return is_starved_by_a_monitor(difference) || is_displaced(difference);
}

static bool follows_a_removal(const Difference* difference) {
  return set_of(difference)->had_removal &&
         (only_stock_miscounts(difference) || has_codes(difference, PAPI_EINVAL, PAPI_OK));
}

static bool counts_switches(const Difference* difference) {
  return difference->kind == VALUE && counted_event(difference)->quantity == SWITCHES &&
         (only_stock_miscounts(difference) || is_withheld_from_a_user(difference));
}

static bool child_stopped_it(const Difference* difference) {
  return only_stock_miscounts(difference) && set_of(difference)->stopped_by_child;
}

static bool option_came_late(const Difference* difference) {
  if (sets_option(difference->step->operation) && set_of(difference)->event_count > 0)
    return !difference->setting->privileged && has_codes(difference, PAPI_OK, PAPI_EPERM);
  /* To end an overflow, stock opens the set again, and only then meets the option. */
  if (difference->step->operation == CLEANUP && has_threshold(set_of(difference)))
    return set_of(difference)->had_late_option && has_codes(difference, PAPI_EINVAL, PAPI_OK);
  return set_of(difference)->had_late_option &&
         (only_stock_miscounts(difference) || has_codes(difference, PAPI_ESYS, PAPI_OK));
}

static bool has_no_pmu(const Difference* difference) {
  return !difference->setting->machine->has_pmu && sets_option(difference->step->operation) &&
         has_codes(difference, PAPI_ENOEVNT, PAPI_OK);
}

static bool heir_has_ended(const Difference* difference) {
  return only_stock_miscounts(difference) && set_of(difference)->had_heir_end;
}

static bool is_estimate(const Difference* difference) {
  return only_stock_is_wrong(difference, VALUE) &&
         difference->stock.expectation->rotates[difference->position];
}

static bool is_user_defined(const Difference* difference) {
  return names_an_event(difference) && event_of(difference)->user_multiple > 0 &&
         stock_gave(difference, PAPI_ECMP);
}

static bool is_another_preset(const Difference* difference) {
  if (is_fact(difference, LIST_PRESETS, "presets")) {
    for (int i = 0; difference->stock.fact[i] != '\0'; ++i) {
      if (difference->stock.fact[i] > difference->countwise.fact[i]) return false;
    }
    return true;
  }
  if (is_fact(difference, COMPONENT_INFO, "num_preset_events")) {
    /* Stock adds its presets to this number each time that it loads its table. */
    const long loads = 1 + difference->countwise.expectation->later_inits;
    return strtol(difference->countwise.fact, NULL, 10) > strtol(difference->stock.fact, NULL, 10) / loads;
  }
  if (!names_an_event(difference) || !is_preset(event_of(difference))) return false;
  return stock_gave(difference, PAPI_ENOEVNT) || stock_gave(difference, PAPI_ENOCMP) ||
         (difference->kind == FACT && difference->stock_lacks_event);
}

static bool has_no_counters(const Difference* difference) {
  if (difference->setting->machine->has_pmu) return false;
  return (is_fact(difference, LIST_PRESETS, "presets") ||
          is_fact(difference, COMPONENT_INFO, "num_preset_events") ||
          is_fact(difference, COMPONENT_INFO, "num_cntrs") ||
          is_fact(difference, COMPONENT_INFO, "PAPI_num_hwctrs")) &&
         strspn(difference->countwise.fact, "0") == strlen(difference->countwise.fact);
}

static bool is_one_of(const char* word, const char* const* words) {
  while (*words != NULL && strcmp(*words, word) != 0) ++words;
  return *words != NULL;
}

/* Only the formula may differ. */
static bool is_redefined(const Difference* difference, const char* const* presets) {
  static const char* const formula[] = {"count", "derived", "postfix", "name", "code", NULL};
  return difference->kind == FACT && difference->step->operation == EVENT_INFO &&
         is_one_of(event_of(difference)->name, presets) && is_one_of(difference->key, formula);
}

static bool counts_completed_stores(const Difference* difference) {
  static const char* const presets[] = {"PAPI_L1_DCW", NULL};
  return is_on_power() && is_redefined(difference, presets);
}

static bool counts_retired_branches_or_walks(const Difference* difference) {
  static const char* const presets[] = {"PAPI_BR_INS", "PAPI_BR_MSP", "PAPI_BR_PRC", "PAPI_TLB_DM",
                                        "PAPI_TLB_IM", "PAPI_TLB_TL", NULL};
  return is_on_arm() && is_redefined(difference, presets);
}

static bool adds_to_a_note(const Difference* difference) {
  return is_fact(difference, EVENT_INFO, "note") && is_preset(event_of(difference)) &&
         strncmp(difference->countwise.fact, difference->stock.fact, strlen(difference->stock.fact)) == 0;
}

static bool is_unknown_name(const Difference* difference) {
  if (!names_an_event(difference) || difference->kind != CODE) return false;
  if (event_of(difference)->quantity == SILENT) return has_codes(difference, PAPI_ENOEVNT, PAPI_ENOSUPP);
  return event_of(difference)->quantity == NOTHING && !stock_gave(difference, PAPI_OK) &&
         difference->countwise.result->code != PAPI_OK;
}

static bool is_bare_modifier(const Event* event) {
  const size_t length = strlen(event->name);
  return length > 2 && strcmp(event->name + length - 2, ":k") == 0;
}

static bool has_bare_modifier(const Difference* difference) {
  return difference->kind == VALUE && is_bare_modifier(counted_event(difference)) &&
         (only_stock_miscounts(difference) || is_withheld_from_a_user(difference));
}

static bool has_no_target(const Difference* difference) {
  /* Stock has closed the set's events, and cannot open them for the thread that it has noted. */
  if (set_of(difference)->refused_a_target && has_codes(difference, PAPI_ESYS, PAPI_OK)) return true;
  return sets_option(difference->step->operation) && difference->step->number == NO_SUCH_TARGET &&
         difference->kind == CODE && difference->countwise.result->code == PAPI_EINVAL;
}

/* Stock offers it to every user there, and fails later. */
static bool lacks_kernel_domain(const Difference* difference) {
  if (!is_on_power() || difference->setting->privileged) return false;
  const Operation operation = difference->step->operation;
  return is_fact(difference, COMPONENT_INFO, "available_domains") ||
         is_fact(difference, COMPONENT_INFO, "default_domain") ||
         is_fact(difference, DESCRIBE_SET, "domain") ||
         (operation == DEFAULT_DOMAIN && difference->step->number != PAPI_DOM_ALL &&
          has_codes(difference, PAPI_OK, PAPI_ENOSUPP)) ||
         (operation == SET_DOMAIN && has_codes(difference, PAPI_EPERM, PAPI_EINVAL_DOM)) ||
         (is_add(difference) && event_of(difference)->quantity == SILENT &&
          has_codes(difference, PAPI_EPERM, PAPI_ENOSUPP)) ||
         has_codes(difference, PAPI_EPERM, PAPI_OK);
}

/* Stock forgets to choose a CPU for the default, and keeps a set on the whole CPU after an attach. */
static bool is_for_whole_cpu(const Difference* difference) {
  if (difference->countwise.expectation->whole_cpu_by_default && stock_gave(difference, PAPI_EINVAL))
    return true;
  const Operation operation = difference->step->operation;
  return set_of(difference)->whole_cpu &&
         (operation == ATTACH || (set_of(difference)->attached && sets_option(operation))) &&
         has_codes(difference, PAPI_EPERM, PAPI_OK);
}

/* Stock never calls the handler or, if the option came last, cannot read or stop the set. So no program that
 * works with it is refused. */
static bool samples_heirs(const Difference* difference) {
  const Operation operation = difference->step->operation;
  const SetState* set = set_of(difference);
  if (!has_codes(difference, PAPI_OK, PAPI_ECNFLCT)) return false;
  if (operation == SET_INHERIT) return samples_hardware(set);
  return (operation == OVERFLOW || operation == PROFILE) && set->inherits &&
         is_hardware(event_of(difference));
}

static bool is_a_workers_set(const Difference* difference) {
  return only_stock_miscounts(difference) && set_of(difference)->was_started_for_a_worker;
}

static bool samples_a_multiple(const Difference* difference) {
  const Operation operation = difference->step->operation;
  return is_on_power() && (operation == OVERFLOW || operation == PROFILE) &&
         strcmp(event_of(difference)->name, "PAPI_L2_LDM") == 0 &&
         has_codes(difference, PAPI_EINVAL, PAPI_OK);
}

static bool is_sampled(const Difference* difference) {
  const SetState* set = set_of(difference);
  /* Stock's handler enables its event again, even if the set has been stopped since the overflow. */
  if (difference->kind == FACT && difference->step->operation == OUTSIDE_COUNTERS)
    return difference->countwise.expectation->has_sampled_set && is_greater(difference);
  /* Stock never starts the timer of a set that has a profile. PAPI leaves that handler once it has used it.
   */
  if (is_fact(difference, HOST_STATE, "handled signals") &&
      difference->countwise.expectation->mixed_timer_and_profile) {
    return (strtoull(difference->stock.fact, NULL, 0) | 1ULL << SIGPROF) ==
           strtoull(difference->countwise.fact, NULL, 0);
  }
  /* When stock ends a profile, it ends the set's overflows too. */
  if (is_fact(difference, DESCRIBE_SET, "state") && set->was_profiled) {
    return (strtol(difference->stock.fact, NULL, 0) | PAPI_OVERFLOWING) ==
           strtol(difference->countwise.fact, NULL, 0);
  }
  for (int i = 0; only_stock_miscounts(difference) && i < set->event_count; ++i) {
    if (set->thresholds[i] > 0) return true;
  }
  return false;
}

static bool ends_sampling(const Difference* difference) {
  return difference->step->operation == CLEANUP &&
         (set_of(difference)->was_profiled || set_of(difference)->refused_an_add_while_sampled) &&
         has_codes(difference, PAPI_EINVAL, PAPI_OK);
}

static bool follows_second_init(const Difference* difference) {
  return difference->countwise.expectation->was_shut_down && names_an_event(difference) &&
         is_preset(event_of(difference)) && (difference->kind == CODE || difference->kind == FACT) &&
         (difference->kind == FACT || !stock_gave(difference, PAPI_OK));
}

static bool follows_a_rate_call(const Difference* difference) {
  if (!difference->countwise.expectation->had_rate_call) return false;
  /* Stock's failed add has not bound the set to a component, so each refuses to use it in its own way. */
  if (set_of(difference)->event_count == 0 && stock_gave(difference, PAPI_ENOCMP))
    return difference->countwise.result->code != PAPI_OK;
  return only_stock_is_wrong(difference, VALUE) ||
         (is_crowded(difference) && has_codes(difference, PAPI_OK, PAPI_ECNFLCT)) ||
         (is_add(difference) && !difference->setting->privileged &&
          has_codes(difference, PAPI_EINVAL, PAPI_EPERM)) ||
         (difference->step->operation == START &&
          (has_codes(difference, PAPI_EINVAL, PAPI_OK) || has_codes(difference, PAPI_ESYS, PAPI_OK)));
}

/* On Linux 5.10, a fork also fails while stock has an inherited set that begins with a software event. */
static bool stock_crashed(const Difference* difference) {
  return only_stock_is_wrong(difference, CRASH);
}

static bool describes_an_event(const Difference* difference) {
  return is_fact(difference, EVENT_INFO, "long_descr") && !is_preset(event_of(difference));
}

static bool lists_events_as_typed(const Difference* difference) {
  const char* rest = difference->countwise.fact;
  for (int i = 0; i < set_of(difference)->event_count; ++i) {
    const char* name = event_at(set_of(difference)->events[i])->name;
    /* PAPI itself takes a component's prefix off. */
    if (strstr(name, ":::") != NULL) name = strstr(name, ":::") + 3;
    if (strncmp(rest, name, strlen(name)) != 0) return false;
    rest += strlen(name);
    rest += *rest == ' ';
  }
  return *rest == '\0';
}

static bool keeps_its_spelling(const Difference* difference) {
  return (is_fact(difference, DESCRIBE_SET, "events") && lists_events_as_typed(difference)) ||
         ((is_fact(difference, EVENT_INFO, "PAPI_event_code_to_name") ||
           is_fact(difference, EVENT_INFO, "symbol")) &&
          strcmp(difference->countwise.fact, event_of(difference)->name) == 0);
}

static bool lists_natives(const Difference* difference) {
  return is_fact(difference, LIST_NATIVES, "natives") || is_fact(difference, LIST_NATIVES, "qualifiers") ||
         is_fact(difference, COMPONENT_INFO, "num_native_events");
}

static bool describes_itself(const Difference* difference) {
  if (is_fact(difference, COMPONENT_INFO, "num_cntrs") ||
      is_fact(difference, COMPONENT_INFO, "PAPI_num_hwctrs"))
    return is_greater(difference);
  return is_fact(difference, COMPONENT_INFO, "description") || is_fact(difference, COMPONENT_INFO, "version");
}

static const struct {
  /* The text of its first cell. */
  const char* name;
  bool (*covers)(const Difference* difference);
} rows[] = {
    {"Events that fit under other encodings", fits_under_other_encodings},
    {"Events that cannot fit", cannot_fit},
    {"An event that never ran", never_ran},
    {"Counters lost during a run", lost_its_counters},
    {"Multiplexed events", is_estimate},
    {"Removing an event", follows_a_removal},
    {"`perf::CONTEXT-SWITCHES` in the default domain", counts_switches},
    {"`:u` or `:k` with no value", has_bare_modifier},
    {"A child that stops a set after `fork`", child_stopped_it},
    {"An option set after the events were added", option_came_late},
    {"Options on a machine with no PMU", has_no_pmu},
    {"Presets and counters on a machine with no PMU", has_no_counters},
    {"An inherited set after a child has ended", heir_has_ended},
    {"A set that is sampled", is_sampled},
    {"Overflow on a preset that is a multiple of one event", samples_a_multiple},
    {"Overflow in an inherited set", samples_heirs},
    {"A worker's sets, which the main thread starts in turn", is_a_workers_set},
    {"`PAPI_GRN_SYS` as the default, or with an attach", is_for_whole_cpu},
    {"The kernel's domain on Power, for a user who may not count it", lacks_kernel_domain},
    {"A name that is wrong, or an event that the CPU lacks", is_unknown_name},
    {"A thread or CPU that does not exist", has_no_target},
    {"Calls that crash PAPI", stock_crashed},
    {"Cleaning up a set that has a profile, or an overflow and a failed add", ends_sampling},
    {"Presets after a second `PAPI_library_init`", follows_second_init},
    {"An event that is added after `PAPI_ipc`", follows_a_rate_call},
    {"Presets", is_another_preset},
    {"`PAPI_L1_DCW` on Power10", counts_completed_stores},
    {"`PAPI_BR_` and `PAPI_TLB_` presets on Neoverse", counts_retired_branches_or_walks},
    {"A preset's note", adds_to_a_note},
    {"User-defined events", is_user_defined},
    {"The list of native events", lists_natives},
    {"A native event's description", describes_an_event},
    {"A native event's name", keeps_its_spelling},
    {"The component's information", describes_itself},
};
_Static_assert(LENGTH(rows) <= MAX_ROWS, "a verdict has a flag for each row");

int row_count(void) {
  return LENGTH(rows);
}
const char* row_name(int row) {
  return rows[row].name;
}

int row_for(const Difference* difference) {
  for (int row = 0; row < LENGTH(rows); ++row) {
    if (rows[row].covers(difference)) return row;
  }
  return UNLISTED;
}
