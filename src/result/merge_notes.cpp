#include "result/merge_notes.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"

namespace countwise {
namespace {

constexpr double balance_tolerance = 1.1;
// For launchers that start ranks one by one, and clocks that differ between nodes.
constexpr double start_slack_seconds = 2;

// "Rank 3", "Ranks 3-5,8".
std::string named(std::string_view noun, std::vector<int> numbers) {
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return formatted("{}{}{} {}", upper_case(noun.substr(0, 1)), noun.substr(1), numbers.size() == 1 ? "" : "s",
                   cpu_list_text(numbers));
}

// Where the launcher names no job, only the times can tell that a file is an earlier job's.
std::vector<int> ended_before_the_last_began(const std::vector<RankSummary>& ranks) {
  double last_start = 0;
  for (const RankSummary& rank : ranks) last_start = std::max(last_start, rank.started);
  std::vector<int> early;
  for (const RankSummary& rank : ranks) {
    if (rank.has_values && rank.started + rank.seconds + start_slack_seconds < last_start)
      early.push_back(rank.number);
  }
  return early;
}

std::string imbalance_in(std::string_view noun, const std::vector<std::pair<int, Work>>& workers,
                         WorkUnit measure, std::string_view unit) {
  const auto amount = [&](const auto& worker) { return worker.second.*measure; };
  const auto [least, most] =
      std::minmax_element(workers.begin(), workers.end(),
                          [&](const auto& left, const auto& right) { return amount(left) < amount(right); });
  if (amount(*least) <= 0) {
    return formatted(
        "With no count of {} from {} {}, nothing shows whether all did the same work, as spreading assumes.",
        unit, noun, least->first);
  }
  if (amount(*most) <= amount(*least) * balance_tolerance) return {};
  return formatted(
      "Imbalance: {} {} ran {:.0f}% more {} than {} {}. Spreading assumes that all do the same work, so "
      "the totals may be off.",
      noun, most->first, 100 * (amount(*most) / amount(*least) - 1), unit, noun, least->first);
}

}  // namespace

std::string imbalance_note(std::string_view noun, const std::vector<std::pair<int, Work>>& workers) {
  if (workers.size() < 2) return {};
  const std::string note = imbalance_in(noun, workers, &Work::instructions, "instructions");
  return note.empty() ? imbalance_in(noun, workers, &Work::cycles, "cycles") : note;
}

std::vector<std::string> notes_of_ranks(const Report& report, const RankNotes& own) {
  std::vector<std::string> notes;
  for (const auto& [note, ranks] : own) {
    if (ranks.empty()) continue;
    const bool is_of_all =
        std::ssize(ranks) == std::ranges::count(report.ranks, true, &RankSummary::has_values);
    notes.push_back(is_of_all ? note : formatted("{}: {}", named(report.noun, ranks), note));
  }
  return notes;
}

std::vector<std::string> notes_on_merge(const Report& report, const RankNotes& own) {
  std::vector<std::string> notes;
  const auto add = [&](const std::vector<int>& ranks, const std::string& text) {
    if (!ranks.empty()) notes.push_back(formatted("{}: {}", named(report.noun, ranks), text));
  };
  add(report.missing, "missing, with no file that can be read.");
  std::map<std::string, std::vector<int>> cut_off;
  std::vector<std::pair<int, Work>> workers;
  for (const RankSummary& rank : report.ranks) {
    if (!rank.cut_off.empty()) cut_off[rank.cut_off].push_back(rank.number);
    if (rank.has_values) workers.emplace_back(rank.number, rank.work);
  }
  for (const auto& [why, ranks] : cut_off) add(ranks, formatted("cut off: {}.", why));
  if (report.result.rank && report.result.rank->job.empty()) {
    add(ended_before_the_last_began(report.ranks),
        "ended before the last rank began, and so may be left from an earlier job.");
  }
  if (report.result.spread && !report.result.values.empty())
    notes.push_back(imbalance_note(report.noun, workers));
  std::ranges::move(notes_of_ranks(report, own), std::back_inserter(notes));
  std::erase(notes, "");
  return notes;
}

}  // namespace countwise
