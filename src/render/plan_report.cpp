#include "render/plan_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/format.hpp"
#include "core/json.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "estimate/witnesses.hpp"
#include "plan/rotation.hpp"
#include "probe/free_counters.hpp"
#include "render/machine_report.hpp"

namespace countwise {
namespace {

// For each of the plan's events, the names that it was requested by. For a mere operand, its own.
std::vector<std::vector<std::string>> event_names(const Request& request, const Plan& plan) {
  std::vector<std::set<std::string>> requested(plan.events.size());
  for (std::size_t position = 0; position < request.quantities.size(); ++position) {
    const Quantity& quantity = request.quantities[position];
    if (quantity.operands.size() == 1 && quantity.formula.is_identity() &&
        quantity.kind != QuantityKind::metric) {
      requested[plan.operands[position][0]].insert(quantity.name);
    }
  }
  std::vector<std::vector<std::string>> names;
  for (std::size_t event = 0; event < plan.events.size(); ++event) {
    if (requested[event].empty()) requested[event].insert(plan.events[event].name);
    names.emplace_back(requested[event].begin(), requested[event].end());
  }
  return names;
}

std::string percent(double share) {
  return formatted("{:.1f}%", 100 * share);
}

std::string hexadecimal(std::uint64_t number) {
  return formatted("{:#x}", number);
}

// One PMU's groups, side by side against its counters.
class Drawing {
 public:
  Drawing(const Machine& machine, const Pmu& pmu, const Plan& plan,
          const std::vector<std::vector<std::string>>& names) {
    const CounterNames counters = counters_of(machine, pmu, pmu.held);
    for (const std::string& name : counters.all) {
      if (!pmu.model.empty()) rows_.push_back(name);
    }
    for (const std::string& name : counters.of_watchdog) when_unused_[name] = "(watchdog)";
    for (const std::string& name : counters.of_others) when_unused_[name] = "(held)";
    for (std::size_t position = 0; position < plan.groups.size(); ++position) {
      const Group& group = plan.groups[position];
      if (group.pmu != pmu.name) continue;
      Stack& stack = stacks_.emplace_back();
      stack.title = formatted("Group {} ({})", position + 1, percent(planned_share(plan, group)));
      stack.width = width_of(stack.title);
      for (const Member& member : group.members) place(stack, member.counter, names[member.event].front());
    }
  }

  // In as many blocks as the screen's width calls for.
  std::string text(const Screen& screen) const {
    constexpr std::size_t gap = 2;
    std::size_t label_width = width_of("Counter");
    for (const std::string& row : rows_) label_width = std::max(label_width, width_of(row));
    std::string blocks;
    for (std::size_t first = 0, end = 0; first < stacks_.size(); first = end) {
      std::size_t width = label_width + gap + stacks_[end++].width;
      while (end < stacks_.size() && (width += gap + stacks_[end].width) <= screen.width) ++end;
      blocks += '\n' + table_text(block(first, end), screen);
    }
    return blocks;
  }

 private:
  struct Stack {
    std::string title;
    std::size_t width = 0;
    std::map<std::size_t, std::string> event_in_row;
  };

  // Events that take no counter, such as Intel's top-down fractions, get rows below the counters.
  void place(Stack& stack, const std::string& counter, const std::string& event) {
    const std::string label = counter.empty() ? "(none)" : counter;
    std::size_t row = 0;
    while (row < rows_.size() && (rows_[row] != label || stack.event_in_row.contains(row))) ++row;
    if (row == rows_.size()) rows_.push_back(label);
    stack.event_in_row[row] = event;
    stack.width = std::max(stack.width, width_of(event));
  }

  Table block(std::size_t first, std::size_t end) const {
    Table table{{{"Counter"}}, {}};
    for (std::size_t column = first; column < end; ++column) table.columns.push_back({stacks_[column].title});
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const auto reason = when_unused_.find(rows_[row]);
      const TableCell unused(reason == when_unused_.end() ? "." : reason->second, Style::faint);
      std::vector<TableCell> cells{rows_[row]};
      bool is_used = false;
      for (std::size_t column = first; column < end; ++column) {
        const auto event = stacks_[column].event_in_row.find(row);
        const bool found = event != stacks_[column].event_in_row.end();
        cells.push_back(found ? TableCell(event->second) : unused);
        is_used = is_used || found;
      }
      if (is_used || rows_[row] != "(none)") table.rows.push_back(std::move(cells));
    }
    return table;
  }

  std::vector<std::string> rows_;
  std::map<std::string, std::string> when_unused_;
  std::vector<Stack> stacks_;
};

std::string groups_text(const Machine& machine, const Request& request, const Plan& plan,
                        const Screen& screen) {
  const auto names = event_names(request, plan);
  std::string text;
  for (const Pmu& pmu : machine.core_pmus) {
    const std::string drawing = Drawing(machine, pmu, plan, names).text(screen);
    if (!drawing.empty() && machine.core_pmus.size() > 1) {
      text += '\n' + styled("On " + pmu.name + ':', Style::heading, screen) + '\n';
    }
    text += drawing;
  }
  Table others{{{"Group"}, {"PMU"}, {"Share", Content::number}, {"Events", Content::prose}}, {}};
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    if (find_core_pmu(machine, group.pmu) != nullptr) continue;
    std::vector<std::string> events;
    events.reserve(group.members.size());
    for (const Member& member : group.members) events.push_back(names[member.event].front());
    others.rows.push_back(
        {std::to_string(position + 1), group.pmu, percent(planned_share(plan, group)), joined(events, ", ")});
  }
  return others.rows.empty() ? text : text + '\n' + table_text(others, screen);
}

