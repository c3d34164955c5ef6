#include "report/profile_report.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "report/call_report.hpp"
#include "report/ranking.hpp"
#include "report/section.hpp"

namespace countwise {
namespace {

constexpr std::size_t functions_on_a_screen = 20;
constexpr std::size_t functions_of_a_thread = 3;
constexpr double usual_least_share = 0.005;

// Each function's lines go below it, indented in its column.
Table with_lines(const Table& functions, const Ranking& ranking, double least_share) {
  Table table{functions.columns, {}};
  for (std::size_t index = 0; index < functions.rows.size(); ++index) {
    table.rows.push_back(functions.rows[index]);
    if (index == ranking.functions().size()) break;
    table.rows.back().back().style = Style::heading;
    auto lines = ranking.functions()[index]->second.lines;
    std::erase_if(lines,
                  [&](const auto& entry) { return ranking.share_of(entry.second.hits) < least_share; });
    std::size_t width = 0;
    for (const auto& entry : lines) width = std::max(width, width_of(line_name(entry.first)));
    for (const auto& [place, line] : lines) {
      std::vector<Cell>& row = table.rows.emplace_back(ranking.figures_of(line.hits));
      for (Cell& figure : row) figure.style = Style::faint;
      row.resize(table.columns.size());
      const std::string name = line_name(place);
      row.back().text = "  " + name;
      if (!line.text.empty()) row.back().text += std::string(width - width_of(name) + 2, ' ') + line.text;
    }
  }
  return table;
}

// With no view chosen, the nearest callers of the hottest functions.
std::string call_views(const EventProfile& event, const ProfileView& view, const Screen& screen) {
  constexpr double hot_share = 0.03;
  constexpr std::size_t near_depth = 4;
  const bool is_chosen = view.callers || view.callees || view.threads || view.annotate;
  std::string text;
  const auto add = [&](const char* title, const Table& table) {
    text += '\n' + styled(title, Style::heading, screen) + '\n' + table_text(table, screen);
  };
  if (!event.calls.empty() && (view.callers || !is_chosen)) {
    const CallTree tree = event.calls.without_recursion(true);
    add("Callers",
        call_table(event,
                   call_rows(tree, view.least_share.value_or(is_chosen ? usual_least_share : hot_share),
                             is_chosen ? SIZE_MAX : near_depth)));
  }
  if (!event.calls.empty() && view.callees) {
    const CallTree tree = event.calls.without_recursion(false);
    add("Callees", call_table(event, call_rows(tree, view.least_share.value_or(usual_least_share))));
  }
  if ((view.callers || view.callees) && event.calls.empty())
    text += "\nThere are no call stacks: take them with \"countwise record -g\".\n";
  if (view.threads && event.threads.empty()) text += "\nThe samples are not divided between threads.\n";
  if (view.threads && !event.threads.empty())
    add("Threads", thread_table(event, view.top.value_or(functions_of_a_thread)));
  return text;
}

void add_inclusive_rows(Table& table, const EventProfile& event, const ProfileView& view) {
  const Hits total = event.total();
  const std::vector<CallTree::FunctionHits> hits = event.calls.function_hits();
  for (const std::size_t function : ranked_functions(hits, view.top.value_or(0))) {
    const FunctionName& name = event.calls.functions()[function];
    table.rows.push_back({event.name, std::string(name_of(event.status())),
                          formatted("{:.6f}", hits[function].self.share_of(total)),
                          std::to_string(hits[function].self.samples), name.module, name.name,
                          formatted("{:.6f}", hits[function].inclusive.share_of(total))});
  }
}

}  // namespace

std::vector<std::string> notes_of(const ProfileReport& report) {
  std::vector<std::string> notes = notes_of(report.run);
  for (const EventProfile& event : report.profile) {
    if (const Hits cut = event.calls.cut_hits(); cut.samples > 0) {
      notes.push_back(
          formatted("{} of the stacks of {} ({:.1f}%) could not be followed to their root, and begin with "
                    "{}. If they are deep, "
                    "try --call-graph dwarf,61440.",
                    cut.samples, event.name, 100 * cut.share_of(event.total()), cut_stack_module));
    }
    if (event.status() == Status::exact) continue;
    notes.push_back(formatted("{} {}: {}.", event.name,
                              event.status() == Status::estimated ? "is estimated" : "was not measured",
                              event.reason()));
  }
  return notes;
}

std::string profile_text(const ProfileReport& report, const ProfileView& view, const Screen& screen) {
  if (view.folded) return folded_text(report.profile);
  std::string text = styled(headline_of(report.run), Style::heading, screen) + '\n';
  for (const EventProfile& event : report.profile) {
    const Ranking ranking(event, view.top.value_or(functions_on_a_screen));
    text +=
        '\n' +
        styled(ranking.heading(), event.status() == Status::exact ? Style::heading : Style::warning, screen) +
        '\n';
    if (event.functions.empty()) continue;
    Table table = ranking.table(report.run.is_merged());
    if (view.annotate) {
      table = with_lines(table, ranking, view.least_share.value_or(usual_least_share));
    } else if (!event.calls.empty()) {
      table = inclusive_table(event, view.top.value_or(functions_on_a_screen));
    }
    text += table_text(table, screen) + call_views(event, view, screen);
  }
  const std::vector<std::string> notes = notes_of(report);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes)
    text += screen.is_terminal ? paragraph(note, screen) : styled(note, Style::plain, screen) + '\n';
  return text;
}

