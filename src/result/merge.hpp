#pragma once

#include <deque>
#include <functional>
#include <map>
#include <tuple>

#include "estimate/total.hpp"
#include "result/result.hpp"
#include "result/result_file.hpp"

namespace countwise {

// How one value differs between ranks.
struct Range {
  std::vector<double> by_rank;  // in the order of Report::ranks; NaN where it was not measured
  std::size_t measured = 0;     // the rest means nothing if this is 0
  double minimum = 0;
  double mean = 0;
  double maximum = 0;
  int lowest_rank = 0;
  int highest_rank = 0;
  std::vector<int> outliers;  // the furthest first
};

struct RankSummary {
  int number = 0;
  std::string host;
  std::string cpus;
  std::optional<int> package;
  double started = 0;
  double seconds = 0;
  Work work;
  std::string cut_off;
  bool has_values = true;
};

// What all the files of one job have in common. Results that have no rank go together.
using JobKey = std::tuple<int, std::string, bool>;
JobKey job_of(const Result& result);

// What is shown: one result as it is, or many merged.
struct Report {
  // If merged: totals over the ranks, or the mean of runs. Each region is there once, and its `thread` is a
  // number of threads.
  Result result;
  // The rest is empty unless merged.
  JobKey job;
  std::vector<RankSummary> ranks;  // by number
  std::string_view noun = "rank";  // or "run", for files that no launcher numbered
  std::vector<int> missing;
  std::size_t unreadable_files = 0;
  bool has_failures = false;          // some rank's command ended with an error status
  std::vector<std::string> warnings;  // the notes that say that it may not be what the user takes it for
  std::vector<Range> ranges;
  std::vector<std::vector<Range>> region_ranges;
  std::vector<Range> region_times;

  Each<Interval> intervals{};  // in place of the result's own, where those are in a file

  bool is_merged() const { return !ranks.empty(); }
  bool is_mean() const { return noun == "run"; }
};

// Merges the results of one job, one at a time, keeping only a number for each value of each.
class Merger {
 public:
  // A result with no rank is numbered by its order. Throws if its rank has been added before.
  void add(const Result& result, const std::string& path);
  Report finish() &&;

 private:
  struct Column {
    Total total;
    std::vector<double> by_rank{};  // in the order added
    std::size_t present = 0;
  };
  // The whole run, or a region.
  struct Scope {
    Region region;
    std::vector<Column> columns;
    std::vector<std::pair<int, Work>> workers;    // of a region that the ranks spread
    std::vector<Total> own_totals;                // empty until a region has been inside it
    std::vector<std::vector<double>> own_by_run;  // for each column
    std::vector<double> seconds_by_rank;
  };

  std::vector<std::size_t> columns_for(const std::vector<ValueDefinition>& definitions);
  void add_note(const std::string& note, int rank);
  void add_region(const Region& region, const std::vector<std::size_t>& columns, int rank);
  void add_to(std::vector<Total>& totals, const std::vector<std::size_t>& columns, const Values& values,
              const Work& work);
  Values values_of(std::vector<Total>& totals) const;
  void widen(Scope& scope) const;
  void add_to(Scope& scope, const std::vector<std::size_t>& columns, const Values& values, const Work& work);
  std::vector<Range> finish_scope(Scope& scope, const std::vector<std::size_t>& order,
                                  const Report& report) const;

  Result first_;
  std::deque<ValueDefinition> definitions_;  // each Total points at one
  std::multimap<std::string, std::size_t> column_named_;
  Scope whole_;
  std::vector<Scope> regions_;
  std::vector<Interval> intervals_;  // their ends only
  std::vector<std::vector<Total>> interval_totals_;
  std::map<std::string, std::size_t> region_named_;
  std::vector<RankSummary> ranks_;
  std::map<int, std::string> path_of_rank_;
  std::vector<std::pair<std::string, std::vector<int>>> notes_;  // each with the ranks that make it
  std::vector<int> other_subjects_;
  std::vector<int> failed_;
  std::vector<int> other_machines_;
  std::string node_;  // of the result that is being added
};

// Of one command's runs. Result::runs keeps them.
Report mean_of_runs(std::vector<Result> runs);

// Loads files, and the results in folders. One file is shown as it is, and anything else is merged. Files of
// any job but the latest are left out, and so is one that cannot be read, with a note.
Report report_of_files(const std::vector<std::string>& paths);
// The same for another kind of file. `load` is called once for each, and throws if it cannot be read.
Report report_of_files(const std::vector<std::string>& paths,
                       const std::function<Result(const std::string& path)>& load);
// Those that it reads, each once. A mark of an unfinished run takes the place of the file beside it.
std::vector<std::string> files_in(const std::vector<std::string>& paths);

// Whether a rank is missing, a run was cut off, or a value was not measured.
bool is_incomplete(const Report& report);

}  // namespace countwise
