#include "render/profile_report.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "render/call_report.hpp"
#include "render/ranking.hpp"
#include "render/section.hpp"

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
      std::vector<TableCell>& row = table.rows.emplace_back(ranking.figures_of(line.hits));
      for (TableCell& figure : row) figure.style = Style::faint;
      row.resize(table.columns.size());
      const std::string name = line_name(place);
      row.back().text = "  " + name;
      if (!line.text.empty()) row.back().text += std::string(width - width_of(name) + 2, ' ') + line.text;
    }
  }
  return table;
}

Table inclusive_callers(const EventProfile& event, const ReportView& view) {
  const std::vector<CallTree::FunctionHits> hits = event.calls.function_hits();
  const double least_share = view.least_share.value_or(usual_least_share);
  const std::size_t top = view.top.value_or(functions_on_a_screen);
  Table table = call_table(event, {});
  std::size_t shown = 0;
  for (const std::size_t function : event.hottest_in_stacks(hits)) {
    const double share = hits[function].inclusive.share_of(event.total);
    if (share == 0 || share < least_share || (top > 0 && ++shown > top)) continue;
    const CallTree tree = event.calls.callers_of(function);
    std::ranges::move(call_table(event, call_rows(tree, least_share / share)).rows,
                      std::back_inserter(table.rows));
  }
  return table;
}

// With no view chosen, the nearest callers of the hottest functions.
std::string call_views(const EventProfile& event, const ReportView& view, const Screen& screen) {
  constexpr double hot_share = 0.03;
  constexpr std::size_t near_depth = 4;
  const bool is_chosen = view.callers || view.callees || view.threads || view.annotate;
  std::string text;
  const auto add = [&](const char* title, const Table& table) {
    text += '\n' + styled(title, Style::heading, screen) + '\n' + table_text(table, screen);
  };
  const bool is_inclusive = view.order == ProfileOrder::inclusive || !view.selection.functions.empty();
  if (!event.calls.empty() && view.callers && is_inclusive) {
    add("Callers, with the time below each function", inclusive_callers(event, view));
  } else if (!event.calls.empty() && (view.callers || !is_chosen)) {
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
  if ((view.callers || view.callees || view.order == ProfileOrder::inclusive) && event.calls.empty())
    text += "\nThere are no call stacks: take them with \"countwise record -g\".\n";
  if (view.threads && event.threads.empty()) text += "\nThe samples are not divided between threads.\n";
  if (view.threads && !event.threads.empty())
    add("Threads", thread_table(event, view.top.value_or(functions_of_a_thread)));
  return text;
}

std::vector<TableCell> spread_fields(const SampleSpread& spread) {
  return {std::to_string(spread.fewest), formatted("{:.1f}", spread.mean), std::to_string(spread.most),
          spread.members == 0 ? "" : std::to_string(spread.busiest_member)};
}

void add_inclusive_rows(Table& table, const EventProfile& event, const ReportView& view, bool has_ranges) {
  const Hits total = event.total;
  const std::vector<CallTree::FunctionHits> hits = event.calls.function_hits();
  std::vector<std::size_t> ranked = event.hottest_in_stacks(hits);
  if (view.top.value_or(0) > 0) ranked.resize(std::min(ranked.size(), view.top.value_or(0)));
  for (const std::size_t function : ranked) {
    const FunctionName& name = event.calls.functions()[function];
    table.rows.push_back({event.name, std::string(name_of(event.status())),
                          formatted("{:.6f}", hits[function].self.share_of(total)),
                          std::to_string(hits[function].self.samples), name.module, name.name,
                          formatted("{:.6f}", hits[function].inclusive.share_of(total))});
    if (has_ranges)
      std::ranges::move(spread_fields(spread_of(event, function)), std::back_inserter(table.rows.back()));
  }
}

}  // namespace

std::string profile_text(const Report& report, const Screen& screen) {
  const ReportView& view = report.view;
  const bool is_merged = report.profile_job.is_merged;
  // Beside counts, it has only a part of the screen.
  const std::size_t top =
      view.top.value_or(view.shows_all ? 0 : functions_on_a_screen / (report.has_counts() ? 2 : 1));
  std::string text;
  for (const EventProfile& event : report.profile) {
    const Ranking ranking(event, top);
    text +=
        '\n' +
        styled(ranking.heading(), event.status() == Status::exact ? Style::heading : Style::warning, screen) +
        '\n';
    if (event.functions.empty() && event.calls.empty()) continue;
    Table table = ranking.table(is_merged);
    if (view.annotate) {
      table = with_lines(table, ranking, view.least_share.value_or(usual_least_share));
    } else if (!event.calls.empty()) {
      table = inclusive_table(event, top, is_merged);
    }
    if (event.share_left_out()) {
      std::vector<TableCell>& row = table.rows.emplace_back(table.columns.size());
      row[row.size() - 2] = kernel_module;
      row.back() = formatted("{} {:.3g} s of {:.3g} s of CPU time", unsampled_function, event.kernel_seconds,
                             event.user_seconds + event.kernel_seconds);
    }
    text += table_text(table, screen) + call_views(event, view, screen);
  }
  return text;
}

Table profile_table(const Report& report) {
  const ReportView& view = report.view;
  Table table{{{"event"},
               {"status"},
               {"share", Content::number},
               {"samples", Content::number},
               {"module"},
               {"function"}},
              {}};
  const auto has_stacks = [](const EventProfile& event) { return !event.calls.empty(); };
  const bool has_inclusive = !view.annotate && std::ranges::any_of(report.profile, has_stacks);
  const bool has_ranges = report.profile_job.is_merged && !view.annotate;
  if (has_inclusive) table.columns.push_back({"inclusive", Content::number});
  if (view.annotate)
    table.columns.insert(table.columns.end(), {{"file"}, {"line", Content::number}, {"text"}});
  if (has_ranges) {
    for (const char* const title : {"min", "mean", "max", "max_rank"})
      table.columns.push_back({title, Content::number});
  }
  for (const EventProfile& event : report.profile) {
    if (has_inclusive && has_stacks(event)) {
      add_inclusive_rows(table, event, view, has_ranges);
      continue;
    }
    const Ranking ranking(event, view.top.value_or(0));
    const std::string status(name_of(event.status()));
    const auto add_row = [&](const FunctionName& name, const Hits& hits, std::vector<TableCell> more) {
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
                  {place.first, place.first.empty() ? "" : std::to_string(place.second), line.text});
        }
      } else if (has_ranges) {
        std::vector<TableCell> fields = spread_fields(function.spread);
        if (has_inclusive) fields.emplace(fields.begin());
        add_row(name, function.hits, fields);
      } else {
        add_row(name, function.hits, {});
      }
    }
  }
  return table;
}

}  // namespace countwise
