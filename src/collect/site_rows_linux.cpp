#include <algorithm>
#include <cmath>
#include <cstring>

#include "collect/time_rows.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"

namespace countwise {
namespace {

static_assert(call_patterns.size() == pattern_poll + 1);

using CodeKey = std::pair<std::uint32_t, std::uint64_t>;

// The same line in every rank has the same frame, wherever its module was loaded.
std::map<CodeKey, Frame> frames_of(const LedgerView& ledger, const std::set<CodeKey>& codes,
                                   const SymbolOptions& options, const Process& process) {
  std::map<std::uint32_t, std::vector<std::uint64_t>> offsets_in;
  for (const auto& [module, offset] : codes) offsets_in[module].push_back(offset);
  std::map<CodeKey, Frame> frames;
  std::vector<std::string> unused_notes;
  for (const auto& [number, offsets] : offsets_in) {
    const std::string path = ledger.name_at(number);
    const Module module{path, file_version(path, static_cast<std::uint64_t>(process.seconds * 1e9))};
    const std::vector<CodeLocation> locations = number != 0 && module.is_readable()
                                                    ? locate(module, offsets, options, unused_notes)
                                                    : std::vector<CodeLocation>(offsets.size());
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      const CodeLocation& location = locations[index];
      std::string name = location.function;
      if (name.empty() || name.starts_with("0x"))
        name = formatted("{}+{:#x}", path.substr(path.rfind('/') + 1), offsets[index]);
      if (number == 0) name = "[other sites]";
      const bool has_line = !location.line.file.empty() && location.line.number > 0;
      if (has_line) name = name.substr(0, name.find("._omp_fn."));
      frames[{number, offsets[index]}] = {Frame::Kind::site, as_utf8(name),
                                          has_line ? as_utf8(location.line.file) : "",
                                          has_line ? location.line.number : 0};
    }
  }
  return frames;
}

// Several threads and addresses may be one line.
class SiteRows {
 public:
  SiteRows(const ProfiledProgram& program, Dataset& dataset)
      : program_(program), dataset_(dataset), time_(time_context(dataset)) {}

  void add(const ledger_mpi& site, const Frame& frame) {
    if (site.wait.calls <= 0 || site.pattern >= call_patterns.size()) return;
    const Frame function{Frame::Kind::mpi,
                         {site.function, strnlen(site.function, sizeof site.function)},
                         call_patterns[site.pattern]};
    const Id context = dataset_.context_of(dataset_.context_of(time_, function), frame);
    Sums& sums = sums_[context];
    sums.calls += static_cast<double>(site.wait.calls);
    sums.ticks += static_cast<double>(site.ticks);
    if (site.between_polls > 0) sums.numbers[TimeMeasure::between_polls] += seconds(site.between_polls);
    const bool is_capacity = site.pattern == pattern_receive || site.pattern == pattern_start_receive;
    if (site.sized_calls > 0 && !is_capacity)
      sums.numbers[TimeMeasure::bytes] += static_cast<double>(site.bytes);
    if (site.pattern != pattern_collective)
      sums.numbers[TimeMeasure::most_bytes] += std::min(site.most_bytes, 1e18);
    for (int power = 0; power < ledger_sizes; ++power) {
      const ledger_size& size = site.sizes[power];
      if (size.calls <= 0) continue;
      Sums& of_size = sums_[dataset_.context_of(context, {.kind = Frame::Kind::size, .line = power})];
      double& shortest = of_size.numbers[TimeMeasure::shortest];
      shortest = of_size.calls > 0 ? std::min(shortest, seconds(size.shortest)) : seconds(size.shortest);
      of_size.calls += static_cast<double>(size.calls);
    }
    for (const ledger_call& call : program_.ledger.records<ledger_call>(
             site.kept, std::min<std::size_t>(site.kept_count, ledger_kept_calls))) {
      const Frame named{Frame::Kind::collective, formatted("{:x}", call.name & 0xffffffffffff), "",
                        static_cast<int>(call.ranks)};
      sums_[dataset_.context_of(context, named)].ticks = static_cast<double>(call.ticks);
    }
  }

