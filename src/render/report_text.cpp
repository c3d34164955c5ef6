#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/format.hpp"
#include "core/text.hpp"
#include "render/call_report.hpp"
#include "render/data_report.hpp"
#include "render/report_forms.hpp"
#include "render/section.hpp"
#include "render/time_report.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

constexpr double bar_width = 20;
constexpr std::ptrdiff_t lines_on_a_screen = 48;
// A table with more rows than this folds its zeros and what was not measured, and then the far branches of a
// tree.
constexpr std::size_t short_table = 12;
constexpr std::ptrdiff_t most_unmeasured_rows = 4;
constexpr std::size_t most_reasons = 3;
constexpr std::size_t most_timeline_lines = 20;

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 1;) {
    const auto is_empty = [&](const std::vector<TableCell>& row) { return row[column].text.empty(); };
    if (!std::all_of(table.rows.begin(), table.rows.end(), is_empty)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (std::vector<TableCell>& row : table.rows) row.erase(row.begin() + offset);
  }
}

std::vector<TableCell> value_row(const NamedValue& named, const Node& node, const Job& job) {
  const auto& [definition, value, range, own] = named;
  const bool has_range = range && !range->by_member.empty();
  const auto amount = [&, of = definition](bool is_known, double number) {
    return is_known ? amount_text(*of, number) : "";
  };
  std::string bar(static_cast<std::size_t>(std::lround(node.share.value_or(0) * bar_width)), '#');
  if (node.share && node.is_bottleneck) bar += " <- bottleneck";
  return {{std::string(2 * node.depth, ' ') + definition->name,
           node.on_worst_path ? Style::heading : Style::plain},
          value_text(*definition, value),
          value.error ? "+-" + amount_text(*definition, *value.error) : "",
          own ? exclusive_mark(value, *own) + value_text(*definition, *own) : "",
          definition->unit,
          {std::string(name_of(value.status)), style_of(value)},
          value.status != Status::not_measured ? coverage_text(value.coverage) : "",
          amount(has_range, has_range ? range->minimum : 0),
          amount(has_range && !job.is_mean(), has_range ? range->mean : 0),
          amount(has_range, has_range ? range->maximum : 0),
          {has_range ? outliers_text(*range) : "", Style::warning},
          {bar, node.on_worst_path ? Style::bad : Style::plain}};
}

// Leaves out rows of a long table, and says which. The reasons tell of those that were not measured.
std::vector<std::string> fold_nodes(std::vector<Node>& nodes, const NamedValues& values) {
  const bool is_long = nodes.size() > short_table;
  const auto is_unmeasured = [](const NamedValue& named) {
    return named.value.status == Status::not_measured;
  };
  if (!is_long && std::ranges::count_if(values, is_unmeasured) <= most_unmeasured_rows) return {};
  std::vector<std::string> zeros, lines;
  std::vector<Node> kept;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const Value& value = values[node->index].value;
    const bool is_zero = is_long && value.status <= Status::estimated && value.value == 0;
    const bool holds_others = !kept.empty() && kept.back().depth > node->depth;
    if (holds_others || (!is_zero && value.status != Status::not_measured)) {
      kept.push_back(*node);
    } else if (is_zero) {
      zeros.insert(zeros.begin(), values[node->index].definition->name);
    }
  }
  if (!zeros.empty()) lines.push_back(formatted("Zero: {}.", first_few(zeros)));
  nodes.clear();
  std::vector<bool> is_open;
  for (auto node = kept.rbegin(); node != kept.rend(); ++node) {
    is_open.resize(node->depth);
    if (node->depth <= 1 || is_open.back() || kept.size() <= short_table) nodes.push_back(*node);
    is_open.push_back(node->on_worst_path);
  }
  if (nodes.size() < kept.size())
    lines.push_back(
        formatted("Further from the bottleneck: {}.", counted(kept.size() - nodes.size(), "value")));
  return lines;
}

class ReportText {
 public:
  ReportText(const Report& report, const Screen& screen)
      : report_(report), screen_(screen), shows_all_(report.view.shows_all) {}

  std::string text() {
    add_heading(headline_of(report_.job), report_.has_counts());
    add_findings();
    text_ += time_text(report_, screen_, left_out_);
    add_region_tree();
    if (!report_.values.empty())
      text_ += values_text(report_.time ? "Counts of the computing time" : "", report_.values, report_.job);
    if (!report_.resources.empty()) add_lines({resources_text(report_)});
    for (const Part& part : report_.subtotals) text_ += values_text(name_of(*part.location), part.values, {});
    const std::string start = std::exchange(text_, {});
    add_roofline_and_profile();
    std::vector<std::string> notes = report_.notes;
    notes.insert(notes.end(), report_.regions.notes.begin(), report_.regions.notes.end());
    add_lines(notes);
    const std::string end = std::exchange(text_, start);
    add_regions_values(lines_on_a_screen - std::ranges::count(start, '\n') - std::ranges::count(end, '\n'));
    text_ += end;
    if (!left_out_.empty())
      add_lines({formatted("Add --all to see {}.", listed({left_out_.begin(), left_out_.end()}))});
    return std::move(text_);
  }

