#include "core/format.hpp"
#include "report/html.hpp"
#include "report/ranking.hpp"
#include "report/section.hpp"

namespace countwise {
namespace {

// Keeps the page to a size that a browser opens.
constexpr std::size_t functions_on_a_page = 500;

std::string cell_html(std::string_view tag, std::string_view text, Content content) {
  return formatted(R"(<{0} class="{1}">{2}</{0}>)", tag, content == Content::number ? "number" : "",
                   escaped(text));
}

std::string bar_html(double share) {
  return formatted(R"(<td><span class="track"><span style="width:{:.1f}%"></span></span></td>)", 100 * share);
}

std::string lines_html(const Ranking& ranking, const FunctionProfile& function) {
  std::string html = "<table>\n";
  for (const auto& [place, line] : function.lines) {
    html += "<tr>";
    for (const Cell& figure : ranking.figures_of(line.hits))
      html += cell_html("td", figure.text, Content::number);
    html += formatted("<td title=\"{}\">{}</td><td>{}</td></tr>\n", escaped(place.file),
                      escaped(line_name(place)), escaped(line.text));
  }
  return html + "</table>";
}

std::string ranking_html(const Ranking& ranking, bool is_merged, bool is_open) {
  const Table table = ranking.table(is_merged);
  std::string html = "<div class=\"scroll\"><table class=\"ranking\">\n<tr><th></th>";
  for (const Column& column : table.columns) html += cell_html("th", column.title, column.content);
  html += "</tr>\n";
  for (std::size_t index = 0; index < table.rows.size(); ++index) {
    const std::vector<Cell>& row = table.rows[index];
    const FunctionProfile* const function =
        index < ranking.functions().size() ? &ranking.functions()[index]->second : nullptr;
    html += "<tr>" + (function == nullptr ? "<td></td>" : bar_html(ranking.share_of(function->hits)));
    for (std::size_t column = 0; column + 1 < row.size(); ++column)
      html += cell_html("td", row[column].text, table.columns[column].content);
    html += function == nullptr
                ? cell_html("td", row.back().text, Content::words)
                : formatted(R"(<td class="function"><details{}><summary>{}</summary>{}</details></td>)",
                            is_open ? " open" : "", escaped(row.back().text), lines_html(ranking, *function));
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string profile_html(const ProfileReport& report, const ProfileView& view) {
  std::string body = list_html("notes", notes_of(report));
  for (const EventProfile& event : report.profile) {
    const Ranking ranking(event, view.top.value_or(functions_on_a_page));
    body += formatted("<h2>{}</h2>\n", escaped(ranking.heading()));
    if (!event.functions.empty()) body += ranking_html(ranking, report.run.is_merged(), view.annotate);
  }
  return html_page(headline_of(report.run), body);
}

}  // namespace countwise
