#include "collect/command_regions.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/format.hpp"
#include "core/paths.hpp"
#include "dataset/fold.hpp"
#include "store/load.hpp"

namespace countwise {
namespace {

void add_threads_counts(const Machine& machine, const Quantity& quantity, const ValueDefinition& definition,
                        const std::vector<const Value*>& threads, double share_seen, Value& value) {
  const auto was_handed_over = [&](const Event& event) {
    return event.best().type == breakpoint_type || find_core_pmu(machine, event.best().pmu) != nullptr;
  };
  if (std::ranges::none_of(quantity.operands, was_handed_over) || value.reason == Reason::unavailable) return;
  std::vector<Reading> operands;
  for (const Event& event : quantity.operands) {
    const std::size_t index = operands.size();
    const bool has_own = index < value.operands.size() && value.operands[index];
    const double own = has_own ? value.operands[index].value_or(0) : 0;
    operands.push_back(was_handed_over(event) ? partial_operand(own, threads, index)
                       : has_own              ? estimated(own, 1, Reason::incomplete)
                                              : not_measured(Reason::counters_lost));
    if (was_handed_over(event)) operands.back().coverage *= share_seen;
  }
  value = value_of(definition, operands);
  if (value.reason == Reason::incomplete)
    value.wording =
        "partial: after the regions took the counters, each thread was counted only from its first region on";
}

}  // namespace

RegionCollector::RegionCollector(const StatJob& job, CountCollector& counts, Dataset& dataset)
    : RegionReceiver(dataset), job_(job), counts_(counts) {
  if (job.events.empty() && job.metrics.empty()) return;
  competes_ = counts.competes_with_itself();
  // A timeline needs its counters throughout.
  if (competes_ && job.options.interval) {
    competes_ = false;
  } else {
    offer(job.events, job.metrics, competes_);
  }
}

RegionReceiver::RegionReceiver(Dataset& dataset) : dataset_(dataset) {
  std::error_code failure;
  std::random_device random;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path(failure) / formatted("countwise-{:x}{:x}", random(), random());
  if (failure || !std::filesystem::create_directory(folder, failure)) return;
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
  folder_ = text_of(std::filesystem::absolute(folder));
  link_.emplace(folder_);
  offer({}, {}, false);
  if (link_) set_environment(StatLink::setting, folder_);
}

void RegionReceiver::offer(const std::vector<std::string>& events, const std::vector<std::string>& metrics,
                           bool competes) {
  try {
    if (link_) link_->offer(events, metrics, competes);
  } catch (const Error&) {
    link_.reset();
  }
}

RegionReceiver::~RegionReceiver() {
  std::error_code failure;
  if (!folder_.empty()) std::filesystem::remove_all(path_of(folder_), failure);
}

std::vector<Chore> RegionCollector::start() {
  const auto serve = [this] {
    if (!link_ || busy_before_ || !link_->are_counters_wanted()) return;
    busy_before_ = counts_.hand_over();
    link_->grant_counters();
  };
  return {{.period = std::chrono::milliseconds(competes_ ? 20 : 0), .action = serve}};
}

void RegionReceiver::add_program(Dataset program) {
  Process& process = dataset_.processes.back();
  const Process& child = program.processes.front();
  process.last_threads = std::max(process.last_threads, child.last_threads);
  if (!child.cut_off.empty())
    process.cut_off = formatted("the regions of {} are not all here: {}", child.subject, child.cut_off);
  for (const std::string& note : child.notes) {
    if (std::ranges::count(process.notes, note) == 0) process.notes.push_back(note);
  }
  RowCopier copier(program, dataset_);
  copier.take_as(0, static_cast<Id>(dataset_.processes.size() - 1));
  const int first_thread = threads_;
  for (Row& row : program.rows) {
    Location thread = program.locations[row.location];
    thread.number += first_thread;
    thread.program = programs_;
    threads_ = std::max(threads_, thread.number + 1);
    row.location = program.locations.id_of(thread);
    (row.context == root_context ? whole_threads_ : dataset_.rows).push_back(copier.copy_of(row));
  }
  ++programs_;
}

void RegionCollector::complete_totals(Row& whole) const {
  const Process& process = dataset_.processes.back();
  double seen = busy_before_.value_or(0);
  std::vector<std::vector<Value>> by_measure(whole.cells.size());
  for (const Row& thread : whole_threads_) {
    seen += thread.number(Role::busy_time);
    const std::vector<const Cell*> cells = cells_in_order_of(whole, dataset_, thread);
    for (std::size_t index = 0; index < cells.size(); ++index)
      by_measure[index].push_back(cells[index] == nullptr ? Value() : cells[index]->value());
  }
  // Something was missed while the counters changed hands, even if the clocks are too coarse to show it.
  constexpr double most_seen = 0.999;
  const double all = 1e9 * (process.user_seconds.value_or(0) + process.system_seconds.value_or(0));
  const double share_seen = seen < most_seen * all ? seen / all : most_seen;
  for (std::size_t index = 0; index < job_.request.quantities.size(); ++index) {
    Cell& cell = whole.cells[index];
    const ValueDefinition& definition = dataset_.measures[cell.measure].definition;
    std::vector<const Value*> threads;
    threads.reserve(by_measure[index].size());
    for (const Value& each : by_measure[index]) threads.push_back(&each);
    Value value = cell.value();
    add_threads_counts(job_.session.machine(), job_.request.quantities[index], definition, threads,
                       share_seen, value);
    cell = cell_of(cell.measure, definition, value);
  }
}

void RegionCollector::finish() {
  const auto is_whole_run = [this](const Row& row) { return dataset_.is_whole_run(row); };
  const auto after_whole = std::find_if(dataset_.rows.rbegin(), dataset_.rows.rend(), is_whole_run).base();
  const auto whole = static_cast<std::size_t>(after_whole - dataset_.rows.begin()) - 1;
  RegionReceiver::finish();
  if (busy_before_) complete_totals(dataset_.rows[whole]);
}

void RegionReceiver::finish() {
  for (const std::string& path : link_ ? link_->result_files() : std::vector<std::string>()) {
    try {
      add_program(load_dataset(path));
    } catch (const Error& error) {
      dataset_.processes.back().cut_off = "some of its regions are not here";
      dataset_.processes.back().notes.push_back(error.problem());
    }
  }
}

}  // namespace countwise
