#include "analysis/report.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/findings.hpp"
#include "analysis/member_rates.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/merge.hpp"
#include "dataset/time_cells.hpp"

namespace countwise {
namespace {

bool is_selected(const Selection& selection, const Dataset& dataset, const Row& row) {
  return is_location_kept(selection, dataset, row) && is_context_kept(selection, dataset, row);
}

bool has_regions(const Dataset& dataset, const Job& job) {
  return std::ranges::any_of(dataset.rows, [&](const Row& row) {
    return is_region_row(dataset, row) && job.member_with(dataset, row) != nullptr;
  });
}

// The first job's notes stand as they are, and the others' say whose they are.
void add_jobs_notes(Report& report, const std::vector<const Job*>& jobs) {
  constexpr std::array owners{"The counts", "The regions", "The profile"};
  for (const Job* const job : jobs) {
    const std::string owner =
        job == jobs.front() ? "" : formatted("{}: ", owners.at(static_cast<std::size_t>(job->facts.kind)));
    for (const auto& [all, own] :
         {std::pair(&report.warnings, &job->warnings), std::pair(&report.notes, &job->notes)}) {
      for (const std::string& note : *own) {
        if (std::ranges::count(*all, note) == 0) all->push_back(owner + note);
      }
    }
    report.is_whole = report.is_whole && job->is_whole;
    if (job->facts.subject != report.job.facts.subject)
      report.notes.push_back(formatted("{}That run was of another command: {}", owner, job->facts.subject));
    if (job->members.size() + job->missing.size() != report.job.members.size() + report.job.missing.size())
      report.notes.push_back(formatted("{}That is of {}.", owner, counted(job->members.size(), job->noun())));
  }
}

void add_files_notes(Report& report) {
  const Dataset& dataset = *report.dataset;
  constexpr std::size_t most_named = 5;
  std::vector<std::string> unreadable(dataset.unreadable.begin(), dataset.unreadable.end());
  if (unreadable.size() > most_named) {
    unreadable.resize(most_named);
    unreadable.push_back(formatted("(and {} more)", dataset.unreadable.size() - most_named));
  }
  if (!unreadable.empty()) report.warnings.push_back("Left out: " + joined(unreadable, " "));
  report.warnings.insert(report.warnings.end(), dataset.stale.begin(), dataset.stale.end());
  report.notes = report.warnings;
  report.is_whole = unreadable.empty();
}

}  // namespace

bool Report::is_incomplete() const {
  const auto lacks_one = [](const NamedValues& some) { return std::ranges::any_of(some, is_lacking); };
  const auto lacks_samples = [&](const EventProfile& event) {
    return event.members < profile_job.members.size();
  };
  const bool lacks_time = time && !(time.number("compute_seconds") && time.number("mpi_seconds"));
  // The regions of a profile count what the whole run does.
  const bool asks_for_regions = !time || !job.facts.has_default_events;
  return !is_whole || lacks_time || (lacks_one(values) && !job.facts.has_default_events) ||
         (asks_for_regions && std::ranges::any_of(regions.regions, lacks_one, &Region::values)) ||
         (!time && std::ranges::any_of(profile, lacks_samples));
}

bool ReportMaker::is_folded(const Row& row) const {
  const bool is_alone = view_.is_one_file && dataset_->processes.size() == 1;
  return dataset_->has_samples(row) || is_time_row(*dataset_, row) || is_data_row(*dataset_, row) ||
         (row.is_timed() && dataset_->process_of(row).rank && !is_alone);
}

void ReportMaker::fold_rows(std::size_t first_row, const std::function<bool(Id process)>& is_wanted) {
  const Dataset& dataset = *dataset_;
  struct Rows {
    std::vector<const Row*> samples, intervals, times, objects;
    Work work;
  };
  std::map<Id, Rows> by_process;
  for (const Row& row : std::span(dataset.rows).subspan(first_row)) {
    const Location& location = dataset.locations[row.location];
    if (!is_wanted(location.process)) continue;
    if (dataset.is_whole_run(row)) by_process[location.process].work = row.work();
    if (!is_folded(row) || !is_location_kept(view_.selection, dataset, row)) continue;
    if (dataset.has_samples(row)) {
      by_process[location.process].samples.push_back(&row);
    } else if (is_time_row(dataset, row)) {
      if (is_context_kept(view_.selection, dataset, row)) by_process[location.process].times.push_back(&row);
    } else if (is_data_row(dataset, row)) {
      by_process[location.process].objects.push_back(&row);
    } else if (location.kind == Location::Kind::process && is_context_kept(view_.selection, dataset, row)) {
      by_process[location.process].intervals.push_back(&row);
    }
  }
  for (const auto& [process, rows] : by_process) {
    const JobKey key = job_key_of(dataset.processes[process]);
    if (!rows.samples.empty())
      profiles_.try_emplace(key, dataset, view_.selection, view_.order)
          .first->second.add(process, rows.samples);
    if (!rows.times.empty()) times_.try_emplace(key, dataset).first->second.add(process, rows.times);
    if (!rows.objects.empty())
      objects_.try_emplace(key, dataset, view_.selection).first->second.add(rows.objects);
    if (!rows.intervals.empty())
      timelines_.try_emplace(key, dataset).first->second.add(rows.intervals, rows.work);
  }
}

void ReportMaker::drain(std::size_t first_row) {
  fold_rows(first_row, [this](Id process) { return dataset_->processes[process].rank.has_value(); });
  std::vector<Row>& rows = dataset_->rows;
  const auto is_done = [this](const Row& row) { return dataset_->process_of(row).rank && is_folded(row); };
  rows.erase(std::remove_if(rows.begin() + static_cast<std::ptrdiff_t>(first_row), rows.end(), is_done),
             rows.end());
}

void ReportMaker::add_counts(Report& report, const JobKey& key) {
  const Dataset& dataset = *dataset_;
  const Job& job = report.job;
  std::vector<const Row*> wholes;
  auto intervals = std::make_shared<std::vector<const Row*>>();
  for (const Row& row : dataset.rows) {
    if (row.context != root_context || job.member_with(dataset, row) == nullptr ||
        !is_selected(view_.selection, dataset, row))
      continue;
    if (dataset.is_whole_run(row)) {
      wholes.push_back(&row);
    } else if (row.is_timed()) {
      intervals->push_back(&row);
    } else {
      report.subtotals.push_back(part_of(dataset, row));
    }
  }
  report.by_member = rows_by_member(dataset, job, wholes);
  if (!wholes.empty()) report.values = values_over(dataset, job, report.by_member);
  const auto is_a_resource = [](const NamedValue& named) { return is_resource(*named.definition); };
  std::ranges::copy_if(report.values, std::back_inserter(report.resources), is_a_resource);
  std::erase_if(report.values, is_a_resource);
  const char* const remedy =
      job.has_ranks() ? "add --rank to see one rank's" : "report one file to see its own";
  if (job.is_merged && !std::exchange(report.subtotals, {}).empty())
    report.notes.push_back(formatted("Totals of --per are not merged: {}.", remedy));
  if (const auto folded = timelines_.find(key); folded != timelines_.end()) {
    report.timeline = folded->second.timeline(job);
    if (!report.timeline)
      report.notes.push_back(
          formatted("The ranks' timelines have different intervals, so they are not merged: {}.", remedy));
  } else if (job.is_merged && !intervals->empty()) {
    report.notes.push_back(formatted("The timelines of runs are not merged: {}.", remedy));
  } else if (report.more_rows || !intervals->empty()) {
    const RowSource own = [intervals](const RowSink& sink) {
      for (const Row* const row : *intervals) sink(*row);
    };
    report.timeline = timeline_of(dataset, report.more_rows ? report.more_rows : own);
  }
}

void ReportMaker::add_time(Report& report) {
  const auto folded = times_.find(job_key_of(report.job.facts));
  if (folded == times_.end() || report.job.members.empty()) return;
  const JobTime& time = report.time = std::move(folded->second).finish(report.job);
  if (time.number("compute_seconds"))
    rate_by_computing_time(report.values, time.split.computing / time.threads);
  for (Region& region : report.regions.regions) {
    const auto split = time.regions.find(region.context);
    if (split != time.regions.end() && split->second.computing > 0)
      rate_by_computing_time(region.values, split->second.computing / region.threads);
  }
  rate_members_by_computing_time(report);
  report.notes.insert(report.notes.end(), time.notes.begin(), time.notes.end());
}

Report ReportMaker::finish(RowSource more_rows) && {
  nest_workers_regions(*dataset_);
  const Dataset& dataset = *dataset_;
  const Selection& selection = view_.selection;
  Report report;
  report.dataset = dataset_;
  report.more_rows = std::move(more_rows);
  report.view = view_;
  add_files_notes(report);

  std::map<JobKey, Job> jobs;  // in the order of their kinds
  std::vector<const Job*> shown;
  const Job* with_regions = nullptr;
  for (const JobKey& key : latest_jobs(dataset)) {
    const Job& job = jobs[key] = job_of(dataset, key, selection, view_.is_one_file);
    if (job.members.empty()) continue;
    if (shown.empty()) report.job = job;
    shown.push_back(&job);
    if (!has_regions(dataset, job)) continue;
    if (with_regions != nullptr)
      report.notes.emplace_back("Two runs have regions, and the later one's are shown.");
    if (with_regions == nullptr || with_regions->facts.started < job.facts.started) with_regions = &job;
  }
  fold_rows(0, [&](Id process) {
    return std::ranges::any_of(shown, [&](const Job* job) { return job->member_of.contains(process); });
  });
  add_jobs_notes(report, shown);
  for (const Job* const job : shown) {
    const JobKey key = job_key_of(job->facts);
    if (job->facts.kind == ResultKind::counts) add_counts(report, key);
    const bool has_samples = job->facts.kind == ResultKind::profile || !job->facts.sampled.empty();
    if (!has_samples || (!selection.regions.empty() && selection.functions.empty())) continue;
    report.profile_job = *job;
    report.profile =
        std::move(profiles_.try_emplace(key, dataset, selection, view_.order).first->second).finish(*job);
    if (const auto objects = objects_.find(key); objects != objects_.end())
      report.data = std::move(objects->second).finish(*job, report.profile);
  }
  if (with_regions != nullptr) report.regions = region_tree_of(dataset, *with_regions, selection);
  add_time(report);
  std::vector<std::pair<int, double>> elapsed;
  for (const JobMember& member : report.job.members) {
    if (member.has_values) elapsed.emplace_back(member.number, member.seconds);
  }
  report.elapsed = range_of(std::move(elapsed), false);
  if (view_.ceilings)
    report.roofline =
        roofline_of(report.job, report.values, report.regions, *view_.ceilings, report.time.threads);

  std::ranges::move(notes_on(report.profile, report.profile_job), std::back_inserter(report.notes));
  std::ranges::move(notes_on(report.data), std::back_inserter(report.notes));
  if (!selection.empty()) {
    const auto has_samples = [](const EventProfile& event) {
      return !event.functions.empty() || !event.calls.empty();
    };
    if (!dataset.processes.empty() && !report.has_counts() &&
        std::ranges::none_of(report.profile, has_samples)) {
      throw Error(Cause::bad_request,
                  formatted("The result has nothing of {}.", printable(selection_text(selection))),
                  "Leave out --rank, --thread, --region and --function to see what it has.");
    }
    report.notes.push_back(formatted("This shows only {}.", selection_text(selection)));
  }
  report.findings = findings_of(report);
  return report;
}

Report report_of(Dataset dataset, ReportView view, RowSource more_rows) {
  ReportMaker maker(std::move(view));
  maker.dataset() = std::move(dataset);
  return std::move(maker).finish(std::move(more_rows));
}

std::vector<std::optional<Report>> reports_on(const Report& whole, const std::vector<MemberGroup>& groups) {
  std::set<int> all_ranks;
  for (const MemberGroup& group : groups) {
    for (const JobMember* const member : group) all_ranks.insert(member->number);
  }
  const Dataset reloaded = whole.reload && !groups.empty() ? whole.reload(all_ranks) : Dataset();
  const std::set<JobKey> jobs = latest_jobs(*whole.dataset);
  std::vector<std::optional<Report>> reports;
  for (const MemberGroup& group : groups) {
    ReportView view = whole.view;
    view.selection.ranks = {};
    std::set<std::string_view> runs;
    for (const JobMember* const member : group) {
      runs.insert(member->process->run);
      if (member->process->rank) view.selection.ranks.ranges.emplace_back(member->number, member->number);
    }
    const auto is_member = [&](const Process& process) {
      return jobs.contains(job_key_of(process)) &&
             (whole.job.facts.rank ? process.rank && is_kept(view.selection, process)
                                   : runs.contains(process.run));
    };
    Dataset own =
        select(whole.reload ? reloaded : *whole.dataset, is_member, [](const Row& /*any*/) { return true; });
    std::optional<Report>& report = reports.emplace_back();
    try {
      if (!own.rows.empty()) report = report_of(std::move(own), view);
    } catch (const Error&) {
      // The user's cut has left nothing of these.
    }
  }
  return reports;
}

Dataset shown_part(const Report& report) {
  const Selection& selection = report.view.selection;
  const Dataset& dataset = *report.dataset;
  const std::set<JobKey> jobs = latest_jobs(dataset);
  Dataset part = select(
      dataset,
      [&](const Process& process) {
        return jobs.contains(job_key_of(process)) && is_kept(selection, process);
      },
      [&](const Row& row) { return is_location_kept(selection, dataset, row); });
  const bool cuts_contexts = !selection.regions.empty() || !selection.functions.empty();
  for (Process& process : part.processes) {
    process.is_from_merge = process.rank && report.job.is_merged;
    if (selection.divides_processes() || (!selection.ranks.empty() && report.job.is_merged))
      process.cuts.push_back(selection);
  }
  if (!cuts_contexts) return part;
  fold_other_contexts(part, selection);
  return in_order(part);
}

}  // namespace countwise
