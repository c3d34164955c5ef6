#include "launched_job.hpp"

#include <unistd.h>

#include "collect/targets.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "destination.hpp"
#include "render/perf_columns.hpp"
#include "saved_results.hpp"
#include "store/format_2.hpp"
#include "store/ranks.hpp"
#include "store/this_process.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

// They are about the report, or about the job as a whole.
constexpr std::string_view front_options =
    "--output --json --csv --html --field-separator --append --repeat --quiet "
    "--all --annotate --top --callers --callees --threads --folded --min-share";
constexpr std::string_view run_prefix = "run-";

std::string job_name_of(const Process& launcher) {
  return std::string(launched_job_prefix) + launcher.id;
}

bool is_folder_of_a_run(const std::filesystem::path& path) {
  const std::string name = text_of(path.filename());
  return name.starts_with(run_prefix) && parse_unsigned(name.substr(run_prefix.size())) &&
         is_folder(text_of(path));
}

// Open MPI passes on only the variables that it is told to, so they go on the command line.
std::vector<std::string> ranks_wrapper(const CommandLine& line, const std::string& folder,
                                       const std::string& job) {
  std::vector<std::string> words{"/usr/bin/env"};
  for (std::string& setting : whole_environment()) {
    const std::string_view name = std::string_view(setting).substr(0, setting.find('='));
    const bool is_ours =
        name.starts_with("COUNTWISE_") || name.starts_with("PAPI_") || name.starts_with("LIBPFM_");
    if (is_ours && name != "COUNTWISE_JOB") words.push_back(std::move(setting));
  }
  words.insert(words.end(), {"COUNTWISE_JOB=" + job, own_program(), line.subcommand()});
  std::ranges::move(line.given_options(front_options), std::back_inserter(words));
  words.insert(words.end(), {"-o", folder + '/', "--"});
  return words;
}

// So that they cannot pass for those of a launch in which no rank began. A job that may be running keeps
// its files.
void remove_earlier_jobs(const std::filesystem::path& folder, const std::string& own_name, bool is_top) {
  std::error_code failure;
  for (const std::string& name : list_folder(text_of(folder))) {
    const std::filesystem::path path = folder / path_of(name);
    if (is_folder_of_a_run(path)) {
      remove_earlier_jobs(path, own_name, false);
      if (std::filesystem::is_empty(path, failure)) std::filesystem::remove(path, failure);
    } else if (first_name_of(name) == own_name ||
               (name.ends_with('.' + own_name) &&
                InputFile(text_of(path)).read().starts_with(part_separator) &&
                (!is_top || !has_unfinished_rank(text_of(path))))) {
      std::filesystem::remove(path, failure);
    }
  }
}

// What is left of other subcommands would be taken for one of the new runs, or would hide them.
void move_other_series_aside(const std::string& folder, bool is_repeated) {
  std::vector<std::string> names = is_repeated ? results_in(folder) : std::vector<std::string>();
  std::ranges::copy_if(list_folder(folder), std::back_inserter(names), [&](const std::string& name) {
    return is_folder_of_a_run(path_of(folder) / path_of(name));
  });
  if (names.empty()) return;
  const std::string stem = folder.substr(0, folder.find_last_not_of('/') + 1);
  std::string aside = stem + ".earlier";
  for (int copy = 2; file_exists(aside) || is_folder(aside); ++copy)
    aside = formatted("{}.earlier-{}", stem, copy);
  std::error_code failure;
  std::filesystem::create_directory(path_of(aside), failure);
  for (const std::string& name : names) {
    for (const std::string& file : {name, name + std::string(unfinished_suffix)}) {
      const std::filesystem::path from = path_of(folder) / path_of(file);
      if (!failure && std::filesystem::exists(from))
        std::filesystem::rename(from, path_of(aside) / path_of(file), failure);
    }
  }
  if (failure) {
    throw Error(
        Cause::system,
        formatted("{} holds other results, which cannot be moved to {}: {}.", stem, aside, failure.message()),
        "Give -o another name.");
  }
  print_message(formatted("{} held other results, which are now in {}.", stem, aside));
}

// Where the ranks write. All hosts must see it, so a temporary one is in the working folder.
class JobFolder {
 public:
  // With no name, it lasts only as long as this does.
  JobFolder(const std::string& wanted, const Process& begun, bool is_repeated)
      : is_temporary_(wanted.empty()),
        top_(std::filesystem::absolute(path_of(is_temporary_ ? "countwise-job-" + begun.id : wanted))),
        own_name_(formatted("{}.{}", stored_kind_of(begun), dataset_extension)) {
    clear_way_for_folder(text_of(top_), begun, true);
    const std::string usual = folder_for_job(text_of(top_));
    if (!try_claim(usual, begun)) {
      const std::string name = usual.substr(0, usual.find_last_not_of('/') + 1);
      for (int number = getpid(); !try_claim(formatted("{}{}{}", name, kept_infix, number), begun);) ++number;
      print_message(formatted("Another job is writing {}, so this one's results go to {}.", name, path_));
    }
    remove_earlier_jobs(path_of(path_), own_name_, true);
    move_other_series_aside(path_, is_repeated);
  }
  JobFolder(const JobFolder&) = delete;
  ~JobFolder() {
    std::error_code failure;
    if (claim_) claim_->finish();
    if (!is_temporary_) return;
    // The job may have taken hours.
    if (std::uncaught_exceptions() > 0 && commands_status()) {
      print_message(formatted("The ranks' results are kept in {}.", path_));
    } else {
      std::filesystem::remove_all(top_, failure);
    }
  }

