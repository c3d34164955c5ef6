/* Starting, reading and stopping. These stand in front of PAPI's functions too: the component interface has
   every read of a set go through one array, which a second thread or a signal handler would overwrite, and
   it reads before it stops. None of them allocates or locks, unless a start has to open the set again. */
#include <string.h>
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include "adapter.h"
#include "cpus.h"
#include "originals.h"

enum { NOT_MEASURED = -1, MAX_STRAIGHT_VALUES = 32, MAX_CHANGED_SETS = 16 };

/* Null unless the set is ours, and PAPI's software multiplexer does not run it through others. */
static inline EventSetInfo_t* counted_set(int set) {
  const DynamicArray_t* const sets = &_papi_hwi_system_info.global_eventset_map;
  EventSetInfo_t* const event_set = set >= 0 && set < sets->totalSlots ? sets->dataSlotArray[set] : NULL;
  const int is_counted = event_set != NULL && event_set->CmpIdx >= 0 &&
                         _papi_hwd[event_set->CmpIdx] == &_countwise_vector &&
                         event_set->multiplex.flags != PAPI_MULTIPLEX_FORCE_SW;
  return is_counted ? event_set : NULL;
}

static inline EventSetInfo_t* running_set(int set) {
  EventSetInfo_t* const event_set = counted_set(set);
  return event_set != NULL && (event_set->state & PAPI_RUNNING) ? event_set : NULL;
}

/* The last that this thread started with an overflow or a profile. PAPI knows only of those that it created.
 */
static THREAD_LOCAL_STORAGE_KEYWORD int sampled_set = PAPI_NULL;
/* The latest sets with a threshold that this thread has changed. Their signals come here even if another
   thread starts them. */
static THREAD_LOCAL_STORAGE_KEYWORD int changed_sets[MAX_CHANGED_SETS];
static THREAD_LOCAL_STORAGE_KEYWORD int changed_set_count;

void adapter_note_sampled(int set) {
  int place = 0;
  while (place < changed_set_count && changed_sets[place] != set) ++place;
  if (place == MAX_CHANGED_SETS) --place;
  const int is_longer = place == changed_set_count;
  for (; place > 0; --place) changed_sets[place] = changed_sets[place - 1];
  changed_sets[0] = set;
  changed_set_count += is_longer;
}

EventSetInfo_t* adapter_next_sampled_set(int* cursor) {
  enum { OWN, STARTED, FIRST_CHANGED };
  while (*cursor < FIRST_CHANGED + changed_set_count) {
    const int place = (*cursor)++;
    EventSetInfo_t* event_set = NULL;
    if (place == OWN) {
      const ThreadInfo_t* const thread = _papi_hwi_lookup_thread(0);
      if (thread != NULL) event_set = thread->running_eventset[_countwise_vector.cmp_info.CmpIdx];
    } else {
      event_set = running_set(place == STARTED ? sampled_set : changed_sets[place - FIRST_CHANGED]);
    }
    if (event_set != NULL && (event_set->state & (PAPI_OVERFLOWING | PAPI_PROFILING))) return event_set;
  }
  return NULL;
}

/* The last that this thread started for a thread or CPU that it is attached to. PAPI notes it there. */
static THREAD_LOCAL_STORAGE_KEYWORD int attached_set = PAPI_NULL;

int adapter_has_running_set(int may_be_attached) {
  const ThreadInfo_t* const thread = _papi_hwi_lookup_thread(0);
  return (thread != NULL && thread->running_eventset[_countwise_vector.cmp_info.CmpIdx] != NULL) ||
         (may_be_attached && running_set(attached_set) != NULL);
}

/* PAPI does not tell the component of a second name for an event that the set has. */
static int is_in_order(const EventSetInfo_t* event_set) {
  const adapter_state* const state = event_set->ctl_state;
  int index = 0;
  while (index < event_set->NumberOfEvents && event_set->EventInfoArray[index].pos[0] == index) ++index;
  return index == state->positions && index == event_set->NumberOfEvents;
}

/* PAPI has nothing to do for it but to note that it runs: no timer, no profile, and no other owner. */
static inline int needs_only_marking(const EventSetInfo_t* event_set) {
  const int state = event_set->state;
  return (state & (PAPI_ATTACHED | PAPI_CPU_ATTACHED | PAPI_PROFILING)) == 0 &&
         (!(state & PAPI_OVERFLOWING) || (event_set->overflow.flags & PAPI_OVERFLOW_HARDWARE));
}

