/* One call of MPI: it is passed on as it came, and its time and size go to the line that made it. */
#include "mpi_call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define RARE __attribute__((noinline, cold)) static

enum { mpi_error_other = 16 };

static bool is_between_init_and_finalize;
/* The bytes of the requests that were started since the last was completed. */
static PER_THREAD struct {
  double bytes;
  bool has_completed;
  int64_t poll_ended; /* if the last call was a poll that found nothing */
  struct ledger_mpi* poll;
} pending;

/* With its exact number of arguments: on Power, a function that is given too few writes to its caller's
 * frame. */
ALWAYS_INLINE word forward(const struct mpi_symbol* symbol, const word* a) {
  void* const real = symbol->real;
  /* clang-format off */
#define WITH(types, ...) return ((word(*) types)real)(__VA_ARGS__)
  switch (symbol->arguments) {
    case 0: WITH((void), );
    case 1: WITH((word), a[0]);
    case 2: WITH((word, word), a[0], a[1]);
    case 3: WITH((word, word, word), a[0], a[1], a[2]);
    case 4: WITH((word, word, word, word), a[0], a[1], a[2], a[3]);
#define FOUR word, word, word, word
    case 5: WITH((FOUR, word), a[0], a[1], a[2], a[3], a[4]);
    case 6: WITH((FOUR, word, word), a[0], a[1], a[2], a[3], a[4], a[5]);
    case 7: WITH((FOUR, word, word, word), a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
#define FIRST_EIGHT a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]
    case 8: WITH((FOUR, FOUR), FIRST_EIGHT);
    case 9: WITH((FOUR, FOUR, word), FIRST_EIGHT, a[8]);
    case 10: WITH((FOUR, FOUR, word, word), FIRST_EIGHT, a[8], a[9]);
    case 11: WITH((FOUR, FOUR, word, word, word), FIRST_EIGHT, a[8], a[9], a[10]);
    case 12: WITH((FOUR, FOUR, FOUR), FIRST_EIGHT, a[8], a[9], a[10], a[11]);
    default: WITH((FOUR, FOUR, FOUR, word), FIRST_EIGHT, a[8], a[9], a[10], a[11], a[12]);
  }
  /* clang-format on */
}

static bool has_succeeded(const struct mpi_symbol* symbol, const word* arguments, word result) {
  if (symbol->error < 0) return (int)result == 0;
  const int* const error = (const int*)arguments[symbol->error];
  return !error || *error == 0;
}

static int integer_at(const struct mpi_symbol* symbol, const word* arguments, int position) {
  return symbol->error < 0 ? (int)arguments[position] : *(const int*)arguments[position];
}

static word handle_at(const struct mpi_symbol* symbol, const word* arguments, int position) {
  return symbol->error < 0 ? arguments[position] : *(const unsigned*)arguments[position];
}

static int64_t count_in(const struct mpi_symbol* symbol, word array, int index) {
  return symbol->has_large_counts ? ((const int64_t*)array)[index] : ((const int*)array)[index];
}

/* Negative if it is not known. It looks only at arguments that MPI has used, since the others may be null. */
ALWAYS_INLINE int64_t bytes_of_call(const struct mpi_symbol* symbol, const word* arguments,
                                    const struct communicator* communicator) {
  const struct mpi_function* const function = symbol->function;
  const bool is_fortran = symbol->error >= 0;
  if (function->data == no_data || (communicator && communicator->size == 0)) return -1;
  if (function->data == peer_data && integer_at(symbol, arguments, function->peer) < 0) return -1;
  if (function->data == leaf_data && communicator &&
      integer_at(symbol, arguments, function->peer) == communicator->rank)
    return 0;
  const word counts = arguments[function->count];
  int64_t count = 0;
  if (function->data == own_data && communicator) {
    count = count_in(symbol, counts, communicator->rank);
  } else if (function->data == all_data && communicator) {
    for (int rank = 0; rank < communicator->size; ++rank) count += count_in(symbol, counts, rank);
  } else {
    count = is_fortran                 ? count_in(symbol, counts, 0)
            : symbol->has_large_counts ? (int64_t)counts
                                       : (int)counts;
    if (function->data == each_data && communicator) count *= communicator->size;
  }
  return count <= 0 ? 0 : count * bytes_of_type(handle_at(symbol, arguments, function->type), is_fortran);
}

/* Every rank keeps the calls whose names are least, so that they can be matched with no message between them.
 */
static void keep_call(struct ledger_mpi* site, const struct communicator* communicator, int64_t ticks) {
  /* With no lock, since threads that call at once have no order that is the same in all ranks anyway. */
  const uint64_t number = __atomic_load_n(&communicator->group->calls, __ATOMIC_RELAXED);
  __atomic_store_n(&communicator->group->calls, number + 1, __ATOMIC_RELAXED);
  const uint64_t name = mixed(communicator->group->entry.key + (number << 8 | site->wait.entry.variant));
  if (!site->kept && program->used_bytes < ledger_program_bytes / 2)
    site->kept = offset_of(allocate(ledger_kept_calls * sizeof(struct ledger_call)));
  if (!site->kept) return;
  struct ledger_call* const kept = at_offset(site->kept);
  const bool is_at_limit = site->kept_count == ledger_kept_calls;
  if (is_at_limit && name >= kept[site->kept_greatest].name) return;
  kept[is_at_limit ? site->kept_greatest : site->kept_count++] =
      (struct ledger_call){name, ticks, communicator->size};
  for (uint32_t index = 0; index < site->kept_count; ++index) {
    if (kept[index].name > kept[site->kept_greatest].name) site->kept_greatest = index;
  }
}

static void note_request(double bytes) {
  pending.bytes = (pending.has_completed ? 0 : pending.bytes) + bytes;
  pending.has_completed = false;
}

static void note_call(struct ledger_mpi* site, const struct mpi_symbol* symbol, const word* arguments,
                      int64_t ticks) {
  const struct mpi_function* const function = symbol->function;
  const struct communicator* const communicator =
      function->communicator < 0
          ? NULL
          : communicator_of(handle_at(symbol, arguments, function->communicator), symbol->error >= 0);
  const int64_t bytes = bytes_of_call(symbol, arguments, communicator);
  const double most = bytes < 0 ? 0 : (double)bytes;
  switch (function->kind) {
    case is_collective:
      if (communicator && communicator->group) keep_call(site, communicator, ticks);
      break;
    case is_start_send:
    case is_start_receive:
      note_request(most);
      break;
    case is_start_other:
      note_request(INFINITY);
      break;
    case is_complete:
      site->most_bytes += pending.bytes;
      pending.has_completed = true;
      break;
    case is_exchange: {
      /* Its other half has the next four arguments but one. */
      const struct mpi_function receive = {.data = plain_data, .count = 6, .type = 7};
      const struct mpi_symbol half = {
          .function = &receive, .error = symbol->error, .has_large_counts = symbol->has_large_counts};
      site->most_bytes += (double)llabs(bytes_of_call(&half, arguments, NULL));
      break;
    }
    default:
      break;
  }
  site->most_bytes += most;
  if (bytes < 0) return;
  const int power = bytes <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)bytes - 1);
  struct ledger_size* const size = &site->sizes[power < ledger_sizes ? power : ledger_sizes - 1];
  if (size->calls++ == 0 || ticks < size->shortest) size->shortest = ticks;
  site->bytes += bytes;
  ++site->sized_calls;
}