  std::string of_run(std::size_t run, std::size_t runs) const {
    if (runs == 1) return path_;
    return formatted("{}/{}{:0{}}", path_, run_prefix, run, std::to_string(runs - 1).size());
  }

  // The files of this kind of result, each with the time at which it was last written.
  std::map<std::string, std::filesystem::file_time_type> results_at(const std::string& folder) const {
    std::map<std::string, std::filesystem::file_time_type> results;
    for (const std::string& name : results_in(folder)) {
      std::error_code absent;
      if (first_name_of(name).ends_with(own_name_))
        results[name] = std::filesystem::last_write_time(path_of(folder) / path_of(name), absent);
    }
    return results;
  }

  // A launch of which no rank left a trace is still a run, and one that failed.
  void mark_as_silent(const std::string& folder, Process launcher) const {
    launcher.cut_off = launcher.has_failed()
                           ? formatted("the launcher ended with status {}, and no rank began",
                                       launcher.exit_status.value_or(0))
                           : "no rank wrote to " + folder + ", which all hosts must share";
    launcher.user_seconds = launcher.system_seconds = std::nullopt;
    Dataset dataset;
    dataset.processes.push_back(std::move(launcher));
    std::filesystem::create_directories(path_of(folder));
    stream_to_file(formatted("{}/{}", folder, own_name_),
                   [&](const TextSink& sink) { write_dataset(sink, dataset); });
  }

 private:
  // Two jobs in one folder would each report on the later one's ranks.
  bool try_claim(const std::string& path, const Process& begun) {
    path_ = path;
    std::error_code failure;
    std::filesystem::create_directories(path_of(path_), failure);
    if (failure) {
      throw Error(Cause::system, formatted("Cannot make the folder {}: {}.", path_, failure.message()),
                  "Give -o a folder that all of the job's hosts may write in.");
    }
    ResultFile& claim = claim_.emplace(formatted("{}/.{}.part", path_, stored_kind_of(begun)), begun);
    if (claim.warning().empty()) return true;
    claim.finish();
    return false;
  }

  std::optional<ResultFile> claim_;
  bool is_temporary_;
  std::filesystem::path top_;
  std::string path_, own_name_;
};

std::string perf_text_of(const Report& report, const std::string& separator) {
  if (!report.timeline) return perf_totals(report, separator);
  std::string text;
  report.timeline([&](const Interval& interval) { text += perf_lines(interval, separator); });
  return text;
}

}  // namespace

int measure_launched_job(const LaunchLine& launch, const Invocation& invocation) {
  const RunOptions& options = invocation.options;
  Output& output = invocation.output;
  if (options.passes || output.path.find("%r") != std::string::npos) {
    throw Error(Cause::bad_request,
                formatted("{} cannot be used in front of a launcher.", options.passes ? "--passes" : "%r"),
                options.passes ? "Use --spread, which gives each rank its own group."
                               : "Give -o a folder, or put countwise between the launcher and the program.");
  }
  if (file_of_program(options.command.front()).empty())
    return explain_failed_start(options.command, become_command(options.command));
  ReportView view = invocation.view_options.view();
  view.shows_all = view.shows_all || options.interval;
  const bool keeps_folder =
      output.form() == dataset_extension && (names_jobs_folder(output.path) || is_folder(output.path));
  const std::string wanted = keeps_folder ? std::exchange(output.path, {}) : "";
  if (keeps_folder) view = invocation.view_options.view();
  Process launcher = invocation.begin_process();
  launcher.subject = launcher.command = command_text(options);
  const bool has_mean = launcher.kind == ResultKind::counts && !launcher.is_profiled;
  if (output.form() == dataset_extension && options.repeats > 1 && !has_mean) {
    throw Error(Cause::bad_request, "One file would keep only one of the repeated jobs.",
                "Give -o a folder, whose name has no extension.");
  }
  Destination destination(output, launcher);
  const JobFolder folder(wanted, launcher, options.repeats > 1);

  const RepeatedInput input;
  std::vector<std::string> jobs;
  while (jobs.size() < options.repeats) {
    if (options.repeats > 1) input.begin_run();
    renew_identity(launcher);
    const std::string& job = jobs.emplace_back(folder.of_run(jobs.size(), options.repeats));
    const auto earlier_results = folder.results_at(job);
    RunOptions run;
    run.command = launch.with_wrapper(ranks_wrapper(invocation.line, job, job_name_of(launcher)));
    const auto [ending, has_started] = run_once(run, {}, launcher);
    if (!has_started) return explain_failed_start(options.command, ending);
    if (folder.results_at(job) == earlier_results) folder.mark_as_silent(job, launcher);
    if (ending.interrupted) break;
  }
  const bool keeps_rows = output.form() == "json" || output.form() == dataset_extension;
  Report report =
      SavedResults::of_repeated_job(jobs, job_name_of(launcher)).report(std::move(view), keeps_rows);
  const bool is_incomplete = report.is_incomplete();
  if (invocation.view_options.is_quiet() && keeps_folder)
    return is_incomplete ? exit_not_measured : exit_success;
  const bool is_written = invocation.separator.empty()
                              ? destination.write(std::move(report))
                              : destination.write(perf_text_of(report, invocation.separator));
  if (!is_written) return exit_bad_request;
  return is_incomplete ? exit_not_measured : exit_success;
}

}  // namespace countwise
