/* OpenMP's parallel regions, whichever runtime tells of them. A thread is busy in the region's body and in
   tasks, and waits for the rest of the region's length. */
#include <string.h>

#include "profile.h"

/* The first thread's time outside MPI, when its last region ended. */
static int64_t serial_before;

static int64_t serial_ticks(const struct ledger_thread* thread) {
  return ledger_busy_ticks(thread, thread->since) - thread->ticks[activity_mpi];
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

                        .path = current_path(),
                        .is_outermost = thread->position == 0 && self.team_depth == 0};
  struct ledger_parallel* const region =
      team->is_outermost && !(program->flags & saw_mpi_finalize) ? parallel_region(thread, site) : NULL;
  if (!region) return true;
  region->sums.serial_before += serial_ticks(thread) - serial_before;
  program->team_size = 0;
  program->team_began = team->began;
  program->mpi_before_team = thread->ticks[activity_mpi];
  program->parallel = offset_of(region);
  return true;
}

void join_team(struct team* team, int position, int size) {
  if (position == 0) team->size = size;
  if (position == 0 && team->is_outermost && program) program->team_size = size;
  if (position != 0) {
    take_position(team->is_outermost ? position : -1);
    inherited_path = team->path;
  }
  ++self.team_depth;
  struct ledger_thread* const thread = self.thread;
  if (!thread) return;
  if (thread->activity == activity_idle)
    switch_to(thread, activity_openmp, team->began > thread->since ? team->began : thread->since);
  if (team->is_outermost) thread->busy_before = ledger_busy_ticks(thread, thread->since);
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

void end_team(const struct team* team) {
  struct ledger_thread* const thread = self.thread;
  if (!thread) return;
  end_wait(thread);
  if (!team->is_outermost) return;
  const int64_t now = thread->since;
  if (program->parallel) ledger_end_region(at_offset(program->parallel), program, whole_team(), now);
  program->parallel = 0;
  serial_before = serial_ticks(thread);
  for (int position = 1; position < team->size && thread_at(position); ++position)
    switch_to(thread_at(position), activity_idle, now);
}
