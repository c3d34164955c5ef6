/* What each thread did between two moments: in the time that is profiled, and in the program's own regions.
 */
#include <string.h>

#include "profile.h"

enum { deepest_region = 64 };

struct open_region {
  const struct ledger_name* path;
  struct ledger_span* span;
  unsigned depth; /* a call inside itself is part of the outer call */
};

PER_THREAD uint32_t inherited_path;
static PER_THREAD struct open_region open_regions[deepest_region];
static PER_THREAD unsigned open_count, too_deep;

static struct ledger_span* span_of(struct ledger_thread* thread, uint32_t path) {
  struct ledger_span* span = find_entry(thread->buckets, kind_span, 0, path);
  if (span) return span;
  /* The last of the room is kept for the whole run's. */
  if (path != 0 && program->used_bytes > ledger_program_bytes / 4 * 3) return raise_flag(is_full), NULL;
  span = add_entry(thread->buckets, kind_span, 0, path, sizeof *span + 2 * head->words * sizeof(int64_t));
  if (!span) return NULL;
  span->words = offset_of(span + 1);
  span->credit = reads_in_credit * ticks_per_read;
  return span;
}

static void add_account(struct ledger_span* span, const struct ledger_thread* thread, int sign, int64_t now,
                        bool is_read) {
  for (uint32_t activity = 0; activity < activity_count; ++activity)
    span->ticks[activity] += sign * ledger_ticks_in(thread, activity, now);
  if (!is_read || !thread->words) return;
  span->read_computing += sign * thread->read_computing;
  for (uint32_t activity = 0; activity < activity_count; ++activity)
    span->unread[activity] += sign * thread->unread[activity];
  int64_t* const sums = at_offset(span->words);
  const int64_t* const words = at_offset(thread->words);
  for (unsigned word = 0; word < 2 * head->words; ++word) sums[word] += sign * words[word];
}

static void mark_window(int sign) {
  look_at_threads(sign < 0);
  const int64_t now = now_in_ticks();
  for (unsigned index = 0; index < program->thread_count; ++index) {
    struct ledger_thread* const thread = at_offset(program->threads[index]);
    struct ledger_span* const span = span_of(thread, 0);
    if (!span) continue;
    if (sign < 0) {
      *span = (struct ledger_span){.entry = span->entry, .words = span->words, .began = now};
      memset(at_offset(span->words), 0, 2 * head->words * sizeof(int64_t));
    }
    add_account(span, thread, sign, now, true);
    span->is_open = span->is_read = span->is_for_team = sign < 0;
    span->team_elapsed = now - span->began;
  }
}

void begin_window(void) {
  forget_parallel_regions();
  mark_window(-1);
}

void end_window(void) {
  mark_window(1);
}

/* Outside a parallel region the team's other threads are idle, so their accounts stand still. */
static void mark_region(struct ledger_span* own, int sign) {
  const uint32_t path = (uint32_t)own->entry.key;
  const int64_t now = now_in_ticks();
  int position = 0;
  for (struct ledger_thread* thread = self.thread; thread;
       thread = own->is_for_team ? thread_at(++position) : NULL) {
    struct ledger_span* const span = position == 0 ? own : span_of(thread, path);
    if (own->is_read) read_counters(thread, NULL);
    if (span) add_account(span, thread, sign, now, own->is_read);
  }
  own->is_open = sign < 0;
  if (sign < 0) {
    own->began = now;
    ++own->calls;
    if (own->is_read) pay_for_reads(&own->credit, position > 1 ? position : 1);
  } else {
    *(own->is_for_team ? &own->team_elapsed : &own->elapsed) += now - own->began;
    own->credit += now - own->began;
  }
}

uint32_t current_path(void) {
  return open_count > 0 ? offset_of(open_regions[open_count - 1].path) : inherited_path;
}

static struct open_region* open_region_named(const char* name, size_t length) {
  for (struct open_region* region = open_regions; region < open_regions + open_count; ++region) {
    if (region->path->length == length && memcmp(region->path + 1, name, length) == 0) return region;
  }
  return NULL;
}

static void begin_region(const char* name, size_t length) {
  const bool has_room = open_count < deepest_region && program->used_bytes < ledger_program_bytes / 8 * 7;
  const struct ledger_name* const path =
      has_room ? name_entry(kind_path, current_path(), name, length) : NULL;
  struct ledger_span* const span = path ? span_of(self.thread, offset_of(path)) : NULL;
  if (!span) {
    raise_flag(is_full);
    ++too_deep;
    return;
  }
  span->is_for_team = self.thread->position == 0 && self.team_depth == 0;
  span->is_read = span->credit >= 0;
  mark_region(span, -1);
  open_regions[open_count++] = (struct open_region){path, span, 1};
}

/* libcountwise calls this for each begin and end of a region. Gives 1 if it took the call, 0 if this process
   is not profiled, and -1 for the end of a region that is not open. */
EXPORTED int countwise_profile_region(const char* name, size_t length, int begins) {
  start_profiling();
  if (!program) return 0;
  if (!self.thread) return 1;
  struct open_region* const region = open_region_named(name, length);
  if (!region && !begins) return too_deep > 0 ? (--too_deep, 1) : -1;
  if (!region) {
    begin_region(name, length);
  } else if (begins) {
    ++region->depth;
  } else if (--region->depth == 0) {
    mark_region(region->span, 1);
    memmove(region, region + 1, (size_t)(open_regions + --open_count - region) * sizeof *region);
  }
  return 1;
}
