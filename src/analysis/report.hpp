#pragma once

#include "analysis/data_profile.hpp"
#include "analysis/profile.hpp"
#include "analysis/roofline.hpp"
#include "analysis/time_fold.hpp"
#include "analysis/timeline.hpp"
#include "analysis/verdict.hpp"

namespace countwise {

// What the user has asked to see.
struct ReportView {
  Selection selection{};
  bool is_one_file = true;  // as job_of() takes it
  bool shows_all = false;   // text is not cut to a screen
  std::optional<Ceilings> ceilings{};
  // Of a profile.
  bool annotate = false;
  ProfileOrder order = ProfileOrder::self;
  std::optional<std::size_t> top{};  // functions to show; 0 for all, and nothing for each form's own limit
  bool callers = false;
  bool callees = false;
  bool threads = false;
  bool folded = false;                  // in place of the text
  std::optional<double> least_share{};  // of a line or a call; nothing for each form's own
};

// All that a dataset shows, of the latest job of each kind. Every form of output is made from this.
struct Report {
  std::shared_ptr<const Dataset> dataset;
  RowSource more_rows;  // the dataset's timeline, if that is in a file
  // Reads these ranks again, if rows were drained from the dataset.
  std::function<Dataset(const std::set<int>& ranks)> reload;
  ReportView view;

  Job job;  // of the counts; or else of the regions, or of the profile
  NamedValues values;
  MemberRows by_member;
  Range elapsed;
  std::vector<Part> subtotals;
  Timeline timeline;  // may be unset
  RegionTree regions;
  Job profile_job;
  Profile profile;
  DataProfile data;
  std::optional<Roofline> roofline;
  JobTime time;
  NamedValues resources;  // peak memory, bytes of I/O and context switches, which nobody need ask for

  std::vector<Finding> findings;
  std::vector<std::string> warnings;  // that it may not be what the user takes it for
  std::vector<std::string> notes;     // with the warnings
  bool is_whole = true;               // no file or rank is missing, failed or was cut off

  bool has_counts() const {
    return !values.empty() || !subtotals.empty() || timeline || !regions.regions.empty();
  }
  // Whether it is not whole, or a value that was asked for was not measured.
  bool is_incomplete() const;
};

// Makes a report while its dataset is being loaded, so that a job's timelines and samples need never be in
// memory together.
class ReportMaker {
 public:
  explicit ReportMaker(ReportView view) : view_(std::move(view)) {}
  ReportMaker(const ReportMaker&) = delete;

  Dataset& dataset() { return *dataset_; }
  // Folds those of the ranks' rows from there on that only their sums are needed of, and removes them.
  void drain(std::size_t first_row);
  // Throws if the selection leaves nothing.
  Report finish(RowSource more_rows = {}) &&;

 private:
  bool is_folded(const Row& row) const;
  void fold_rows(std::size_t first_row, const std::function<bool(Id process)>& is_wanted);
  void add_counts(Report& report, const JobKey& key);
  void add_time(Report& report);

  ReportView view_;
  std::shared_ptr<Dataset> dataset_ = std::make_shared<Dataset>();
  std::map<JobKey, JobTimeline> timelines_;
  std::map<JobKey, ProfileFold> profiles_;
  std::map<JobKey, TimeFold> times_;
  std::map<JobKey, DataFold> objects_;
};

Report report_of(Dataset dataset, ReportView view = {}, RowSource more_rows = {});

// For each group of its members, a report on those alone. Nothing where they have no values.
using MemberGroup = std::vector<const JobMember*>;
std::vector<std::optional<Report>> reports_on(const Report& whole, const std::vector<MemberGroup>& groups);

// What the report covers, to be stored. Its maker must not have drained.
Dataset shown_part(const Report& report);

}  // namespace countwise