static inline void mark(EventSetInfo_t* event_set, int is_running) {
  const int others = event_set->state & ~(PAPI_STOPPED | PAPI_RUNNING);
  if (!is_running) event_set->master->running_eventset[event_set->CmpIdx] = NULL;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  event_set->state = others | (is_running ? PAPI_RUNNING : PAPI_STOPPED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (is_running) event_set->master->running_eventset[event_set->CmpIdx] = event_set;
}

static int is_main_thread(void) {
#ifdef __linux__
  return syscall(SYS_gettid) == getpid();
#else
  return 1;
#endif
}

/* The stock component opens a set again at its start if its creator has used another since, and so counts the
   starter. A worker that takes several sets in turn relies on that. But a main thread that starts its
   workers' sets means to count them. */
static countwise_result follow_starter(EventSetInfo_t* event_set) {
  countwise_set* const set = ((const adapter_state*)event_set->ctl_state)->set;
  /* PAPI notes the last use of such a set with its CPU, and not with its creator. */
  if ((event_set->state & PAPI_CPU_ATTACHED) && event_set->CpuInfo->from_esi == event_set)
    return COUNTWISE_OK;
  if (!countwise_set_counts_another_thread(set)) return COUNTWISE_OK;
  adapter_announce_change(event_set->ctl_state);
  return countwise_set_take_over(set, is_main_thread());
}

/* The baseline is taken before the set is called running, so that a handler never reads it against the last
   run's. */
int PAPI_start(int set) {
  EventSetInfo_t* const event_set = counted_set(set);
  if (event_set == NULL || event_set->NumberOfEvents < 1 || (event_set->state & PAPI_RUNNING) ||
      event_set->master->running_eventset[event_set->CmpIdx] != NULL) {
    return original_start(set);
  }
  adapter_state* const state = event_set->ctl_state;
  countwise_result result =
      event_set->master->from_esi == event_set ? COUNTWISE_OK : follow_starter(event_set);
  if (result == COUNTWISE_OK) result = countwise_set_prepare(state->set);
  if (result != COUNTWISE_OK) return adapter_outcome(adapter_error(result));
  state->is_in_order = is_in_order(event_set);
  if (event_set->state & (PAPI_OVERFLOWING | PAPI_PROFILING)) sampled_set = set;
  if (!needs_only_marking(event_set)) {
    if (event_set->state & (PAPI_ATTACHED | PAPI_CPU_ATTACHED)) attached_set = set;
    state->is_prepared = 1;
    return original_start(set);
  }
  event_set->master->from_esi = event_set;
  mark(event_set, 1);
  state->reads_straight = state->is_in_order;
  result = countwise_set_begin(state->set);
  if (result == COUNTWISE_OK) return PAPI_OK;
  adapter_stop(NULL, state);
  mark(event_set, 0);
  return adapter_outcome(adapter_error(result));
}

/* PAPI's rate calls come here without that. */
int adapter_start(hwd_context_t* context, hwd_control_state_t* control) {
  (void)context;
  adapter_state* const state = control;
  countwise_result result = state->is_prepared ? COUNTWISE_OK : countwise_set_prepare(state->set);
  state->is_prepared = 0;
  state->reads_straight = state->is_in_order;
  if (result == COUNTWISE_OK) result = countwise_set_begin(state->set);
  return result == COUNTWISE_OK ? PAPI_OK : adapter_error(result);
}

/* The counters go off first, so that the last read is not counted. */
int PAPI_stop(int set, long long* values) {
  EventSetInfo_t* const event_set = running_set(set);
  if (event_set == NULL) return original_stop(set, values);
  adapter_state* const state = event_set->ctl_state;
  countwise_set_halt(state->set);
  long long counts[MAX_STRAIGHT_VALUES];
  const int count = event_set->NumberOfEvents;
  if (!state->reads_straight || count > MAX_STRAIGHT_VALUES || !needs_only_marking(event_set) ||
      !countwise_set_read_plainly(state->set, counts)) {
    return original_stop(set, values);
  }
  for (int index = 0; index < count; ++index) {
    event_set->sw_stop[index] = counts[index];
    if (values != NULL) values[index] = counts[index];
  }
  adapter_stop(NULL, state);
  event_set->master->from_esi = event_set;
  mark(event_set, 0);
  return PAPI_OK;
}

int adapter_stop(hwd_context_t* context, hwd_control_state_t* control) {
  (void)context;
  adapter_state* const state = control;
  state->reads_straight = 0;
  countwise_set_stop(state->set);
  return PAPI_OK;
}

/* To PAPI each of our events is one native event, so it has nothing to derive. */
static int read_by(countwise_result (*read)(countwise_set*, long long*), const EventSetInfo_t* event_set,
                   long long* values) {
  const adapter_state* const state = event_set->ctl_state;
  long long by_position[COUNTWISE_MAX_SET_EVENTS];
  const int changes = __atomic_load_n(&state->changes, __ATOMIC_ACQUIRE);
  const countwise_result result = read(state->set, by_position);
  if (__atomic_load_n(&state->changes, __ATOMIC_ACQUIRE) != changes) {
    /* Another thread has stopped and changed the set, so the stop's values are the latest of that run. */
    memmove(values, event_set->sw_stop, sizeof *values * (size_t)event_set->NumberOfEvents);
    return PAPI_OK;
  }
  if (result != COUNTWISE_OK) return adapter_error(result);
  for (int index = 0; index < event_set->NumberOfEvents; ++index) {
    const int position = event_set->EventInfoArray[index].pos[0];
    if (position >= 0 && position < state->positions) values[index] = by_position[position];
  }
  return PAPI_OK;
}

/* In place of _papi_hwi_read, for PAPI_stop and PAPI_read_ts. */
int adapter_read_values(hwd_context_t* context, EventSetInfo_t* event_set, long long* values) {
  if (_papi_hwd[event_set->CmpIdx] != &_countwise_vector) return _papi_hwi_read(context, event_set, values);
  return read_by(countwise_set_read, event_set, values);
}

/* Only PAPI's own dispatch of its timer would come this way. */
int adapter_read(hwd_context_t* context, hwd_control_state_t* control, long long** values, int flags) {
  (void)context;
  (void)flags;
  adapter_state* const state = control;
  *values = state->values;
  return adapter_error(countwise_set_read(state->set, state->values));
}

/* Out of line, so that the usual read saves no registers for it. */
__attribute__((noinline)) static int read_generally(int set, long long* values) {
  const EventSetInfo_t* const event_set = running_set(set);
  if (event_set == NULL || values == NULL) return original_read(set, values);
  return adapter_outcome(read_by(countwise_set_read_provisionally, event_set, values));
}

/* PAPI's own also takes 130 instructions to find the set and to copy its values. */
int PAPI_read(int set, long long* values) {
  const DynamicArray_t* const sets = &_papi_hwi_system_info.global_eventset_map;
  const EventSetInfo_t* const event_set =
      set >= 0 && set < sets->totalSlots ? sets->dataSlotArray[set] : NULL;
  if (event_set != NULL && event_set->CmpIdx == 0 && adapter_is_default && values != NULL) {
    const adapter_state* const state = event_set->ctl_state;
    if (state->reads_straight && countwise_set_read_plainly(state->set, values)) return PAPI_OK;
  }
  return read_generally(set, values);
}

int adapter_reset(hwd_context_t* context, hwd_control_state_t* control) {
  (void)context;
  countwise_set_reset(((adapter_state*)control)->set);
  return PAPI_OK;
}

/* Leaves the set's counts at zero. For a stopped set, PAPI's own accum copies the last stop's values and then
   resets, which would drop the counts of a run that another thread or a handler has started in between. */
static int take_values(int set, long long* values) {
  const EventSetInfo_t* const event_set = counted_set(set);
  if (event_set == NULL) return original_accum(set, values);
  if (event_set->state & PAPI_RUNNING)
    return adapter_outcome(read_by(countwise_set_read_and_reset, event_set, values));
  for (int index = 0; index < event_set->NumberOfEvents; ++index)
    values[index] = __atomic_exchange_n(&event_set->sw_stop[index], 0, __ATOMIC_RELAXED);
  return PAPI_OK;
}

/* PAPI's own would add up the -1 of a value that was not measured. Here a sum that has nothing in it yet
   becomes -1, and stays so until there is something to add. */
int PAPI_accum(int set, long long* sums) {
  adapter_state* const state = adapter_state_of(set);
  if (state == NULL || sums == NULL) return original_accum(set, sums);
  const int count = _papi_hwi_lookup_EventSet(set)->NumberOfEvents;
  long long values[count + 1];
  for (int index = 0; index < count; ++index) values[index] = 0;
  const int result = take_values(set, values);
  for (int index = 0; index < count && result == PAPI_OK; ++index) {
    if (values[index] != NOT_MEASURED) {
      const int is_empty = state->has_marked_a_sum && sums[index] == NOT_MEASURED;
      sums[index] = (is_empty ? 0 : sums[index]) + values[index];
    } else if (sums[index] == 0) {
      sums[index] = NOT_MEASURED;
      state->has_marked_a_sum = 1;
    }
  }
  return result;
}

/* A written value would come back as a count that was never measured. */
int adapter_write(hwd_context_t* context, hwd_control_state_t* control, long long* values) {
  (void)context;
  (void)control;
  (void)values;
  return PAPI_ENOSUPP;
}
