#pragma once

#include "dataset/merge.hpp"

// Reads results of every format: a file, a job's folder, or many of either.
namespace countwise {

// Not for a node's file. Errors name the file and the field.
Dataset load_dataset(const std::string& path);
// The same for text in memory or in a file that is open. If `take_row` is set, the rows of format 2 go there.
Dataset read_dataset(const std::function<std::string_view()>& next_block, bool may_be_cut,
                     const RowSink& take_row = {});

// What to do beside loading. Any may be unset.
struct LoadSteps {
  // Changes each file's or rank's dataset before it is merged, on any thread.
  std::function<void(Dataset&)> prepare{};
  std::function<void(std::size_t done, std::size_t all)> show_progress{};
  // The other ranks of a node's file are not read.
  std::function<bool(int rank)> is_wanted{};
  // In place of the latest, as parts_in() takes it. If it `needs_launch`, its absence is an error.
  std::string launch{};
  bool needs_launch = false;
};

// Merges the files into a new dataset, and reads them on several threads. One that cannot be read is left
// out, unless all are. Those of an earlier job may stay in it, are named in Dataset::stale, and are not among
// the latest_jobs(). `drain` is called after each file or rank with the position of its first row, and may
// remove rows from there on.
void load_files(const std::vector<std::string>& files, Dataset& merged,
                const std::function<void(std::size_t first_row)>& drain = {}, const LoadSteps& steps = {});

// The files that are named, and the results in the folders, each once. A mark of an unfinished run takes the
// place of the file beside it.
std::vector<std::string> files_in(const std::vector<std::string>& paths);
// The folders in a folder that holds only those of jobs, or else the path itself.
std::vector<std::string> jobs_in(const std::string& path);

}  // namespace countwise