Table profile_table(const ProfileReport& report, const ProfileView& view) {
  Table table{{{"event"},
               {"status"},
               {"share", Content::number},
               {"samples", Content::number},
               {"module"},
               {"function"}},
              {}};
  const auto has_stacks = [](const EventProfile& event) { return !event.calls.empty(); };
  const bool has_inclusive = !view.annotate && std::ranges::any_of(report.profile, has_stacks);
  const bool has_ranges = report.run.is_merged() && !view.annotate && !has_inclusive;
  if (has_inclusive) table.columns.push_back({"inclusive", Content::number});
  if (view.annotate)
    table.columns.insert(table.columns.end(), {{"file"}, {"line", Content::number}, {"text"}});
  if (has_ranges) {
    for (const char* const title : {"min", "mean", "max", "max_rank"})
      table.columns.push_back({title, Content::number});
  }
  for (const EventProfile& event : report.profile) {
    if (has_inclusive && has_stacks(event)) {
      add_inclusive_rows(table, event, view);
      continue;
    }
    const Ranking ranking(event, view.top.value_or(0));
    const std::string status(name_of(event.status()));
    const auto add_row = [&](const FunctionName& name, const Hits& hits, std::vector<Cell> more) {
      more.insert(more.begin(), {event.name, status, formatted("{:.6f}", ranking.share_of(hits)),
                                 std::to_string(hits.samples), name.module, name.name});
      table.rows.push_back(std::move(more));
    };
    if (event.functions.empty())
      table.rows.push_back({event.name, status, "", event.not_measured.empty() ? "0" : ""});
    for (const NamedFunction* const entry : ranking.functions()) {
      const auto& [name, function] = *entry;
      if (view.annotate) {
        for (const auto& [place, line] : function.lines) {
          if (ranking.share_of(line.hits) < view.least_share.value_or(0)) continue;
          add_row(name, line.hits,
                  {place.file, place.file.empty() ? "" : std::to_string(place.number), line.text});
        }
      } else if (has_ranges) {
        add_row(name, function.hits,
                {std::to_string(event.fewest_of(function)), formatted("{:.1f}", event.mean_of(function)),
                 std::to_string(function.most), std::to_string(function.busiest_rank)});
      } else {
        add_row(name, function.hits, {});
      }
    }
  }
  return table;
}

}  // namespace countwise
