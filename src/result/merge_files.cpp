#include <algorithm>
#include <set>
#include <tuple>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "result/merge.hpp"
#include "result/result_file.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_named = 5;

Result result_in_file(const std::string& path) {
  SavedFile file = load_saved_file(path);
  if (file.kind == counts_kind.name) return std::move(file.result);
  throw Error(Cause::bad_request,
              formatted("{} is of the kind \"{}\", and not one of counts.", path, file.kind),
              "Give the files that \"countwise stat\" wrote.");
}

std::string some_of(std::vector<std::string> items, std::string_view separator) {
  if (items.size() > most_named) {
    const std::size_t more = items.size() - most_named;
    items.resize(most_named);
    items.push_back(formatted("(and {} more)", more));
  }
  return joined(items, separator);
}

struct Job {
  Merger merger;
  std::vector<std::string> files;
  double last_start = 0;
};

}  // namespace

JobKey job_of(const Result& result) {
  return result.rank ? JobKey(result.rank->size, result.rank->job, result.spread)
                     : JobKey(-1, "", result.spread);
}

std::vector<std::string> files_in(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  const auto add = [&](const std::string& file) {
    const std::string mark = file + std::string(unfinished_suffix);
    const std::string& chosen = file_exists(mark) ? mark : file;
    if (seen.insert(chosen).second) files.push_back(chosen);
  };
  for (const std::string& path : paths) {
    if (!is_folder(path)) {
      add(path);
      continue;
    }
    std::vector<std::string> names = list_folder(path);
    std::erase_if(names, [](const std::string& name) {
      return !lower_case(name).ends_with(".json") && !name.ends_with(unfinished_suffix);
    });
    if (names.empty()) {
      throw Error(Cause::bad_request, formatted("The folder {} holds no .json file.", path),
                  "Name the folder that was given to \"countwise stat -o\".");
    }
    for (const std::string& name : names)
      add(formatted("{}{}{}", path, path.ends_with('/') ? "" : "/", name));
  }
  return files;
}

Report report_of_files(const std::vector<std::string>& paths) {
  return report_of_files(paths, result_in_file);
}

Report report_of_files(const std::vector<std::string>& paths,
                       const std::function<Result(const std::string& path)>& load) {
  const std::vector<std::string> files = files_in(paths);
  Report report;
  if (files.size() == 1) {
    report.result = load(files[0]);
    if (!report.result.runs.empty() && !report.result.rank)
      return mean_of_runs(std::move(report.result.runs));
    if (files[0] == paths[0] || !report.result.rank) return report;
  }
  std::map<JobKey, Job> jobs;
  std::vector<std::string> unreadable;
  for (const std::string& file : files) {
    Result result;
    try {
      result = files.size() == 1 ? report.result : load(file);
    } catch (const Error& error) {
      unreadable.push_back(error.problem());
      if (unreadable.size() == files.size()) throw;
      continue;
    }
    Job& job = jobs[job_of(result)];
    job.merger.add(result, file);
    job.files.push_back(file);
    job.last_start = std::max(job.last_start, result.started);
  }
  const auto latest = std::max_element(jobs.begin(), jobs.end(), [](const auto& left, const auto& right) {
    return left.second.last_start < right.second.last_start;
  });
  report = std::move(latest->second.merger).finish();
  report.job = latest->first;
  jobs.erase(latest);
  std::vector<std::string> stale;
  for (const auto& [key, job] : jobs) stale.insert(stale.end(), job.files.begin(), job.files.end());
  std::vector<std::string>& notes = report.result.notes;
  const auto warn = [&](const std::string& warning) {
    notes.insert(notes.begin(), warning);
    report.warnings.insert(report.warnings.begin(), warning);
  };
  if (!stale.empty())
    warn(formatted("Left out {} of an earlier job: {}", counted(stale.size(), "file"), some_of(stale, ", ")));
  if (report.is_mean() && paths.size() == 2)
    notes.push_back(formatted("To see what changed between the two, run \"countwise compare {} {}\".",
                              paths[0], paths[1]));
  report.unreadable_files = unreadable.size();
  if (!unreadable.empty()) warn("Left out: " + some_of(unreadable, " "));
  return report;
}

}  // namespace countwise
