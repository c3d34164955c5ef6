#pragma once

#include "analysis/report.hpp"
#include "store/load.hpp"

namespace countwise {

// Loads the files into the maker. Unless it `keeps_rows`, it drains the ranks' rows, and gives what
// Report::reload needs.
decltype(Report::reload) load_into(ReportMaker& maker, const std::vector<std::string>& files, bool keeps_rows,
                                   const LoadSteps& steps = {});

// The files of one job or of some runs, or the folders of a job's repeats.
class SavedResults {
 public:
  // From files and folders as the user names them. If it `redacts`, reports lack arguments and source lines.
  // `launch` chooses among jobs that overlapped.
  SavedResults(const std::vector<std::string>& paths, bool redacts, const std::string& launch);
  static SavedResults of_repeated_job(const std::vector<std::string>& folders,
                                      const std::string& launch = {});

  std::vector<std::string> files() const;
  bool has_repeats() const { return jobs_.size() > 1; }

  // Repeats of counts give their mean, and others the one that took the median time. Only a report that
  // `keeps_rows` can be saved.
  Report report(ReportView view, bool keeps_rows) const;

  // One for each of a job's repeats, or else the only one. Each keeps its rows.
  void for_each_report(const ReportView& view, const std::function<void(const Report&)>& action) const;

  // Merges the files that fall to one rank of a merging job, and saves that in the folder.
  void merge_share(const Rank& rank, const Selection& selection, const std::string& folder) const;

 private:
  SavedResults() = default;
  Report report_on(const std::vector<std::string>& files, ReportView view, bool keeps_rows) const;

  std::vector<std::vector<std::string>> jobs_;  // each one's files
  bool is_one_file_ = false;
  LoadSteps steps_;
};

}  // namespace countwise
