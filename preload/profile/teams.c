/* OpenMP's parallel regions, whichever runtime tells of them. A thread is busy in the region's body and in
   tasks, and waits for the rest of the region's length. */
#include <string.h>

#include "profile.h"

/* The first thread's time outside MPI, when its last region ended. */
static int64_t serial_before;

static int64_t busy_ticks(const struct ledger_thread* thread) {
  const int64_t* const ticks = thread->ticks;
  return ticks[activity_computing] + ticks[activity_mpi] + ticks[activity_io] + ticks[activity_sleep];
}

static int64_t serial_ticks(const struct ledger_thread* thread) {
  return busy_ticks(thread) - thread->ticks[activity_mpi];
}

static struct ledger_parallel* parallel_region(struct ledger_thread* thread, uintptr_t site) {
  struct ledger_parallel* region = find_entry(thread->buckets, kind_parallel, 0, site);
  if (region) return region;
  region = add_entry(thread->buckets, kind_parallel, 0, site, sizeof *region);
  if (region) region->code = code_at(site);
  return region;
}

void forget_parallel_regions(void) {
  struct ledger_thread* const first = thread_at(0);
  if (!first) return;
  serial_before = serial_ticks(first);
  for (unsigned bucket = 0; bucket < ledger_buckets; ++bucket) {
    for (uint32_t offset = first->buckets[bucket]; offset != 0;) {
      struct ledger_parallel* const region = at_offset(offset);
      if (region->entry.kind == kind_parallel) memset(&region->sums, 0, sizeof region->sums);
      offset = region->entry.next;
    }
  }
}

bool begin_team(struct team* team, uintptr_t site) {
  start_profiling();
  struct ledger_thread* const thread = computing_thread(FRAME);
  if (!thread) return false;
  raise_flag(saw_openmp);
  begin_wait(thread, wait_at(thread, activity_openmp, 0), UINTPTR_MAX);
  *team = (struct team){.site = site,
                        .began = thread->since,
                        .mpi_before = thread->ticks[activity_mpi],
                        .path = current_path(),
                        .is_outermost = thread->position == 0 && self.team_depth == 0};
  return true;
}

void join_team(struct team* team, int position, int size) {
  if (position == 0) team->size = size;
  if (position != 0) {
    take_position(team->is_outermost ? position : -1);
    inherited_path = team->path;
  }
  ++self.team_depth;
  struct ledger_thread* const thread = self.thread;
  if (!thread) return;
  if (thread->activity == activity_idle)
    switch_to(thread, activity_openmp, team->began > thread->since ? team->began : thread->since);
  if (team->is_outermost) thread->busy_before = busy_ticks(thread);
  end_wait(thread);
}

/* Only the team that the first thread leads is told when its region ends. The others are idle from here on.
 */
void leave_team(uintptr_t site, bool waits_for_end) {
  --self.team_depth;
  struct ledger_thread* const thread = self.thread;
  if (!thread) return;
  if (thread->activity == activity_computing)
    begin_wait(thread, wait_at(thread, activity_openmp, site), UINTPTR_MAX);
  if (!waits_for_end) switch_to(thread, activity_idle, thread->since);
}

static void add_call(struct ledger_parallel* region, const struct team* team, int64_t now) {
  const struct ledger_thread* const first = thread_at(0);
  int64_t busy = 0, longest = 0;
  for (int position = 0; position < team->size && thread_at(position); ++position) {
    const int64_t own = busy_ticks(thread_at(position)) - thread_at(position)->busy_before;
    busy += own;
    if (own > longest) longest = own;
  }
  ++region->sums.calls;
  if (team->size > region->sums.threads) region->sums.threads = team->size;
  region->sums.elapsed += now - team->began;
  region->sums.busy += busy;
  region->sums.imbalance += team->size * longest - busy;
  region->sums.scheduling += team->size * (now - team->began - longest);
  region->sums.mpi += first->ticks[activity_mpi] - team->mpi_before;
  region->sums.serial_before += first->busy_before - team->mpi_before - serial_before;
}

void end_team(const struct team* team) {
  struct ledger_thread* const thread = self.thread;
  if (!thread) return;
  end_wait(thread);
  if (!team->is_outermost) return;
  const int64_t now = thread->since;
  struct ledger_parallel* const region =
      program->flags & saw_mpi_finalize ? NULL : parallel_region(thread, team->site);
  if (region) add_call(region, team, now);
  serial_before = serial_ticks(thread);
  for (int position = 1; position < team->size && thread_at(position); ++position)
    switch_to(thread_at(position), activity_idle, now);
}
