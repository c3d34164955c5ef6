#include "studies.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "destination.hpp"
#include "render/comparison_report.hpp"
#include "saved_results.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

constexpr int exit_worse = 1;

}  // namespace

Study study_at(const std::string& path, const Selection& selection) {
  Study study{.path = path, .runs = {}};
  for (const std::string& job : jobs_in(path)) {
    const std::vector<std::string> files = files_in({job});
    const ReportView view{.selection = selection, .is_one_file = files.size() == 1 && !is_folder(job)};
    ReportMaker maker(view);
    auto reload = load_into(maker, files, false);
    const auto& processes = maker.dataset().processes;
    if (processes.empty()) {
      throw Error(Cause::bad_request, *maker.dataset().unreadable.begin(), "Measure it again.");
    }
    if (std::ranges::any_of(processes, [](const Process& each) { return each.rank.has_value(); })) {
      study.runs.emplace_back(std::move(maker).finish()).reload = std::move(reload);
      continue;
    }
    // Each run has its own statuses and error bars.
    const std::set<JobKey> latest = latest_jobs(maker.dataset());
    const Dataset current = select(
        maker.dataset(), [&](const Process& process) { return latest.contains(job_key_of(process)); },
        [](const Row& /*any*/) { return true; });
    for (Dataset& run : runs_of(current)) study.runs.push_back(report_of(std::move(run), view));
  }
  return study;
}

void refuse_to_replace_studies(const std::vector<std::string>& paths, const std::string& output) {
  for (const std::string& path : paths) {
    if (!output.empty()) refuse_to_replace(files_in(jobs_in(path)), output);
  }
}

ComparisonCommand::ComparisonCommand(CommandLine& line) : output_(line) {
  output_.offer_html(line);
  line.flag("--markdown", markdown_, "Write Markdown, for a pull request");
  for (const char* const other : {"--json", "--csv", "--html"}) line.exclusive("--markdown", other);
  line.option("--fail-above", "PERCENT", fail_above_,
              "Exit 1 if the runs show a worsening above this, 0 if they rule one out, and otherwise 3");
  line.repeated("--only", "PATTERNS", only_,
                "Compare and judge only these values, each as NAME or REGION/NAME");
  line.flag("--allow-different", allows_differences_, "Judge sides that differ in ranks, threads or CPUs");
}

std::optional<double> ComparisonCommand::limit() const {
  return fail_above_.empty() ? std::nullopt : std::optional(percent_in(fail_above_, "--fail-above", 10000));
}

std::vector<std::string> ComparisonCommand::patterns() const {
  std::vector<std::string> patterns;
  for (const std::string& list : only_) {
    for (const std::string_view pattern : split(list, ',')) patterns.emplace_back(trimmed(pattern));
  }
  return patterns;
}

std::optional<Gate> ComparisonCommand::gate_for(const Comparison& comparison) const {
  const std::optional<double> percent = limit();
  return percent ? std::optional(gate_of(comparison, *percent, allows_differences_)) : std::nullopt;
}

int ComparisonCommand::write(const Comparison& comparison) const {
  const std::optional<Gate> gate = gate_for(comparison);
  Forms forms = forms_of(comparison, gate);
  Output output = output_;
  if (markdown_ || (output.form().empty() && lower_case(output.path).ends_with(".md"))) {
    output.text = true;
    forms.text = [&](const Screen& /*screen*/) { return comparison_markdown(comparison, gate); };
  }
  output.write(forms);
  const auto only_failed = [](const Study& side) {
    return std::ranges::all_of(side.runs, [](const Report& run) { return run.job.facts.has_failed(); });
  };
  if (!gate && (only_failed(comparison.before) || only_failed(comparison.after))) return exit_not_measured;
  if (!gate || gate->outcome == GateOutcome::passed) return exit_success;
  return gate->outcome == GateOutcome::failed ? exit_worse : exit_not_measured;
}

}  // namespace countwise