  void leave_out(std::string what) { left_out_.insert(std::move(what)); }

 private:
  void add_heading(const std::string& text, bool is_set_apart = true) {
    text_ += (is_set_apart ? "\n" : "") + styled(text, Style::heading, screen_) + '\n';
  }

  void add_lines(const std::vector<std::string>& lines) {
    if (!lines.empty()) text_ += '\n';
    for (const std::string& line : lines) text_ += line_text(line, screen_);
  }

  // A command is never wrapped, so that it can be pasted.
  void add_findings() {
    if (!report_.findings.empty()) text_ += '\n';
    for (const Finding& finding : report_.findings) {
      text_ += line_text(finding.text, screen_);
      if (report_.time && !finding.next.empty() && finding.text.find(finding.next) == std::string::npos)
        text_ += "  Next: " + printable(finding.next) + '\n';
    }
  }

  std::string values_text(const std::string& title, const NamedValues& values, const Job& job) {
    constexpr Content number = Content::number;
    Table table{{{"Name"},
                 {!job.is_merged  ? "Value"
                  : job.is_mean() ? "Mean"
                                  : "Overall",
                  number},
                 {"95%", number},
                 {"Exclusive", number},
                 {"Unit"},
                 {"Status"},
                 {"Coverage", number},
                 {"Minimum", number},
                 {"Mean", number},
                 {"Maximum", number},
                 {formatted("Outlying {}s", job.noun())},
                 {"Share"}},
                {}};
    std::vector<Node> nodes = tree_of(values);
    std::vector<std::string> lines = shows_all_ ? std::vector<std::string>() : fold_nodes(nodes, values);
    if (nodes.size() < values.size()) leave_out("every value");
    for (const Node& node : nodes) table.rows.push_back(value_row(values[node.index], node, job));
    drop_empty_columns(table);
    std::size_t reasons = 0;
    for (const std::string& reason : reasons_in(values)) {
      if (!said_.insert(reason).second) continue;
      shows_all_ || ++reasons <= most_reasons || values.size() <= short_table ? lines.push_back(reason)
                                                                              : leave_out("every reason");
    }
    std::string text = title.empty() ? "" : styled(title, Style::heading, screen_) + '\n';
    if (!nodes.empty()) text += table_text(table, screen_) + (lines.empty() ? "" : "\n");
    for (const std::string& line : lines) text += line_text(line, screen_);
    return text.empty() ? "" : '\n' + text;
  }

  void add_region_tree() {
    constexpr std::size_t deepest_indent = 16, most_regions = 16;
    const std::vector<Region>& regions = report_.regions.regions;
    if (regions.size() <= 1 && (regions.empty() || regions.front().threads == 1)) return;
    // A region never has more time than the one around it, so the costliest ones still form a tree.
    std::vector<std::size_t> shown(regions.size());
    std::iota(shown.begin(), shown.end(), 0);
    std::ranges::stable_sort(shown, std::greater(),
                             [&](std::size_t index) { return regions[index].thread_seconds; });
    if (!shows_all_ && shown.size() > most_regions) shown.resize(most_regions);
    std::ranges::sort(shown);
    const bool has_threads =
        std::ranges::any_of(regions, [](const Region& region) { return region.threads > 1; });
    Table table{{{"Region"}}, {}};
    for (const char* const title :
         {"Share", "Inclusive s", "Exclusive s", "Calls", "Threads", "Quickest s", "Mean s", "Slowest s"})
      table.columns.push_back({title, Content::number});
    for (const std::size_t index : shown) {
      const Region& region = regions[index];
      const auto seconds = [](double time, bool is_known) {
        return is_known ? formatted("{:.3f}", time) : "";
      };
      const bool is_there = region.threads > 0, has_spread = is_there && has_threads;
      table.rows.push_back({{std::string(2 * std::min(region.depth, deepest_indent), ' ') + region.name,
                             region.on_costly_path ? Style::heading : Style::plain},
                            region.share && is_there ? share_text(*region.share) : "",
                            seconds(region.thread_seconds, is_there),
                            seconds(region.own_thread_seconds, is_there),
                            is_there ? number_text(static_cast<double>(region.calls), true) : "",
                            has_spread ? std::to_string(region.threads) : "",
                            seconds(region.quickest, has_spread),
                            seconds(region.mean, has_spread),
                            seconds(region.slowest, has_spread)});
    }
    drop_empty_columns(table);
    text_ += '\n' + table_text(table, screen_);
    if (regions.front().share) text_ += line_text(whole_of_regions(report_.regions), screen_);
    if (shown.size() < regions.size()) leave_out(counted(regions.size() - shown.size(), "more region"));
  }

