#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "render/scaling_report.hpp"
#include "studies.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

std::vector<int> sizes_in(const std::string& list, const char* option) {
  std::vector<int> sizes;
  for (const std::string_view item : list.empty() ? std::vector<std::string_view>() : split(list, ',')) {
    const std::uint64_t number = parse_unsigned(trimmed(item)).value_or(0);
    if (number == 0 || number > max_ranks) {
      throw Error(Cause::bad_request,
                  formatted("{} takes numbers from 1 to {}, not \"{}\".", option, max_ranks, printable(list)),
                  "Write them as in 16,32,64.");
    }
    sizes.push_back(static_cast<int>(number));
  }
  return sizes;
}

int run_scaling(CommandLine& line) {
  std::vector<std::string> paths;
  std::string threads, predicted;
  bool is_strong = false, is_weak = false;
  line.positionals("JOB", paths, "Results or jobs' folders of several sizes, or folders of those");
  line.flag("--strong", is_strong, "Every size solved the same problem");
  line.flag("--weak", is_weak, "The problem grew with the ranks and threads");
  line.exclusive("--strong", "--weak");
  line.option("--threads", "LIST", threads, "Each JOB's threads for a rank, where its result does not tell");
  line.option("--predict", "LIST", predicted, "Extrapolate to these numbers of workers (twice the largest)");
  OutputOptions output(line);
  output.offer_html(line);
  line.parse();
  if (paths.empty()) {
    throw Error(
        Cause::bad_request, "There are no runs to study.",
        "Name the results or the folders that \"countwise profile -o\" or \"countwise stat -o\" wrote.");
  }
  ScalingOptions options{.threads = sizes_in(threads, "--threads")};
  if (is_strong || is_weak) options.kind = is_weak ? ScalingKind::weak : ScalingKind::strong;
  for (const int workers : sizes_in(predicted, "--predict")) options.predicted_workers.push_back(workers);
  if (!options.threads.empty() && options.threads.size() != paths.size()) {
    throw Error(Cause::bad_request,
                formatted("--threads has {} for {}.", counted(options.threads.size(), "number"),
                          counted(paths.size(), "job")),
                "Give one for each JOB, in the same order.");
  }
  refuse_to_replace_studies(paths, output.path);
  std::vector<Study> studies;
  studies.reserve(paths.size());
  for (const std::string& path : paths) studies.push_back(study_at(path));
  const Scaling scaling = scaling_of(std::move(studies), options);
  output.write(forms_of(scaling));
  return scaling.is_whole ? exit_success : exit_not_measured;
}

const Subcommand scaling_command("scaling", "Show the speed-up over runs of several sizes, and what stops it",
                                 run_scaling);

}  // namespace
}  // namespace countwise