static enum ledger_pattern pattern_of(enum mpi_kind kind) {
  switch (kind) {
    case is_send:
    case is_exchange:
      return pattern_send;
    case is_receive:
      return pattern_receive;
    case is_start_receive:
      return pattern_start_receive;
    case is_probe:
    case is_start_send:
    case is_complete:
      return pattern_complete;
    case is_collective:
      return pattern_collective;
    case is_poll:
      return pattern_poll;
    default:
      return pattern_unknown;
  }
}

/* When room runs short, a function's further lines share one record. */
RARE struct ledger_mpi* add_site(struct ledger_thread* thread, const struct mpi_function* function,
                                 uintptr_t caller) {
  if (program->used_bytes > ledger_program_bytes / 8 * 5) caller = 0;
  struct ledger_mpi* site = find_entry(thread->buckets, kind_mpi, function->index, caller);
  if (site) return site;
  const struct ledger_code code = code_at(caller);
  site = add_entry(thread->buckets, kind_mpi, function->index, caller, sizeof *site);
  if (!site) return NULL;
  prepare_wait(&site->wait, activity_mpi);
  site->code = code;
  site->pattern = pattern_of(function->kind);
  strncpy(site->function, function->name, sizeof site->function - 1);
  return site;
}

/* What the process has read and written so far is added to the bytes that are not the program's, or taken
 * off. */