  void add(const ledger_parallel& region, const Frame& frame) {
    if (region.sums.calls <= 0) return;
    Sums& sums = sums_[dataset_.context_of(dataset_.context_of(time_, {Frame::Kind::parallel}), frame)];
    sums.calls += static_cast<double>(region.sums.calls);
    sums.ticks += static_cast<double>(region.sums.elapsed);
    double& threads = sums.numbers[TimeMeasure::threads];
    threads = std::max(threads, static_cast<double>(region.sums.threads));
    sums.numbers[TimeMeasure::busy] += seconds(region.sums.busy);
    sums.numbers[TimeMeasure::imbalance] += seconds(region.sums.imbalance);
    sums.numbers[TimeMeasure::scheduling] += seconds(region.sums.scheduling);
    sums.numbers[TimeMeasure::mpi_inside] += seconds(region.sums.mpi);
    sums.numbers[TimeMeasure::beside_mpi] += seconds(region.sums.beside_mpi);
    sums.numbers[TimeMeasure::serial_before] += seconds(region.sums.serial_before);
  }

  void finish() {
    const Id location = dataset_.locations.id_of({.process = static_cast<Id>(dataset_.processes.size() - 1)});
    for (const auto& [context, sums] : sums_) {
      Row row{.location = location, .context = context};
      row.add(Role::calls, sums.calls);
      row.add(Role::seconds, std::ceil(sums.ticks / program_.ticks_per_second * 1e9) / 1e9);
      for (const auto& [measure, number] : sums.numbers) add_cell(dataset_, row, measure, number);
      dataset_.rows.push_back(std::move(row));
    }
  }

 private:
  struct Sums {
    double calls = 0, ticks = 0;
    std::map<TimeMeasure, double> numbers;
  };

  double seconds(std::int64_t ticks) const { return static_cast<double>(ticks) / program_.ticks_per_second; }

  const ProfiledProgram& program_;
  Dataset& dataset_;
  const Id time_;
  std::map<Id, Sums> sums_;
};

}  // namespace

void add_site_rows(const ProfiledProgram& program, const SymbolOptions& options, Dataset& dataset) {
  const LedgerView& ledger = program.ledger;
  std::vector<ledger_mpi> sites;
  std::vector<ledger_parallel> regions;
  std::set<CodeKey> codes;
  std::optional<std::size_t> last_call;
  const std::int64_t ended = ledger.has(has_exited) ? ledger.program().ended : program.ended;
  std::vector<const ledger_thread*> team = ledger.threads();
  team.push_back(nullptr);
  for (const ledger_thread* const thread : ledger.threads()) {
    for (const ledger_mpi* const site : ledger.entries<ledger_mpi>(thread->buckets, kind_mpi)) {
      ledger_mpi& copy = sites.emplace_back(*site);
      codes.emplace(copy.code.module, copy.code.offset);
      // A job that is ended for hanging should show where it hung.
      if (ledger.records<ledger_mpi>(thread->wait).data() != site || ledger.has(saw_mpi_finalize)) continue;
      ++copy.wait.calls;
      last_call = last_call.value_or(sites.size() - 1);
      copy.ticks += std::max<std::int64_t>(ended - thread->wait_began, 0);
    }
    for (const ledger_parallel* const region :
         ledger.entries<ledger_parallel>(thread->buckets, kind_parallel)) {
      regions.push_back(*region);
      if (ledger.records<ledger_parallel>(ledger.program().parallel).data() == region)
        ledger_end_region(&regions.back(), &ledger.program(), team.data(), ended);
      codes.emplace(regions.back().code.module, regions.back().code.offset);
    }
  }
  const std::map<CodeKey, Frame> frames = frames_of(ledger, codes, options, dataset.processes.back());
  std::vector<std::string>& notes = dataset.processes.back().notes;
  if (last_call) {
    const ledger_mpi& site = sites[*last_call];
    const Frame& frame = frames.at({site.code.module, site.code.offset});
    notes.push_back(
        formatted("It was in {} when it ended, called from {}{}.",
                  std::string_view(site.function, strnlen(site.function, sizeof site.function)), frame.name,
                  frame.file.empty()
                      ? ""
                      : formatted(" at {}:{}", frame.file.substr(frame.file.rfind('/') + 1), frame.line)));
  } else if (ledger.has(saw_mpi_finalize) && team.front()->activity == activity_mpi) {
    notes.emplace_back("It was in MPI_Finalize when it ended.");
  }
  SiteRows rows(program, dataset);
  for (const ledger_mpi& site : sites) rows.add(site, frames.at({site.code.module, site.code.offset}));
  for (const ledger_parallel& region : regions)
    rows.add(region, frames.at({region.code.module, region.code.offset}));
  rows.finish();
}

}  // namespace countwise
