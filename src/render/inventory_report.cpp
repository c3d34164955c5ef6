#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "render/forms.hpp"
#include "render/machine_report.hpp"

namespace countwise {
namespace {

using Entries = std::vector<InventoryEntry>;

const char* name_of(QuantityKind kind) {
  if (kind == QuantityKind::event) return "event";
  return kind == QuantityKind::preset ? "preset" : "metric";
}

TableCell countable_cell(const InventoryEntry& entry) {
  if (!entry.countable) return {"untried", Style::faint};
  return *entry.countable ? TableCell("yes", Style::good) : TableCell("no", Style::bad);
}

std::string described(const InventoryEntry& entry) {
  const std::string_view text = trimmed(entry.description);
  if (entry.gaps.empty()) return std::string(text);
  return formatted("{}{}{}", text, text.empty() ? "" : text.ends_with('.') ? " " : ". ", entry.gaps);
}

// The best that it can be. Nothing for what cannot be counted.
std::string best_status(const InventoryEntry& entry) {
  if (entry.countable != true) return {};
  return std::string(
      countwise::name_of(entry.rotates || !entry.approximation.empty() ? Status::estimated : Status::exact));
}

std::string details_of(const InventoryEntry& entry) {
  std::string text = described(entry);
  const auto add = [&](const std::string& remark) {
    text += formatted("{}[{}]", text.empty() ? "" : " ", remark);
  };
  if (!entry.counters.empty()) add(entry.counters);
  if (entry.factor > 1) add(formatted("counts 1 in {0:g}: multiply by {0:g}", entry.factor));
  if (entry.factor < 1) add(formatted("counts each {0:g} times: divide by {0:g}", 1 / entry.factor));
  if (entry.rotates) add("estimated: its events are multiplexed");
  if (!entry.rotates && !entry.approximation.empty()) add("estimated");
  if (!entry.groups.empty()) add("in " + joined(entry.groups, ", "));
  if (!entry.reason.empty()) add(entry.reason);
  return text;
}

std::string list_text(const Entries& entries, const std::vector<std::string>& notes, const Screen& screen) {
  std::string text;
  for (auto first = entries.begin(), end = first; first != entries.end(); first = end) {
    end = std::find_if(first, entries.end(), [&](const InventoryEntry& entry) {
      return entry.kind != first->kind || entry.source != first->source;
    });
    std::string title = name_of(first->kind);
    title[0] = upper_case(title)[0];
    if (!first->source.empty()) title += formatted(" ({})", first->source);
    Table table{{{title}, {"Countable"}, {"Description", Content::prose}}, {}};
    for (auto entry = first; entry != end; ++entry) {
      table.rows.push_back({entry->name, countable_cell(*entry), details_of(*entry)});
    }
    text += table_text(table, screen) + '\n';
  }
  const auto countable = std::count_if(entries.begin(), entries.end(),
                                       [](const auto& entry) { return entry.countable == true; });
  return text + formatted("{} known, {} countable.\n", entries.size(), countable) + notes_text(notes, screen);
}

std::string list_json(const Machine& machine, const Entries& entries, const std::vector<std::string>& notes) {
  Json items = Json::array();
  for (const InventoryEntry& entry : entries) {
    items.push_back(
        Json{{"name", entry.name},
             {"kind", name_of(entry.kind)},
             {"source", entry.source},
             {"countable", entry.countable ? Json(*entry.countable) : Json()},
             {"reason", entry.reason},
             {"counters", entry.counters},
             {"factor", entry.factor < 1 ? Json(entry.factor) : Json(static_cast<int>(entry.factor))},
             {"rotates", entry.rotates},
             {"groups", entry.groups},
             {"formula", entry.formula},
             {"description", described(entry)},
             {"status", best_status(entry)},
             {"approximation", entry.approximation}});
  }
  return json_text(
      {{"format", 1}, {"machine", machine.name}, {"entries", std::move(items)}, {"notes", notes}});
}

Table list_table(const Entries& entries) {
  Table table;
  for (const char* title : {"name", "kind", "source", "countable", "reason", "counters", "factor", "rotates",
                            "groups", "formula", "description", "status"}) {
    table.columns.push_back({title});
  }
  for (const InventoryEntry& entry : entries) {
    table.rows.push_back({entry.name, name_of(entry.kind), entry.source, countable_cell(entry), entry.reason,
                          entry.counters, formatted("{:g}", entry.factor), entry.rotates ? "yes" : "no",
                          joined(entry.groups, " "), entry.formula, described(entry), best_status(entry)});
  }
  return table;
}

}  // namespace

Forms forms_of(const Entries& entries, const Machine& machine, const std::vector<std::string>& notes) {
  return {.text = [&](const Screen& screen) { return list_text(entries, notes, screen); },
          .json = [&] { return list_json(machine, entries, notes); },
          .csv = [&] { return list_table(entries); },
          .notes = notes};
}

}  // namespace countwise