static void add_foreign_bytes(int sign) {
  char text[256];
  const char* const written =
      read_small_file("/proc/self/io", text, sizeof text) ? strstr(text, "wchar:") : NULL;
  if (!written) return;
  __atomic_fetch_add(&program->foreign_read, sign * strtoll(text + strlen("rchar:"), NULL, 10),
                     __ATOMIC_RELAXED);
  __atomic_fetch_add(&program->foreign_written, sign * strtoll(written + strlen("wchar:"), NULL, 10),
                     __ATOMIC_RELAXED);
}

__attribute__((noinline)) static word only_forward(const struct mpi_symbol* symbol, const word* arguments) {
  return forward(symbol, arguments);
}

/* The time that is profiled runs from the end of MPI_Init to the start of MPI_Finalize. */
RARE word begin_or_end(const struct mpi_symbol* symbol, const word* arguments, uintptr_t caller) {
  const bool begins = symbol->function->kind == is_init;
  if (!begins && is_between_init_and_finalize) {
    is_between_init_and_finalize = false;
    end_window();
    raise_flag(saw_mpi_finalize);
  }
  add_foreign_bytes(-1);
  struct ledger_thread* const thread = enter_wait(activity_mpi, 0, FRAME);
  const word result = only_forward(symbol, arguments);
  const bool has_begun =
      begins && program && !(program->flags & saw_mpi_init) && has_succeeded(symbol, arguments, result);
  if (has_begun) meet_mpi(caller);
  leave_wait(thread);
  if (program) add_foreign_bytes(1);
  if (!has_begun) return result;
  raise_flag(saw_mpi_init);
  begin_window();
  is_between_init_and_finalize = true;
  return result;
}

/* A program that tests a weak MPI function finds this library's. It gets an error, and is not ended. */
static word fail_for_want_of_mpi(const struct mpi_symbol* symbol, const word* arguments) {
  if (symbol->error >= 0 && arguments[symbol->error]) *(int*)arguments[symbol->error] = mpi_error_other;
  return mpi_error_other;
}

RARE word call_without_site(const struct mpi_symbol* symbol, const word* arguments, uintptr_t caller) {
  const enum mpi_kind kind = symbol->function->kind;
  if (kind == is_init || kind == is_finalize) return begin_or_end(symbol, arguments, caller);
  if (!(program->flags & saw_mpi_init)) raise_flag(has_unseen_mpi);
  struct ledger_thread* const thread =
      enter_wait(kind == is_file || kind == is_file_for_all ? activity_io : activity_mpi, 0, FRAME);
  const word result = only_forward(symbol, arguments);
  const int64_t ticks = thread && thread == self.thread ? end_wait(thread) : 0;
  if (ticks > 0 && kind == is_file_for_all && is_between_init_and_finalize && thread->position == 0)
    program->collective_io += ticks;
  return result;
}