  // The hottest first, and then each thread's, for as long as they fit.
  void add_regions_values(std::ptrdiff_t room) {
    const RegionTree& tree = report_.regions;
    bool is_first = report_.values.empty() || !report_.view.selection.regions.empty();
    const auto fits = [&](const std::string& title, const NamedValues& values, const Job& job) {
      const std::set<std::string> said = shows_all_ ? std::set<std::string>() : said_;
      const std::string text = values_text(title, values, job);
      room -= std::ranges::count(text, '\n');
      if (shows_all_ || room >= 2 || std::exchange(is_first, false)) {
        is_first = false;
        text_ += text;
        return true;
      }
      said_ = said;
      leave_out("each region's values");
      return false;
    };
    const auto title_of = [](const Region& region, const std::string& threads, double calls, double seconds) {
      return formatted("region {}: {}, {}, {:.3f} s", region.label, threads,
                       counted(static_cast<std::size_t>(calls), "call"), seconds);
    };
    const std::vector<const Region*> hottest = tree.hottest_first();
    for (const Region* const region : hottest) {
      const std::string title = title_of(*region, counted(region->threads, "thread"),
                                         static_cast<double>(region->calls), region->mean * region->threads);
      if (!fits(title, region->values, tree.job)) return;
    }
    for (const Region* const region : hottest) {
      for (const Row* const row :
           tree.job.is_merged || region->threads == 1 ? std::vector<const Row*>() : region->by_thread) {
        const std::string title = title_of(*region, name_of(report_.dataset->locations[row->location]),
                                           row->number(Role::calls), row->number(Role::seconds));
        if (!fits(title, values_in(*report_.dataset, *row), {})) return;
      }
    }
  }

  void add_roofline_and_profile() {
    if (report_.roofline) {
      text_ += '\n' + table_text(roofline_table(*report_.roofline), screen_);
      for (const std::string& note : report_.roofline->notes) text_ += paragraph(note, screen_);
    }
    if (!report_.profile.empty() && report_.job.facts.kind != report_.profile_job.facts.kind)
      add_heading("Profile of " + headline_of(report_.profile_job));
    text_ += objects_text(report_, screen_);
    if (report_.data.objects.empty() || shows_all_ || report_.view.threads)
      text_ += profile_text(report_, screen_);
  }

  const Report& report_;
  const Screen& screen_;
  const bool shows_all_;
  std::string text_;
  std::set<std::string> said_;  // the reasons so far
  std::set<std::string> left_out_;
};

}  // namespace

std::string interval_text(const Interval& interval, const Screen& screen) {
  std::string text;
  for (const Part& part : interval.parts) {
    const bool is_whole = part.location->kind == Location::Kind::process;
    for (const auto& [definition, value, range, own] : part.values) {
      std::string status(name_of(value.status));
      if (value.status == Status::estimated && !is_gap(value.reason))
        status += formatted(" from {:.3g}%", 100 * value.coverage);
      text += formatted("{:10.3f} s  {:>19}  {}{}{}{}\n", interval.end, value_text(*definition, value),
                        printable(definition->name),
                        definition->unit.empty() ? "" : " (" + printable(definition->unit) + ")",
                        is_whole ? "" : "  " + printable(name_of(*part.location)),
                        value.status == Status::exact ? "" : "  " + styled(status, Style::warning, screen));
    }
  }
  return text;
}

void write_text(const TextSink& sink, const Report& report, const Screen& screen) {
  if (report.view.folded) return sink(folded_text(report.profile));
  ReportText text(report, screen);
  std::size_t intervals = 0, lines = 0;
  std::string timeline;
  if (report.timeline) {
    report.timeline([&](const Interval& interval) {
      if (report.view.shows_all) return sink(interval_text(interval, screen));
      ++intervals;
      for (const Part& part : interval.parts) lines += part.values.size();
      if (lines <= most_timeline_lines) timeline += interval_text(interval, screen);
    });
  }
  lines <= most_timeline_lines ? sink(timeline)
                               : text.leave_out("the timeline's " + counted(intervals, "interval"));
  sink(text.text());
}

void write_for_people(const TextSink& sink, const Report& report, std::string_view form,
                      const Screen& screen) {
  if (form == "html") return sink(report_html(report));
  form == "csv" ? write_csv(sink, report) : write_text(sink, report, screen);
}

}  // namespace countwise