std::string values_text(const Request& request, const Plan& plan, const Screen& screen) {
  Table values{{{"Value"}, {"Share", Content::number}, {"Status"}}, {}};
  std::vector<std::string> reasons;
  for (std::size_t position = 0; position < request.quantities.size(); ++position) {
    const Quantity& quantity = request.quantities[position];
    const auto [share, status, reason] = forecast_of(request, plan, position);
    values.rows.push_back(
        {quantity.name,
         percent(share),
         {std::string(name_of(status)), status == Status::exact ? Style::good : Style::warning}});
    // The share says so if taking turns is all.
    if (status == Status::suspect || !quantity.approximation.empty() ||
        (status != Status::exact && share >= 1))
      reasons.push_back(formatted("{}: {}: {}.", quantity.name, name_of(status), reason));
  }
  Table unavailable{{{"Unavailable"}, {"Reason", Content::prose}}, {}};
  for (const auto& [name, reason] : request.unavailable)
    unavailable.rows.push_back({{name, Style::bad}, reason});
  std::string text = '\n' + table_text(values, screen);
  if (!reasons.empty()) text += '\n';
  for (const std::string& reason : reasons) text += paragraph(reason, screen);
  return unavailable.rows.empty() ? text : text + '\n' + table_text(unavailable, screen);
}

std::string summary(const Machine& machine, const Plan& plan) {
  const std::size_t turns = turn_count(plan);
  if (turns <= 1) return formatted("On {} everything is counted at once.", machine.name);
  return formatted(
      "On {}, {} are multiplexed; the lower bound is {}. A run of {} ms gives every group a time slice.",
      machine.name, counted(turns, "group"), plan.lower_bound, round_milliseconds(plan, machine));
}

Json member_json(const Member& member, const std::vector<std::string>& names) {
  Json object{{"name", names.front()},
              {"type", member.encoding.type},
              {"config", hexadecimal(member.encoding.config)},
              {"config1", hexadecimal(member.encoding.config1)},
              {"counter", member.counter}};
  if (member.encoding.config2 != 0) object["config2"] = hexadecimal(member.encoding.config2);
  if (member.encoding.config3 != 0) object["config3"] = hexadecimal(member.encoding.config3);
  if (names.size() > 1) object["aliases"] = std::vector(names.begin() + 1, names.end());
  return object;
}

Json groups_json(const Plan& plan, const std::vector<std::vector<std::string>>& names) {
  Json groups = Json::array();
  for (const Group& group : plan.groups) {
    Json events = Json::array();
    for (const Member& member : group.members) events.push_back(member_json(member, names[member.event]));
    groups.push_back(
        Json{{"pmu", group.pmu}, {"share", planned_share(plan, group)}, {"events", std::move(events)}});
  }
  return groups;
}

}  // namespace

std::string plan_text(const Machine& machine, const Request& request, const Plan& plan,
                      const Screen& screen) {
  return paragraph(summary(machine, plan), screen) + groups_text(machine, request, plan, screen) +
         values_text(request, plan, screen) + notes_text(machine_notes(machine), screen);
}

std::string plan_json(const Machine& machine, const Request& request, const Plan& plan) {
  const auto names = event_names(request, plan);
  Json values = Json::array();
  for (std::size_t position = 0; position < request.quantities.size(); ++position) {
    Json events = Json::array();
    for (const std::size_t event : plan.operands[position]) events.emplace_back(names[event].front());
    const auto [share, status, reason] = forecast_of(request, plan, position);
    values.push_back(Json{{"name", request.quantities[position].name},
                          {"share", share},
                          {"status", name_of(status)},
                          {"events", std::move(events)}});
    if (!reason.empty()) values.back()["reason"] = reason;
  }
  Json unavailable = Json::array();
  for (const auto& [name, reason] : request.unavailable) {
    unavailable.push_back(Json{{"name", name}, {"reason", reason}});
  }
  return json_text({{"format", 1},
                    {"machine", machine.name},
                    {"lower_bound", plan.lower_bound},
                    {"turns", turn_count(plan)},
                    {"shortest_run_ms", round_milliseconds(plan, machine)},
                    {"groups", groups_json(plan, names)},
                    {"values", std::move(values)},
                    {"unavailable", std::move(unavailable)},
                    {"notes", machine_notes(machine)}});
}

Table plan_table(const Request& request, const Plan& plan) {
  Table table{{{"row"},
               {"name"},
               {"share"},
               {"group"},
               {"pmu"},
               {"counter"},
               {"type"},
               {"config"},
               {"config1"},
               {"reason"}},
              {}};
  const auto names = event_names(request, plan);
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    for (const auto& [event, encoding, counter] : group.members) {
      table.rows.push_back({"event", names[event].front(), formatted("{:.6g}", planned_share(plan, group)),
                            std::to_string(position + 1), group.pmu, counter, std::to_string(encoding.type),
                            hexadecimal(encoding.config), hexadecimal(encoding.config1)});
    }
  }
  for (std::size_t position = 0; position < request.quantities.size(); ++position) {
    const Forecast forecast = forecast_of(request, plan, position);
    std::vector<TableCell>& row = table.rows.emplace_back(std::vector<TableCell>{
        "value", request.quantities[position].name, formatted("{:.6g}", forecast.share)});
    row.resize(table.columns.size());
    row.back() = forecast.reason;
  }
  for (const auto& [name, reason] : request.unavailable) {
    std::vector<TableCell>& row = table.rows.emplace_back(std::vector<TableCell>{"unavailable", name});
    row.resize(table.columns.size());
    row.back() = reason;
  }
  return table;
}

}  // namespace countwise