/* Where MPI was loaded privately, as under Python, another library may have serial stubs by the same names.
   So each caller has its own definition, and only a real MPI's calls are followed. */
__attribute__((noinline)) static word call_for_this_caller(struct mpi_symbol* symbol, const word* arguments,
                                                           uintptr_t caller) {
  static PER_THREAD struct binding {
    const struct mpi_symbol* symbol;
    uintptr_t caller;
    void* real;
    bool is_mpi;
  } bindings[128];
  struct binding* const binding = &bindings[ledger_bucket_of(caller) % 128];
  if (binding->symbol != symbol || binding->caller != caller) {
    start_profiling();
    void* const real = any_definition(symbol->name, caller);
    if (!real) return fail_for_want_of_mpi(symbol, arguments);
    if (is_defined_for_all(symbol->name)) symbol->real = real;
    struct loaded_object object;
    void* const library = find_object((uintptr_t)real, &object) ? handle_of(&object) : NULL;
    *binding = (struct binding){symbol, caller, real,
                                symbol->real || (library && definition_in(library, "PMPI_Comm_rank"))};
  }
  struct mpi_symbol bound = *symbol;
  bound.real = binding->real;
  return binding->is_mpi ? call_mpi(&bound, arguments, caller) : only_forward(&bound, arguments);
}

/* To poll again at once, or to sleep until the next poll, is to wait. */
static void join_to_last_poll(struct ledger_thread* thread, struct ledger_mpi* site) {
  const int64_t gap = thread->since - pending.poll_ended;
  if (gap < ticks_per_microsecond) {
    thread->ticks[activity_computing] -= gap;
    thread->since = thread->wait_began = pending.poll_ended;
  } else if (gap < 100 * ticks_per_microsecond) {
    site->between_polls += gap;
  }
}

struct ledger_mpi* begin_sleep_between_polls(uintptr_t frame) {
  struct ledger_thread* const thread = pending.poll_ended ? computing_thread(frame) : NULL;
  if (!thread || now_in_ticks() - pending.poll_ended > 20 * ticks_per_microsecond) return NULL;
  begin_wait(thread, &pending.poll->wait, frame);
  return pending.poll;
}

void end_sleep_between_polls(struct ledger_mpi* site) {
  if (!self.thread) return;
  site->ticks += end_wait(self.thread);
  --site->wait.calls;
  pending.poll_ended = self.thread->since;
}

word call_mpi(struct mpi_symbol* symbol, const word* arguments, uintptr_t caller) {
  if (!symbol->real) return call_for_this_caller(symbol, arguments, caller);
  const struct mpi_function* const function = symbol->function;
  if (function->kind == is_free) forget_handles(function->type >= 0);
  struct ledger_thread* const thread = computing_thread(FRAME);

  struct ledger_mpi* site = NULL;
  if (thread && is_between_init_and_finalize && function->kind > is_file) {
    site = find_entry(thread->buckets, kind_mpi, function->index, caller);
    if (!site) site = add_site(thread, function, caller);
  }
  if (!site) return thread ? call_without_site(symbol, arguments, caller) : only_forward(symbol, arguments);

  begin_wait(thread, &site->wait, FRAME);
  if (function->kind == is_poll && pending.poll_ended) join_to_last_poll(thread, site);
  const word result = forward(symbol, arguments);
  if (thread != self.thread) return result;
  const int64_t ticks = end_wait(thread);
  site->ticks += ticks;
  const bool has_found_nothing =
      function->kind == is_poll && arguments[function->count] && *(const int*)arguments[function->count] == 0;
  pending.poll_ended = has_found_nothing ? thread->since : 0;
  if (has_found_nothing) pending.poll = site;
  if (has_succeeded(symbol, arguments, result)) note_call(site, symbol, arguments, ticks);
  return result;
}
