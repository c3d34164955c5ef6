#include "render/data_report.hpp"

#include <algorithm>

#include "analysis/number_text.hpp"
#include "core/format.hpp"

namespace countwise {
namespace {

constexpr std::size_t objects_on_a_screen = 15;
constexpr double least_object_share = 0.005;

using Figures = std::vector<TableCell>;

// The columns that the samples have anything for.
class ObjectColumns {
 public:
  explicit ObjectColumns(const DataProfile& data) {
    const Access ranked = data.ranked_by;
    const auto share = [](double part, double all) { return part > 0 ? share_text(part / all) : ""; };
    add("Share", true, [&data](const AccessesByKind& some) { return share_text(data.share_of(some)); });
    add(ranked == Access::fault ? "Faults" : "Samples", true, [=](const AccessesByKind& some) {
      return number_text(static_cast<double>(some[ranked].samples), true);
    });
    const Accesses& all = data.totals[ranked];
    add("Latency", all.latency > 0,
        [=](const AccessesByKind& some) { return share(some[ranked].latency, all.latency); });
    add("Cycles", all.latency > 0, [=](const AccessesByKind& some) {
      return some[ranked].timed > 0 ? formatted("{:.0f}", some[ranked].latency / some[ranked].timed) : "";
    });
    using enum Level;
    const std::vector<std::pair<const char*, std::vector<Level>>> groups{
        {"L1", {l1, fill_buffer}},
        {"L2", {l2}},
        {"L3", {l3}},
        {"Neighbour", {other_cache}},
        {"Past L1", {beyond_l1}},
        {"Memory", {memory}},
        {"Remote", {remote_cache, remote_memory, remote}},
        {"Unknown", {unknown}}};
    for (const auto& [title, levels] : groups) {
      const auto served = [group = levels](const Accesses& some) {
        double sum = 0;
        for (const Level level : group) sum += some.served_by({level});
        return sum;
      };
      add(title, all.has_levels() && served(all) > 0,
          [=](const AccessesByKind& some) { return share(served(some[ranked]), some[ranked].weight); });
    }
    const double stores = data.totals[Access::store].weight;
    add("Stores", ranked == Access::load && stores > 0,
        [=](const AccessesByKind& some) { return share(some[Access::store].weight, stores); });
  }

  const std::vector<Column>& columns() const { return columns_; }

  Figures figures_of(const AccessesByKind& accesses, Style style = Style::plain) const {
    Figures figures;
    for (const Figure& figure : figures_) figures.emplace_back(figure(accesses), style);
    return figures;
  }

 private:
  using Figure = std::function<std::string(const AccessesByKind&)>;

  void add(const char* title, bool is_shown, Figure figure) {
    if (!is_shown) return;
    columns_.push_back({title, Content::number});
    figures_.push_back(std::move(figure));
  }

