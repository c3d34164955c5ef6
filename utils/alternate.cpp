#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "destination.hpp"
#include "studies.hpp"
#include "subcommand.hpp"

namespace countwise {
namespace {

constexpr std::string_view side_separator = ":::";
constexpr std::array side_names{"before", "after"};
constexpr std::size_t usual_most_pairs = 40, most_pairs_allowed = 1000;
constexpr std::size_t usual_budget_seconds = 600;
// With no gate, a change in the time that is known to be smaller than this is as good as none.
constexpr double negligible_percent = 1;

// The numbers of pairs at which the runs are compared. Each look is a chance of a mistake, so they are few,
// and even, so that each side has gone first equally often.
std::vector<std::size_t> looks_up_to(std::size_t most_pairs) {
  std::vector<std::size_t> looks;
  for (std::size_t pairs = 4; pairs < most_pairs; pairs += pairs / 4 * 2) looks.push_back(pairs);
  looks.push_back(most_pairs);
  return looks;
}

// Where the runs' results go. One that the user did not name is removed.
class RunsFolder {
 public:
  explicit RunsFolder(const std::string& kept) : path_(path_of(kept)), is_kept_(!kept.empty()) {
    std::random_device random;
    // Not among the temporary files, which a job's other nodes cannot see.
    if (!is_kept_) path_ = formatted(".countwise-runs-{:x}", random());
    for (const char* const side : side_names) {
      std::error_code failure;
      if (!list_folder(text_of(path_ / side)).empty()) {
        throw Error(Cause::bad_request, formatted("{} already holds runs.", text_of(path_ / side)),
                    "Give --keep another folder.");
      }
      if (std::filesystem::create_directories(path_ / side, failure); !failure) continue;
      throw Error(Cause::system,
                  formatted("Cannot make the folder {}: {}.", text_of(path_), failure.message()),
                  "Name one that you may write in with --keep.");
    }
  }
  RunsFolder(const RunsFolder&) = delete;
  ~RunsFolder() {
    std::error_code failure;
    if (!is_kept_) std::filesystem::remove_all(path_, failure);
  }

  std::string name_of(std::size_t side) const {
    return is_kept_ ? text_of(path_ / side_names.at(side)) : side_names.at(side);
  }
  std::string folder_of(std::size_t side, std::size_t pair) const {
    return text_of(std::filesystem::absolute(path_) / side_names.at(side) / formatted("{:04}/", pair));
  }

