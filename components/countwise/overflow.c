/* Overflow, and with it PAPI_profil: the counters' interrupts, and PAPI's own timer. */
#include <errno.h>
#include <signal.h>

#include "adapter.h"

enum { VECTOR_BITS = 64 };

static int has_handler;
static int has_no_counters;

void adapter_offer_interrupts(void) {
  PAPI_component_info_t* const info = &_countwise_vector.cmp_info;
  info->hardware_intr = 1;
  info->hardware_intr_sig = SIGRTMIN + 2; /* the one that profilers know from PAPI's own component */
  has_no_counters = info->num_cntrs == 0;
}

/* PAPI allows as many overflows as there are counters, but software events interrupt without one. */
void adapter_allow_overflows(int events) {
  PAPI_component_info_t* const info = &_countwise_vector.cmp_info;
  if (has_no_counters && info->num_cntrs < events) info->num_cntrs = events;
}

/* The handler stays until shutdown, since another thread's signal may be on its way. */
static int install_handler(void) {
  const PAPI_component_info_t* const info = &_countwise_vector.cmp_info;
  int result = PAPI_OK;
  _papi_hwi_lock(COMPONENT_LOCK);
  if (!has_handler) result = _papi_hwi_start_signal(info->hardware_intr_sig, NEED_CONTEXT, info->CmpIdx);
  has_handler = result == PAPI_OK;
  _papi_hwi_unlock(COMPONENT_LOCK);
  return result;
}

void adapter_release_signal(void) {
  if (has_handler) _papi_hwi_stop_signal(_countwise_vector.cmp_info.hardware_intr_sig);
  has_handler = 0;
}

/* By the events' codes: PAPI does not renew their indexes when one is removed. */
static int apply_thresholds(EventSetInfo_t* event_set) {
  EventSetOverflowInfo_t* const overflow = &event_set->overflow;
  int thresholds[COUNTWISE_MAX_SET_EVENTS] = {0};
  for (int entry = 0; entry < overflow->event_counter; ++entry) {
    const int index = _papi_hwi_lookup_EventCodeIndex(event_set, (unsigned int)overflow->EventCode[entry]);
    if (index < 0) return PAPI_ENOEVNT;
    const int position = event_set->EventInfoArray[index].pos[0];
    if (position < 0 || position >= VECTOR_BITS) return PAPI_ECOUNT;
    thresholds[position] = overflow->threshold[entry];
  }
  const adapter_state* const state = event_set->ctl_state;
  return adapter_error(
      countwise_set_overflow(state->set, thresholds, _countwise_vector.cmp_info.hardware_intr_sig));
}

/* PAPI_cleanup_eventset ends every overflow, and then fails if a profile that rested on one is left. */
static void end_profiles_with_last_overflow(EventSetInfo_t* event_set) {
  if (event_set->overflow.event_counter > 0 || event_set->profile.event_counter == 0) return;
  event_set->profile.event_counter = 0;
  event_set->profile.flags = 0;
  event_set->state &= ~PAPI_PROFILING;
}

int adapter_set_overflow(EventSetInfo_t* event_set, int event_index, int threshold) {
  EventSetOverflowInfo_t* const overflow = &event_set->overflow;
  const int had_others = (event_set->state & PAPI_OVERFLOWING) != 0;
  int result = apply_thresholds(event_set);
  if (threshold == 0) end_profiles_with_last_overflow(event_set);
  if (result == PAPI_OK && threshold > 0) result = install_handler();
  adapter_state* const state = event_set->ctl_state;
  if (result == PAPI_OK && overflow->handler != _papi_hwi_dummy_handler)
    state->overflow_handler = overflow->handler;
  if (result == PAPI_OK || threshold == 0) return result;
  /* PAPI has already recorded the request, and does not take it back. */
  if (overflow->EventIndex[overflow->event_counter - 1] == event_index) --overflow->event_counter;
  overflow->handler = !had_others                       ? NULL
                      : state->overflow_handler != NULL ? state->overflow_handler
                                                        : _papi_hwi_dummy_handler;
  overflow->flags = had_others ? overflow->flags | PAPI_OVERFLOW_HARDWARE : 0;
  return result;
}

/* PAPI's own dispatch takes an event's place among the overflows for its place among the profiles, and
   crashes if a set has both. */
static void dispatch_beside_profiles(_papi_hwi_context_t context, EventSetInfo_t* event_set, int position) {
  void* const address = GET_OVERFLOW_ADDRESS(context);
  for (int entry = 0; entry < event_set->profile.event_counter; ++entry) {
    const int index =
        _papi_hwi_lookup_EventCodeIndex(event_set, (unsigned int)event_set->profile.EventCode[entry]);
    if (index < 0 || event_set->EventInfoArray[index].pos[0] != position) continue;
    _papi_hwi_dispatch_profile(event_set, address, 0, entry);
    return;
  }
  const adapter_state* const state = event_set->ctl_state;
  if (state->overflow_handler != NULL)
    state->overflow_handler(event_set->EventSetIndex, address, (long long)(1ULL << position),
                            context.ucontext);
}

static void dispatch_interrupt(_papi_hwi_context_t context, ThreadInfo_t* thread,
                               const adapter_state* state) {
  const int source = ((siginfo_t*)context.si)->si_fd;
  const int position = countwise_set_pause(state->set, source);
  if (position < 0) return;
  const int index = _countwise_vector.cmp_info.CmpIdx;
  EventSetInfo_t* const event_set = thread->running_eventset[index];
  int is_hardware = 0;
  if (event_set->state & PAPI_PROFILING) {
    dispatch_beside_profiles(context, event_set, position);
  } else {
    _papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), &is_hardware,
                                       (long long)(1ULL << position), 0, &thread, index);
  }
  /* The program's handler may have stopped the set. */
  if (thread->running_eventset[index] == event_set) countwise_set_resume(state->set, source);
}

void adapter_dispatch_timer(int signal_number, hwd_siginfo_t* signal_info, void* machine_context) {
  const PAPI_component_info_t* const info = &_countwise_vector.cmp_info;
  _papi_hwi_context_t context = {signal_info, machine_context};
  ThreadInfo_t* thread = _papi_hwi_lookup_thread(0);
  const EventSetInfo_t* const event_set = thread == NULL ? NULL : thread->running_eventset[info->CmpIdx];
  if (event_set == NULL) return;
  const int program_errno = errno;
  const int by_hardware = (event_set->overflow.flags & PAPI_OVERFLOW_HARDWARE) != 0;
  if (signal_number == info->hardware_intr_sig) {
    if (by_hardware) dispatch_interrupt(context, thread, event_set->ctl_state);
  } else if (!by_hardware) {
    _papi_hwi_dispatch_overflow_signal(&context, GET_OVERFLOW_ADDRESS(context), NULL, 0, 0, &thread,
                                       info->CmpIdx);
  }
  errno = program_errno;
}
