#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/json_stream.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"
#include "estimate/status.hpp"
#include "render/export_cells.hpp"
#include "render/exports.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

bool has_a_number(const ExportedCell& cell) {
  return cell.value.status != Status::not_measured && std::isfinite(cell.value.value);
}

std::string label_with_unit(const ExportedCell& cell) {
  return as_utf8(cell.unit.empty() ? cell.name : formatted("{} ({})", cell.name, cell.unit));
}

Json exported_number(const ExportedCell& cell) {
  return cell.is_whole_number ? Json(cell.value.count) : Json(cell.value.value);
}

Json arguments_of(const Dataset& dataset, const Row& row) {
  Json arguments = Json::object();
  for (const Cell& cell : row.cells) {
    const ExportedCell exported = exported_cell(dataset, row, cell);
    if (has_a_number(exported)) arguments[label_with_unit(exported)] = exported_number(exported);
    if (exported.value.status != Status::exact)
      arguments[as_utf8(exported.name) + " status"] = name_of(exported.value.status);
  }
  return arguments;
}

// One process's events. Its first track has the whole run, and each other one a timeline.
class ProcessTrace {
 public:
  ProcessTrace(JsonStream& stream, const Dataset& dataset, const Process& process, std::size_t number,
               double origin, std::size_t& track)
      : stream_(stream),
        dataset_(dataset),
        process_(process),
        number_(number),
        start_(rounded_count(1e6 * (process.started - origin))),
        track_(++track) {}

  void write(const std::vector<const Row*>& rows) {
    const std::string name =
        process_.rank ? formatted("rank {}", process_.rank->number) : formatted("run {}", number_ - 1);
    add_fact("process_name", {{"name", as_utf8(process_.host.empty() ? name : process_.host + ' ' + name)}});
    add_fact("process_sort_index", {{"sort_index", number_}});
    add_fact("thread_name", {{"name", "whole run"}});
    Json arguments = Json::object();
    std::map<std::pair<Id, Id>, std::vector<const Row*>> timelines;
    for (const Row* const row : rows) {
      if (dataset_.is_whole_run(*row)) arguments = arguments_of(dataset_, *row);
      if (const Cell* const cell = find_cell(dataset_, *row, TimeMeasure::start_up))
        start_up_ = rounded_count(1e6 * cell->number);
      if (row->is_timed()) timelines[{row->location, row->context}].push_back(row);
    }
    put_text(arguments, "cut_off", process_.cut_off);
    add_slice(process_.subject, 0, rounded_count(1e6 * process_.seconds), std::move(arguments));
    for (auto& [keys, intervals] : timelines) write_timeline(intervals);
  }

 private:
  void add_event(const char* phase, const std::string& name, std::int64_t time, Json arguments,
                 Json event = Json::object()) {
    event.update({{"ph", phase},
                  {"name", as_utf8(name)},
                  {"cat", "countwise"},
                  {"pid", number_},
                  {"tid", track_},
                  {"ts", start_ + time},
                  {"args", std::move(arguments)}});
    stream_.add("traceEvents", event);
  }
  void add_fact(const char* name, Json arguments) { add_event("M", name, 0, std::move(arguments)); }
  void add_slice(const std::string& name, std::int64_t begin, std::int64_t end, Json arguments) {
    add_event("X", name, begin, std::move(arguments), {{"dur", end - begin}});
  }

  void write_timeline(std::vector<const Row*>& intervals) {
    std::ranges::stable_sort(intervals, {}, &Row::end);
    const Location& location = dataset_.locations[intervals.front()->location];
    std::vector<std::string> words{location.kind == Location::Kind::process ? "" : name_of(location),
                                   exported_path(dataset_, intervals.front()->context)};
    const bool is_profiled = dataset_.frame_of(intervals.front()->context).kind == Frame::Kind::time;
    if (is_profiled) words.clear();
    std::erase(words, "");
    ++track_;
    add_fact("thread_name", {{"name", as_utf8(is_profiled     ? "time after start-up"
                                              : words.empty() ? "intervals"
                                                              : joined(words, " "))}});
    // A counter keeps its last value until its next, so one with a gap would show what was not measured. Such
    // a value is only in the slices.
    std::set<Id> has_gaps;
    std::map<Id, Cell> plain;
    for (const Row* const row : intervals) {
      for (const Cell& cell : row->cells) {
        if (!std::isfinite(cell.number)) has_gaps.insert(cell.measure);
        plain.try_emplace(cell.measure, Cell{.measure = cell.measure});
      }
    }
    // A profile's clock starts when MPI_Init ends.
    const std::int64_t origin = is_profiled ? start_up_ : 0;
    std::int64_t begin = origin;
    words.emplace_back();
    for (const Row* const row : intervals) {
      add_slice("interval", begin, origin + row->end, arguments_of(dataset_, *row));
      for (const auto& [measure, zero] : plain) {
        if (has_gaps.contains(measure)) continue;
        // A row leaves out a plain number that is 0.
        const auto cell = std::ranges::find(row->cells, measure, &Cell::measure);
        const ExportedCell exported = exported_cell(dataset_, *row, cell == row->cells.end() ? zero : *cell);
        words.back() = label_with_unit(exported);
        add_event("C", joined(words, " "), begin, {{"value", exported_number(exported)}});
      }
      begin = origin + row->end;
    }
  }

  JsonStream& stream_;
  const Dataset& dataset_;
  const Process& process_;
  std::size_t number_;
  std::int64_t start_;  // microseconds, as are all times
  std::int64_t start_up_ = 0;
  std::size_t& track_;  // the last one of any process, since some readers take a thread's number to be unique
};

}  // namespace

void export_trace(const TextSink& sink, const Dataset& dataset) {
  std::vector<std::vector<const Row*>> rows(dataset.processes.size());
  for (const Row& row : dataset.rows) rows.at(dataset.locations[row.location].process).push_back(&row);
  std::multimap<std::string_view, std::size_t> by_host;
  double origin = INFINITY;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    by_host.emplace(dataset.processes[index].host, index);
    origin = std::min(origin, dataset.processes[index].started);
  }
  JsonStream stream(sink, Json{{"displayTimeUnit", "ms"}});
  std::size_t number = 0, track = rows.size();
  for (const auto& [host, index] : by_host)
    ProcessTrace(stream, dataset, dataset.processes[index], ++number, origin, track).write(rows[index]);
  stream.finish();
}

}  // namespace countwise