 private:
  std::filesystem::path path_;
  bool is_kept_;
};

// While it lives, commands write to standard error, which leaves standard output to the comparison.
class DivertedOutput {
 public:
  DivertedOutput() : saved_(dup(STDOUT_FILENO)) { dup2(STDERR_FILENO, STDOUT_FILENO); }
  DivertedOutput(const DivertedOutput&) = delete;
  ~DivertedOutput() {
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

 private:
  int saved_;
};

struct Alternation {
  std::array<std::vector<std::string>, 2> commands;
  std::vector<std::string> measuring;  // this program, with its subcommand and options
  std::size_t most_pairs = 0;
  std::chrono::seconds budget{};
  std::string kept;
};

Alternation parse_alternation(CommandLine& line) {
  Alternation alternation;
  std::vector<std::string> words, events, metrics;
  std::optional<std::size_t> most_pairs, budget;
  bool profiles = false;
  line.repeated("-e,--events", "EVENTS", events, "Count and judge these events too");
  line.repeated("-M,--metrics", "METRICS", metrics, "Count and judge these metrics too");
  line.flag("--profile", profiles, "Measure with \"countwise profile\", to see where a change came from");
  line.number("--max-runs", most_pairs, "Run each command at most N times (40)");
  line.number("--budget", budget, "Start no further pair of runs after N seconds (600)");
  line.option("--keep", "DIR", alternation.kept, "Keep the results, in DIR/before and DIR/after");
  line.trailing_command(words);
  line.parse();
  const auto separator = std::ranges::find(words, side_separator);
  if (separator == words.begin() || words.end() - separator < 2 ||
      std::ranges::count(words, side_separator) > 1) {
    throw Error(Cause::bad_request, "There must be two commands, with ::: between them.",
                "Write: countwise alternate --fail-above 3 -- ./old input ::: ./new input");
  }
  alternation.commands = {{{words.begin(), separator}, {separator + 1, words.end()}}};
  alternation.most_pairs = most_pairs.value_or(usual_most_pairs);
  if (alternation.most_pairs < 2 || alternation.most_pairs > most_pairs_allowed) {
    throw Error(Cause::bad_request, formatted("--max-runs {} is out of range.", alternation.most_pairs),
                formatted("Give a number from 2 to {}.", most_pairs_allowed));
  }
  alternation.budget =
      std::chrono::seconds(std::min<std::size_t>(budget.value_or(usual_budget_seconds), INT32_MAX));
  alternation.measuring = {own_program().empty() ? "countwise" : own_program(), profiles ? "profile" : "stat",
                           "--quiet"};
  for (const std::string& list : events)
    alternation.measuring.insert(alternation.measuring.end(), {"-e", list});
  for (const std::string& list : metrics)
    alternation.measuring.insert(alternation.measuring.end(), {"-M", list});
  return alternation;
}

Ending run_to_end(const std::vector<std::string>& command) {
  const DivertedOutput diverted;
  const std::unique_ptr<Run> run = run_of_command(command);
  std::optional<Ending> ending = run->release();
  if (ending) explain_failed_start(command, *ending);
  while (!ending) ending = run->wait_until(Run::Time::max());
  return *ending;
}

bool is_clear(const Comparison& comparison, const std::optional<Gate>& gate) {
  // More runs cannot help a gate that lacks anything else.
  if (gate) return !gate->needs_runs;
  return std::ranges::all_of(comparison.changes, [&](const Change& change) {
    const bool is_awaited = comparison.options.patterns.empty() ? change.is_the_time() : change.is_judged;
    return !is_awaited || change.judgement != Judgement::noise ||
           change.percent(std::abs(change.difference()) + change.error).value_or(0) < negligible_percent;
  });
}

int run_alternate(CommandLine& line) {
  const ComparisonCommand command(line);
  const Alternation alternation = parse_alternation(line);
  static_cast<void>(command.limit());
  // A result that cannot be written is better found before the runs than after them.
  const std::string output_folder = text_of(path_of(command.output_path()).parent_path());
  if (!output_folder.empty() && !is_folder(output_folder))
    throw Error(Cause::bad_request, formatted("There is no folder {}.", output_folder),
                "Give -o another name.");
  const RunsFolder folder(alternation.kept);
  const RepeatedInput input;
  const std::vector<std::size_t> looks = looks_up_to(alternation.most_pairs);
  const ComparisonOptions options{.patterns = command.patterns(), .is_paired = true, .looks = looks.size()};
  const Run::Time deadline = Run::Time::clock::now() + alternation.budget;
  std::array<Study, 2> sides{{{folder.name_of(0), {}}, {folder.name_of(1), {}}}};
  for (std::size_t pair = 1;; ++pair) {
    // Each goes first in every other pair, so that a steady drift favours neither.
    for (const std::size_t side : {(pair + 1) % 2, pair % 2}) {
      std::vector<std::string> words = alternation.measuring;
      const std::string results = folder.folder_of(side, pair);
      words.insert(words.end(), {"-o", results, "--"});
      words.insert(words.end(), alternation.commands.at(side).begin(), alternation.commands.at(side).end());
      input.begin_run();
      const Ending ending = run_to_end(words);
      // The run has said why it left no result.
      if (ending.interrupted || list_folder(results).empty())
        return ending.interrupted ? std::max(ending.status, exit_not_measured) : exit_bad_request;
      std::ranges::move(study_at(results).runs, std::back_inserter(sides.at(side).runs));
    }
    const bool is_spent = pair == alternation.most_pairs || (pair > 1 && Run::Time::clock::now() >= deadline);
    const bool has_failed = !sides[0].is_whole() || !sides[1].is_whole();
    // The first pair only shows whether the values can be judged at all.
    if (pair > 1 && !is_spent && !has_failed && std::ranges::count(looks, pair) == 0) continue;
    Comparison comparison = compare(sides[0], sides[1], options);
    const std::optional<Gate> gate = command.gate_for(comparison);
    const bool is_settled = pair > 1 ? is_clear(comparison, gate) : gate && gate->are_sides_unlike;
    if (!is_settled && !is_spent && !has_failed) continue;
    if (!is_settled && !has_failed) {
      comparison.warnings.push_back(formatted("{} was spent before the answer was clear.",
                                              pair == alternation.most_pairs ? "--max-runs" : "--budget"));
    }
    const int status = command.write(comparison);
    return has_failed && status == exit_success ? exit_not_measured : status;
  }
}

const Subcommand alternate_command("alternate",
                                   "Run BEFORE ::: AFTER in turn, until it is clear which is quicker",
                                   run_alternate);

}  // namespace
}  // namespace countwise