  std::vector<Column> columns_;
  std::vector<Figure> figures_;
};

// "0: 75%, 1: 25%".
std::string nodes_text(const DataObject& object) {
  double all = 0;
  for (const auto& [node, bytes] : object.bytes_by_node) all += bytes;
  std::string text;
  for (const auto& [node, bytes] : object.bytes_by_node)
    text += formatted("{}{}: {:.0f}%", text.empty() ? "" : ", ", node, 100 * bytes / all);
  return text;
}

std::string objects_heading(const Report& report) {
  constexpr std::array titles{"loads", "stores", "accesses", "first touch"};
  const DataProfile& data = report.data;
  const bool is_estimated = data.status == Status::estimated;
  return formatted("Data objects by {}: {} {}{}", titles.at(static_cast<std::size_t>(data.ranked_by)),
                   number_text(static_cast<double>(data.totals[data.ranked_by].samples), true),
                   data.ranked_by == Access::fault ? "page faults" : "samples",
                   is_estimated ? " (estimated)" : "");
}

// The busiest place, or with --annotate a row for each below the object's.
void add_places(Table& table, const ObjectColumns& columns, const DataObject& object, const Report& report) {
  const auto places = object.places_by(report.data.ranked_by);
  if (!report.view.annotate && !places.empty()) table.rows.back().emplace_back(places.front()->first.name());
  if (!report.view.annotate) return;
  for (const auto* const entry : places) {
    const auto& [place, accesses] = *entry;
    if (report.data.share_of(accesses) < report.view.least_share.value_or(least_object_share)) break;
    Figures& row = table.rows.emplace_back(columns.figures_of(accesses, Style::faint));
    row.resize(table.columns.size() - 2);
    row.insert(row.end(), {"  " + place.name(), place.text});
  }
}

Figures csv_figures(const DataProfile& data, const AccessesByKind& accesses) {
  const auto share = [](bool is_known, double number) { return is_known ? formatted("{:.6f}", number) : ""; };
  const Accesses& own = accesses[data.ranked_by];
  const std::optional<double> latency = data.latency_share_of(accesses);
  Figures figures{std::to_string(own.samples), share(true, data.share_of(accesses)),
                  share(latency.has_value(), latency.value_or(0)),
                  own.timed > 0 ? formatted("{:.1f}", own.latency / own.timed) : ""};
  for (const double level : own.levels) figures.emplace_back(share(own.has_levels(), level / own.weight));
  for (const Access access : {Access::store, Access::fault})
    figures.emplace_back(data.totals[access].samples > 0 ? std::to_string(accesses[access].samples) : "");
  return figures;
}

}  // namespace

std::string objects_text(const Report& report, const Screen& screen) {
  const DataProfile& data = report.data;
  if (data.objects.empty()) return {};
  const ObjectColumns columns(data);
  const bool has_nodes = std::ranges::any_of(
      data.objects, [](const DataObject& object) { return !object.bytes_by_node.empty(); });
  Table table{columns.columns(), {}};
  table.columns.insert(table.columns.end(), {{"Size", Content::number}, {"Kind"}});
  if (has_nodes) table.columns.push_back({"NUMA nodes"});
  table.columns.insert(table.columns.end(), {{"Object"}, {report.view.annotate ? "Source" : "Mostly in"}});
  const std::size_t top = report.view.top.value_or(report.view.shows_all ? 0 : objects_on_a_screen);
  AccessesByKind rest{};
  const double least_share =
      report.view.least_share.value_or(top == 0 || report.view.top || data.is_cut ? 0 : least_object_share);
  std::size_t shown = 0, others = 0;
  for (const DataObject& object : data.objects) {
    const double stores = data.ranked_by == Access::load
                              ? object.accesses[Access::store].share_of(data.totals[Access::store])
                              : 0;
    const bool is_shown =
        object.storage == Storage::none ||
        ((top == 0 || shown < top) && std::max(data.share_of(object.accesses), stores) >= least_share);
    shown += is_shown && object.storage != Storage::none ? 1 : 0;
    if (!is_shown) {
      ++others;
      for (std::size_t kind = 0; kind < rest.size(); ++kind) rest.at(kind) += object.accesses.at(kind);
      continue;
    }
    Figures& row = table.rows.emplace_back(columns.figures_of(object.accesses));
    row.emplace_back(object.size_text());
    row.emplace_back(
        object.storage == Storage::none ? "" : storage_names.at(static_cast<std::size_t>(object.storage)));
    if (has_nodes) row.emplace_back(nodes_text(object));
    row.emplace_back(object.label());
    add_places(table, columns, object, report);
  }
  if (others > 0) {
    Figures& row = table.rows.emplace_back(columns.figures_of(rest, Style::faint));
    row.resize(table.columns.size() - 2);
    row.emplace_back(formatted("{} more", others), Style::faint);
  }
  return '\n' + styled(objects_heading(report), Style::heading, screen) + '\n' + table_text(table, screen);
}

Table objects_table(const Report& report) {
  constexpr Content number = Content::number;
  const DataProfile& data = report.data;
  Table table{{{"name"},
               {"variable"},
               {"kind"},
               {"bytes", number},
               {"of"},
               {"status"},
               {"samples", number},
               {"share", number},
               {"latency_share", number},
               {"mean_latency", number}},
              {}};
  for (const char* const level : level_names) table.columns.push_back({level, number});
  table.columns.insert(table.columns.end(), {{"stores", number}, {"first_touches", number}});
  if (report.view.annotate)
    table.columns.insert(table.columns.end(), {{"function"}, {"file"}, {"line", number}, {"text"}});
  const std::size_t top = report.view.top.value_or(0);
  for (const DataObject& object : data.objects) {
    if (top > 0 && static_cast<std::size_t>(&object - data.objects.data()) >= top &&
        object.storage != Storage::none)
      continue;
    const auto add_row = [&](const AccessesByKind& accesses) -> Figures& {
      Figures& row = table.rows.emplace_back(Figures{
          object.name, object.variable, storage_names.at(static_cast<std::size_t>(object.storage)),
          object.bytes > 0 ? formatted("{:.0f}", object.bytes) : "",
          access_names.at(static_cast<std::size_t>(data.ranked_by)), std::string(name_of(data.status))});
      std::ranges::move(csv_figures(data, accesses), std::back_inserter(row));
      return row;
    };
    if (!report.view.annotate || object.places.empty()) add_row(object.accesses);
    if (!report.view.annotate) continue;
    for (const auto& [place, accesses] : object.places) {
      Figures& row = add_row(accesses);
      row.insert(row.end(), {frame_name(place.function), place.line.first,
                             place.line.first.empty() ? "" : std::to_string(place.line.second), place.text});
    }
  }
  return table;
}

}  // namespace countwise
