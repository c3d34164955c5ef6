#include <algorithm>
#include <array>
#include <cmath>

#include "core/format.hpp"
#include "core/tables.hpp"
#include "report/html.hpp"
#include "report/result_report.hpp"
#include "report/section.hpp"

namespace countwise {
namespace {

// These keep the page of a huge job to a size that a browser opens.
constexpr std::size_t max_map_numbers = 1'000'000;
constexpr std::size_t max_missing_tiles = 1024;

std::string_view class_of(const Column& column) {
  return column.content == Content::number ? "number" : "";
}

std::string row_html(const Table& table, const std::vector<Cell>& row, const Node& node) {
  constexpr std::array style_names{"", "", "faint", "good", "warning", "bad"};
  std::string html = formatted(R"(<tr class="{}"><td style="padding-left:{:.1f}em">{}{}</td>)",
                               node.on_worst_path ? "worst" : "", 0.6 + 1.1 * static_cast<double>(node.depth),
                               escaped(row[0].text), node.is_bottleneck ? "<mark>bottleneck</mark>" : "");
  for (std::size_t index = 1; index < row.size(); ++index) {
    html += formatted(R"(<td class="{}{}">{}</td>)", class_of(table.columns[index]),
                      style_names.at(static_cast<std::size_t>(row[index].style)), escaped(row[index].text));
  }
  if (node.share) {
    html += formatted(
        R"(<td><span class="track" title="{0:.1f}%"><span style="width:{0:.1f}%"></span></span></td>)",
        100 * *node.share);
  }
  return html + "</tr>\n";
}

std::string section_html(const Section& section) {
  std::string html = "<div class=\"scroll\"><table>\n<tr>";
  for (const Column& column : section.table.columns) {
    html += formatted(R"(<th class="{}">{}</th>)", class_of(column), escaped(column.title));
  }
  const auto has_bar = [](const Node& node) { return node.share.has_value(); };
  html +=
      std::any_of(section.nodes.begin(), section.nodes.end(), has_bar) ? "<th>Share</th></tr>\n" : "</tr>\n";
  for (std::size_t index = 0; index < section.nodes.size(); ++index) {
    html += row_html(section.table, section.table.rows[index], section.nodes[index]);
  }
  return html + "</table></div>\n" + list_html("reasons", section.reasons);
}

// Ranks or CPUs, in boxes for their hosts and packages, to be coloured by one value at a time.
class Map {
 public:
  void add_tile(const std::string& host, std::optional<int> package, std::string_view label,
                std::string_view name, bool is_cut_off) {
    boxes_[host][package] +=
        formatted("<span class=\"tile{}\" data-index=\"{}\" data-name=\"{}\">{}</span>\n",
                  is_cut_off ? " cut" : "", tiles_++, escaped(name), escaped(label));
  }

  // `numbers` are in the order of the tiles.
  void add_choice(const std::string& name, const std::vector<double>& numbers,
                  const std::vector<int>& outliers) {
    numbers_ += numbers.size();
    if (numbers_ > max_map_numbers && !choices_.empty()) return;
    choices_ += "<option data-values=\"";
    for (const double number : numbers) choices_ += std::isnan(number) ? "," : formatted("{:.6g},", number);
    choices_ += "\" data-outliers=\"";
    for (const int rank : outliers) choices_ += formatted("{},", rank);
    choices_ += formatted("\">{}</option>\n", escaped(name));
  }

  std::string html() const {
    if (tiles_ == 0 || choices_.empty()) return {};
    std::string hosts;
    for (const auto& [host, packages] : boxes_) {
      hosts += formatted("<fieldset class=\"host\"><legend>{}</legend>\n", escaped(host));
      for (const auto& [package, tiles] : packages) {
        hosts += package
                     ? formatted("<fieldset class=\"package\"><legend>package {}</legend>\n{}</fieldset>\n",
                                 *package, tiles)
                     : formatted("<div class=\"package\">\n{}</div>\n", tiles);
      }
      hosts += "</fieldset>\n";
    }
    return formatted(R"(<h2>Map</h2>
<label>Colour by <select id="choice">
{}</select></label>
<span id="low"></span> <span class="scale"></span> <span id="high"></span>
<span class="faint">&nbsp; Outlined: an outlier. Dashed: cut off. Hatched: not measured.{}</span>
<div id="map">
{}</div>
<script>
{}</script>
)",
                     choices_, numbers_ > max_map_numbers ? " Only the first values are offered." : "", hosts,
                     builtin_table("report.js"));
  }

