#include "report/profile_report.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "report/ranking.hpp"
#include "report/section.hpp"

namespace countwise {
namespace {

constexpr std::size_t functions_on_a_screen = 20;

// Each function's lines go below it, indented in its column.
Table with_lines(const Table& functions, const Ranking& ranking) {
  Table table{functions.columns, {}};
  for (std::size_t index = 0; index < functions.rows.size(); ++index) {
    table.rows.push_back(functions.rows[index]);
    if (index == ranking.functions().size()) break;
    table.rows.back().back().style = Style::heading;
    const auto& lines = ranking.functions()[index]->second.lines;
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

}  // namespace

std::vector<std::string> notes_of(const ProfileReport& report) {
  std::vector<std::string> notes = notes_of(report.run);
  for (const EventProfile& event : report.profile) {
    if (event.status() == Status::exact) continue;
    notes.push_back(formatted("{} {}: {}.", event.name,
                              event.status() == Status::estimated ? "is estimated" : "was not measured",
                              event.reason()));
  }
  return notes;
}

std::string profile_text(const ProfileReport& report, const ProfileView& view, const Screen& screen) {
  std::string text = styled(headline_of(report.run), Style::heading, screen) + '\n';
  for (const EventProfile& event : report.profile) {
    const Ranking ranking(event, view.top.value_or(functions_on_a_screen));
    text +=
        '\n' +
        styled(ranking.heading(), event.status() == Status::exact ? Style::heading : Style::warning, screen) +
        '\n';
    if (event.functions.empty()) continue;
    const Table table = ranking.table(report.run.is_merged());
    text += table_text(view.annotate ? with_lines(table, ranking) : table, screen);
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
  const bool has_ranges = report.run.is_merged() && !view.annotate;
  if (view.annotate)
    table.columns.insert(table.columns.end(), {{"file"}, {"line", Content::number}, {"text"}});
  if (has_ranges) {
    for (const char* const title : {"min", "mean", "max", "max_rank"})
      table.columns.push_back({title, Content::number});
  }
  for (const EventProfile& event : report.profile) {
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
        for (const auto& [place, line] : function.lines)
          add_row(name, line.hits,
                  {place.file, place.file.empty() ? "" : std::to_string(place.number), line.text});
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
