#include "analysis/repeated_jobs.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/merge.hpp"

namespace countwise {
namespace {

// Each rank's threads become further threads of the run, in programs of their own.
void copy_regions(const Report& job, Id run, Dataset& runs) {
  Dataset own = select(
      *job.dataset, [](const Process& /*any*/) { return true; },
      [&](const Row& row) {
        return is_region_row(*job.dataset, row) && job.regions.job.member_with(*job.dataset, row) != nullptr;
      });
  RowCopier copier(own, runs);
  std::map<std::pair<Id, int>, int> programs;
  for (Row& row : own.rows) {
    Location thread = own.locations[row.location];
    copier.take_as(thread.process, run);
    thread.number = static_cast<int>(row.location);
    thread.program = programs.try_emplace({thread.process, thread.program}, programs.size()).first->second;
    row.location = own.locations.id_of(thread);
    runs.rows.push_back(copier.copy_of(std::move(row)));
  }
}

}  // namespace

void RepeatedJobs::add(const Report& job) {
  const std::size_t ranks = job.job.members.size() + job.job.missing.size();
  if (job.is_whole && ranks_ != 0 && ranks != ranks_) {
    throw Error(Cause::bad_request,
                formatted("These jobs have {} and {} ranks, so they are no repeats of one.", ranks_, ranks),
                "Report on one of their folders, or give them all to \"countwise scaling\".");
  }
  if (job.is_whole) ranks_ = ranks;
  has_mean_ = has_mean_ && job.profile.empty() && !job.time && job.job.facts.kind == ResultKind::counts;

  const auto id = static_cast<Id>(runs_.processes.size());
  Process& run = runs_.processes.emplace_back(job.job.facts);
  if (run.rank) {
    run.subject += formatted(" ({} on {})", counted(ranks, "rank"), counted(job.job.hosts(), "host"));
    run.host.clear();
  }
  run.rank.reset();
  run.is_repeat = true;
  run.is_from_merge = run.spread = false;
  if (job.job.is_merged) run.notes = job.notes;
  if (!job.is_whole && !run.has_failed() && run.cut_off.empty())
    run.cut_off = "the results of its ranks are not all whole";
  if (!has_mean_ || job.by_member.empty()) return;
  std::vector<const Row*> wholes;
  wholes.reserve(job.by_member.size());
  for (const auto& [number, row] : job.by_member) wholes.push_back(&row);
  RowCopier copier(*job.dataset, runs_);
  copier.take_as(job.dataset->locations[wholes.front()->location].process, id);
  runs_.rows.push_back(copier.copy_of(fold(*job.dataset, wholes, job.job.silent)));
  copy_regions(job, id, runs_);
}

Report RepeatedJobs::mean(ReportView view) && {
  // The jobs are cut to these already.
  view.selection.ranks = view.selection.threads = {};
  view.is_one_file = true;
  return report_of(std::move(runs_), std::move(view));
}

// The quickest first. If all failed, it is all of them.
std::vector<std::size_t> RepeatedJobs::sound_runs() const {
  std::vector<std::size_t> all(runs_.processes.size()), sound;
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(all, {}, [&](std::size_t run) { return runs_.processes[run].seconds; });
  std::ranges::copy_if(all, std::back_inserter(sound), [&](std::size_t run) {
    return !runs_.processes[run].has_failed() && runs_.processes[run].cut_off.empty();
  });
  return sound.empty() ? all : sound;
}

std::size_t RepeatedJobs::median() const {
  const std::vector<std::size_t> runs = sound_runs();
  return runs[(runs.size() - 1) / 2];
}

void RepeatedJobs::add_notes_to(Report& typical) const {
  const std::vector<std::size_t> runs = sound_runs();
  typical.notes.insert(
      typical.notes.begin(),
      formatted("This is run {}, which took the median time of {}. They took from {:.3f} s to {:.3f} s.",
                median(), counted(runs.size(), "run"), runs_.processes[runs.front()].seconds,
                runs_.processes[runs.back()].seconds));
  for (std::size_t run = 0; run < runs_.processes.size(); ++run) {
    if (std::ranges::count(runs, run) > 0) continue;
    typical.warnings.push_back(formatted("Run {}: left out, for ending early or with an error.", run));
    typical.notes.push_back(typical.warnings.back());
    typical.is_whole = false;
  }
}

}  // namespace countwise