 private:
  std::map<std::string, std::map<std::optional<int>, std::string>> boxes_;
  std::string choices_;
  std::size_t tiles_ = 0;
  std::size_t numbers_ = 0;
};

Map map_of_ranks(const Report& report) {
  Map map;
  for (const RankSummary& rank : report.ranks) {
    const std::string binding = rank.cpus.empty() ? "" : " on CPU " + rank.cpus;
    map.add_tile(rank.host, rank.package, std::to_string(rank.number),
                 formatted("{} {}{}", report.noun, rank.number, binding), !rank.cut_off.empty());
  }
  for (std::size_t index = 0; index < std::min(report.missing.size(), max_missing_tiles); ++index) {
    const std::string number = std::to_string(report.missing[index]);
    map.add_tile("(missing)", std::nullopt, number, "rank " + number, true);
  }
  const auto add_choices = [&](const std::string& prefix, const std::vector<Range>& ranges) {
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      map.add_choice(prefix + report.result.definitions[index].name, ranges[index].by_rank,
                     ranges[index].outliers);
    }
  };
  add_choices("", report.ranges);
  for (std::size_t index = 0; index < report.region_ranges.size(); ++index) {
    add_choices(report.result.regions[index].name + ": ", report.region_ranges[index]);
  }
  return map;
}

template <typename Holder>
std::vector<double> numbers_in(const std::vector<Holder>& holders, std::size_t index) {
  std::vector<double> numbers;
  for (const Holder& holder : holders) {
    const Value& value = holder.values[index];
    numbers.push_back(value.status == Status::not_measured ? NAN : value.value);
  }
  return numbers;
}

Map map_of_subtotals(const Result& result) {
  Map map;
  for (const Subtotal& subtotal : result.subtotals) {
    const std::string_view name = subtotal.name;
    map.add_tile(result.host, subtotal.package, name.substr(name.find(' ') + 1), name, false);
  }
  for (std::size_t index = 0; index < result.values.size(); ++index) {
    map.add_choice(result.definitions[index].name, numbers_in(result.subtotals, index), {});
  }
  return map;
}

// A level for each interval, and a gap where there is no value.
std::string timeline_row(const Result& result, std::size_t index) {
  const std::vector<double> numbers = numbers_in(result.intervals, index);
  double low = 0;
  double high = NAN;
  for (const double number : numbers) {
    low = std::fmin(low, number);
    high = std::fmax(high, number);
  }
  const double x_scale = 1000 / std::max(result.intervals.back().end, 1e-9);
  std::string path;
  for (std::size_t step = 0; step < numbers.size(); ++step) {
    if (std::isnan(numbers[step])) continue;
    path += formatted("{}{:.1f} {:.1f}H{:.1f}", step == 0 || std::isnan(numbers[step - 1]) ? 'M' : 'L',
                      step == 0 ? 0 : result.intervals[step - 1].end * x_scale,
                      95 - (high > low ? 90 * (numbers[step] - low) / (high - low) : 0),
                      result.intervals[step].end * x_scale);
  }
  const ValueDefinition& definition = result.definitions[index];
  return formatted(R"(<tr><td>{}</td><td class="number">{}</td><td><svg viewBox="0 0 1000 100" )"
                   R"(preserveAspectRatio="none"><path d="{}"/></svg></td></tr>)"
                   "\n",
                   escaped(definition.name), std::isnan(high) ? "-" : number_text(high, definition.is_count),
                   path);
}

std::string timeline_html(const Result& result) {
  if (result.intervals.empty()) return {};
  std::string html = formatted(
      "<h2>Timeline</h2>\n<div class=\"scroll\"><table>\n<tr><th>Name</th>"
      "<th class=\"number\">Peak</th><th>Each interval, 0 to {:.3f} s</th></tr>\n",
      result.intervals.back().end);
  for (std::size_t index = 0; index < result.definitions.size(); ++index) html += timeline_row(result, index);
  return html + "</table></div>\n";
}

}  // namespace

std::string report_html(const Report& report) {
  std::string body = list_html("notes", notes_of(report));
  body += (report.is_merged() ? map_of_ranks(report) : map_of_subtotals(report.result)).html();
  for (const Section& section : main_sections(report)) {
    body += formatted("<h2>{}</h2>\n{}", section.title.empty() ? "Whole run" : escaped(section.title),
                      section_html(section));
  }
  body += timeline_html(report.result);
  for (const Section& section : detail_sections(report)) {
    body += formatted("<details><summary>{}</summary>\n{}</details>\n", escaped(section.title),
                      section_html(section));
  }
  return html_page(headline_of(report), body);
}

}  // namespace countwise
