#include "report/region_tree.hpp"

#include <algorithm>
#include <numeric>

#include "core/format.hpp"
#include "core/text.hpp"
#include "report/figures.hpp"

namespace countwise {
namespace {

std::vector<std::string> notes_on_nesting(const RegionTree& tree,
                                          const std::map<std::string_view, std::size_t>& positions) {
  std::vector<std::string> wider, elsewhere, notes;
  for (const Region& region : tree.regions) {
    const auto parent = positions.find(region.parent);
    if (region.has_other_parents) elsewhere.push_back(region.name);
    if (parent == positions.end() || tree.regions[parent->second].thread >= region.thread) continue;
    wider.push_back(formatted("{} ran in {} but {} around it in {}", region.name,
                              counted(region.thread, "thread"), region.parent,
                              tree.regions[parent->second].thread));
  }
  if (!wider.empty())
    notes.push_back(
        formatted("{}. A region counts only its own threads, so the inner one can have the larger values.",
                  first_few(wider, 3)));
  if (!elsewhere.empty())
    notes.push_back(formatted("{}: also entered elsewhere. Each is shown once, with all its calls.",
                              first_few(elsewhere)));
  return notes;
}

}  // namespace

RegionTree region_tree_of(const Report& report) {
  RegionTree tree{.regions = report.is_merged() ? report.result.regions : regions_over_threads(report.result),
                  .rows = {},
                  .run_seconds = report.result.seconds,
                  .notes = {}};
  const std::vector<Region>& regions = tree.regions;
  std::vector<std::size_t> ranked(regions.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](std::size_t index) { return regions[index].seconds; });
  std::map<std::string_view, std::size_t> positions;
  for (const std::size_t index : ranked) positions.emplace(regions[index].name, index);
  std::vector<std::vector<std::size_t>> children(regions.size());
  std::vector<std::size_t> roots;
  for (const std::size_t index : ranked) {
    const auto parent = positions.find(regions[index].parent);
    (parent == positions.end() ? roots : children[parent->second]).push_back(index);
    tree.run_seconds = std::max(tree.run_seconds, regions[index].seconds);
  }
  // Threads may nest two regions each in the other, which leaves both without a root.
  roots.insert(roots.end(), ranked.begin(), ranked.end());
  std::vector<bool> is_placed(regions.size());
  for (const std::size_t root : roots) {
    std::vector<RegionRow> waiting{{.index = root, .on_costly_path = tree.rows.empty()}};
    while (!waiting.empty()) {
      RegionRow row = waiting.back();
      waiting.pop_back();
      if (is_placed[row.index]) continue;
      is_placed[row.index] = true;
      const std::vector<std::size_t>& inner = children[row.index];
      row.has_children = !inner.empty();
      tree.rows.push_back(row);
      for (auto child = inner.rbegin(); child != inner.rend(); ++child)
        waiting.push_back({.index = *child,
                           .depth = row.depth + 1,
                           .on_costly_path = row.on_costly_path && *child == inner.front()});
    }
  }
  tree.notes = notes_on_nesting(tree, positions);
  return tree;
}

Table region_table(const RegionTree& tree) {
  const bool has_spread =
      std::ranges::any_of(tree.regions, [](const Region& region) { return region.thread > 1; });
  Table table{{{"Region"}}, {}};
  for (const char* const title :
       {"Share", "Inclusive s", "Exclusive s", "Calls", "Threads", "Quickest s", "Mean s"}) {
    if (has_spread || table.columns.size() < 5) table.columns.push_back({title, Content::number});
  }
  const auto seconds_text = [](double seconds) { return formatted("{:.3f}", seconds); };
  for (const RegionRow& row : tree.rows) {
    const Region& region = tree.regions[row.index];
    table.rows.push_back({region.name, share_text(tree.share_of(region.seconds)),
                          seconds_text(region.seconds), seconds_text(region.own_seconds),
                          number_text(static_cast<double>(region.calls), true), std::to_string(region.thread),
                          seconds_text(region.least_seconds),
                          seconds_text(region.all_seconds / std::max(region.thread, 1))});
    table.rows.back().resize(table.columns.size());
  }
  return table;
}

}  // namespace countwise
