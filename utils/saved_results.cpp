#include "saved_results.hpp"

#include "analysis/repeated_jobs.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "dataset/redact.hpp"
#include "render/output.hpp"
#include "store/format_2.hpp"
#include "store/result_file.hpp"

namespace countwise {
namespace {

// A merge that is over in a moment shows none.
std::function<void(std::size_t, std::size_t)> merge_progress() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds period(200);
  return [period, due = Clock::now() + period, is_shown = false](std::size_t done, std::size_t all) mutable {
    if (done == all ? !is_shown : Clock::now() < due) return;
    show_progress("merging", done, all);
    due = Clock::now() + period;
    is_shown = true;
  };
}

}  // namespace

decltype(Report::reload) load_into(ReportMaker& maker, const std::vector<std::string>& files, bool keeps_rows,
                                   const LoadSteps& steps) {
  // A pipe cannot be read again.
  const bool drains = !keeps_rows && std::ranges::none_of(files, is_device);
  const auto drain = [&](std::size_t first_row) {
    if (drains) maker.drain(first_row);
  };
  LoadSteps first = steps;
  first.show_progress = merge_progress();
  load_files(files, maker.dataset(), drain, first);
  const auto is_a_rank = [](const Process& process) { return process.rank.has_value(); };
  if (!drains || std::ranges::none_of(maker.dataset().processes, is_a_rank)) return {};
  return [files, steps](const std::set<int>& ranks) {
    const auto is_wanted = [&](int rank) { return ranks.contains(rank); };
    Dataset some;
    const auto drop_others = [&](std::size_t first_row) {
      const auto is_anothers = [&](const Row& row) {
        const std::optional<Rank>& rank = some.process_of(row).rank;
        return rank && !is_wanted(rank->number);
      };
      const auto first = some.rows.begin() + static_cast<std::ptrdiff_t>(first_row);
      some.rows.erase(std::remove_if(first, some.rows.end(), is_anothers), some.rows.end());
    };
    LoadSteps again = steps;
    again.is_wanted = is_wanted;
    load_files(files, some, drop_others, again);
    return some;
  };
}

SavedResults::SavedResults(const std::vector<std::string>& paths, bool redacts, const std::string& launch)
    : steps_{.prepare = redacts ? redact : nullptr, .launch = launch, .needs_launch = !launch.empty()} {
  if (paths.size() == 1 && is_folder(paths.front())) {
    jobs_ = of_repeated_job(jobs_in(paths.front())).jobs_;
    return;
  }
  jobs_ = {files_in(paths)};
  is_one_file_ = jobs_.front().size() == 1 && !is_folder(paths.front());
}

SavedResults SavedResults::of_repeated_job(const std::vector<std::string>& folders,
                                           const std::string& launch) {
  SavedResults saved;
  saved.steps_.launch = launch;
  for (const std::string& folder : folders) saved.jobs_.push_back(files_in({folder}));
  return saved;
}

std::vector<std::string> SavedResults::files() const {
  std::vector<std::string> all;
  for (const std::vector<std::string>& job : jobs_) all.insert(all.end(), job.begin(), job.end());
  return all;
}

Report SavedResults::report_on(const std::vector<std::string>& files, ReportView view,
                               bool keeps_rows) const {
  view.is_one_file = is_one_file_;
  ReportMaker maker(std::move(view));
  auto reload = load_into(maker, files, keeps_rows, steps_);
  Report report = std::move(maker).finish();
  report.reload = std::move(reload);
  return report;
}

void SavedResults::for_each_report(const ReportView& view,
                                   const std::function<void(const Report&)>& action) const {
  for (const std::vector<std::string>& files : jobs_) action(report_on(files, view, true));
}

Report SavedResults::report(ReportView view, bool keeps_rows) const {
  if (jobs_.size() == 1) return report_on(jobs_.front(), std::move(view), keeps_rows);
  RepeatedJobs repeats;
  for (const std::vector<std::string>& files : jobs_) repeats.add(report_on(files, view, false));
  if (repeats.has_mean()) return std::move(repeats).mean(std::move(view));
  Report typical = report_on(jobs_[repeats.median()], std::move(view), keeps_rows);
  repeats.add_notes_to(typical);
  return typical;
}

void SavedResults::merge_share(const Rank& rank, const Selection& selection,
                               const std::string& folder) const {
  if (jobs_.size() > 1 || !selection.empty()) {
    throw Error(Cause::bad_request, "Under a launcher, report merges all of one job.",
                "Name that job's folder, and choose what to keep when you merge the parts.");
  }
  const std::vector<std::string>& all = jobs_.front();
  const auto bound = [&](int number) { return all.begin() + std::ssize(all) * number / rank.size; };
  const std::vector<std::string> share(bound(rank.number), bound(rank.number + 1));
  // An earlier merge may have had more parts.
  const auto part_named = [&](int number) {
    return formatted("{}/part-{}.{}", folder, number, dataset_extension);
  };
  for (const std::string& name : rank.number == 0 ? list_folder(folder) : std::vector<std::string>()) {
    const std::optional<std::uint64_t> number =
        name.starts_with("part-") ? parse_unsigned(name.substr(5, name.find('.') - 5)) : std::nullopt;
    if (number >= static_cast<std::uint64_t>(rank.size) && number <= std::uint64_t{max_ranks})
      std::remove(part_named(static_cast<int>(number.value_or(0))).c_str());
  }
  if (share.empty()) {
    std::remove(part_named(rank.number).c_str());
    return;
  }
  Dataset part;
  load_files(share, part, {}, steps_);
  for (Process& process : part.processes) process.is_from_merge = process.rank.has_value();
  std::error_code failure;
  std::filesystem::create_directories(path_of(folder), failure);
  stream_to_file(part_named(rank.number), [&](const TextSink& sink) { write_dataset(sink, part); });
}

}  // namespace countwise
