#include <cmath>

#include "core/format.hpp"
#include "render/export_cells.hpp"
#include "render/exports.hpp"
#include "render/table.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// What the cells of one row have in common.
struct CellKeys {
  std::string run{}, host{}, rank{}, thread{}, path{}, time{}, kind{}, location{}, object{};
};

class CellTable {
 public:
  CellTable(const TextSink& sink, bool has_heading) : sink_(sink) {
    constexpr Content number = Content::number;
    table_.columns = {{"run", number},      {"host"}, {"rank", number},  {"thread", number}, {"path"},
                      {"time", number},     {"name"}, {"value", number}, {"unit"},           {"status"},
                      {"coverage", number}, {"kind"}, {"location"},      {"object"},         {"reason"}};
    if (has_heading) sink_(csv_text(table_));
  }

  void add(const CellKeys& keys, const ExportedCell& cell) {
    const Value& value = cell.value;
    const bool is_measured = value.status != Status::not_measured && std::isfinite(value.value);
    table_.rows = {{keys.run, keys.host, keys.rank, keys.thread, keys.path, keys.time, cell.name,
                    !is_measured           ? ""
                    : cell.is_whole_number ? std::to_string(value.count)
                                           : formatted("{}", value.value),
                    cell.unit, std::string(name_of(value.status)),
                    formatted("{}", is_measured ? value.coverage : 0), keys.kind, keys.location, keys.object,
                    value.status == Status::exact ? "" : value.explanation()}};
    sink_(csv_rows(table_));
  }

 private:
  const TextSink& sink_;
  Table table_;
};

// The ranks of one launch are one run. They are numbered in the dataset's order.
std::vector<CellKeys> keys_of_processes(const Dataset& dataset, std::size_t& next_run) {
  std::map<std::pair<JobKey, std::string>, std::size_t> runs;
  std::vector<CellKeys> keys;
  for (const Process& process : dataset.processes) {
    const auto [run, is_new] =
        runs.try_emplace({job_key_of(process), process.rank ? "" : process.run}, next_run);
    if (is_new) ++next_run;
    keys.push_back({.run = std::to_string(run->second),
                    .host = process.host,
                    .rank = process.rank ? std::to_string(process.rank->number) : "",
                    .kind = "run",
                    .location = "process"});
  }
  return keys;
}

void add_process(CellTable& table, const CellKeys& keys, const Process& process) {
  const auto add = [&](const char* name, const char* unit, const std::optional<double>& number) {
    if (number) table.add(keys, {name, unit, Cell{.number = *number}.value()});
  };
  if (process.cut_off.empty()) {
    add("elapsed_seconds", "s", process.seconds);
  } else {
    Value cut = missing_value(Reason::incomplete, process.cut_off);
    if (process.seconds > 0) static_cast<Reading&>(cut) = {Status::suspect, cut.reason, 1, process.seconds};
    table.add(keys, {"elapsed_seconds", "s", cut});
  }
  add("user_seconds", "s", process.user_seconds);
  add("system_seconds", "s", process.system_seconds);
  add("exit_status", "", process.exit_status);
  for (const Sampling& event : process.sampled) {
    if (!event.not_measured.empty())
      table.add(keys,
                {event.name + ":samples", "", missing_value(Reason::never_scheduled, event.not_measured)});
  }
}

}  // namespace

std::size_t export_table(const TextSink& sink, const Dataset& dataset, const std::vector<int>& missing_ranks,
                         std::size_t first_run) {
  CellTable table(sink, first_run == 0);
  std::size_t next_run = first_run;
  const std::vector<CellKeys> processes = keys_of_processes(dataset, next_run);
  for (std::size_t index = 0; index < processes.size(); ++index)
    add_process(table, processes[index], dataset.processes[index]);
  for (const int rank : missing_ranks) {
    table.add({.run = std::to_string(first_run),
               .rank = std::to_string(rank),
               .kind = "run",
               .location = "process"},
              {"elapsed_seconds", "s", missing_value(Reason::incomplete, "the rank wrote no result")});
  }
  for (const Row& row : dataset.rows) {
    const Location& location = dataset.locations[row.location];
    CellKeys keys = processes.at(location.process);
    if (location.kind == Location::Kind::thread && location.number >= 0)
      keys.thread = std::to_string(location.number);
    if (location.kind != Location::Kind::process) keys.location = name_of(location);
    keys.path = exported_path(dataset, row.context);
    keys.object = exported_object(dataset, row.context);
    if (row.is_timed()) keys.time = formatted("{}", static_cast<double>(row.end) / 1e6);
    if (row.context != root_context) keys.kind = saved_name(frame_names, dataset.frame_of(row.context).kind);
    if (row.context == root_context && location.kind != Location::Kind::process) keys.kind = "subtotal";
    if (row.is_timed())
      keys.kind = location.kind == Location::Kind::process || row.context != root_context
                      ? "interval"
                      : "interval_subtotal";
    if (!keys.object.empty()) keys.kind.insert(0, "data_");
    for (const Cell& cell : row.cells) table.add(keys, exported_cell(dataset, row, cell));
  }
  return std::max(next_run, first_run + 1);
}

}  // namespace countwise
