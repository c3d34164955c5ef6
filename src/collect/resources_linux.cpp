#include <sys/resource.h>

#include <algorithm>

#include "collect/resources.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "dataset/time_cells.hpp"

namespace countwise {
namespace {

// In the lines of a file of /proc.
double proc_number(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtod(text.c_str() + at + label.size(), nullptr);
}

// A process's account has that of each child that it has waited for. Its one thread's does not.
std::optional<ForeignBytes> bytes_of_children() {
  const std::optional<std::string> own = read_system_file("/proc/thread-self/io"),
                                   all = read_system_file("/proc/self/io");
  if (!own || !all || own->empty() || all->empty()) return {};
  return ForeignBytes{
      proc_number(*all, "rchar:") - proc_number(*own, "rchar:") - static_cast<double>(own->size() + 1),
      proc_number(*all, "wchar:") - proc_number(*own, "wchar:")};
}

double switches_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_nvcsw + usage.ru_nivcsw);
}

// Linux counts them in kernel mode, which an ordinary user may not count.
void fill_in_switches(Dataset& dataset, Row& whole, double switches) {
  for (Cell& cell : whole.cells) {
    const ValueDefinition& definition = dataset.measures[cell.measure].definition;
    const bool is_the_event = definition.formula.is_identity() && definition.encodings.size() == 1 &&
                              definition.encodings.front().starts_with("software/config=0x3/");
    if (is_the_event && cell.details && cell.details->status == Status::not_measured)
      cell = {cell.measure, switches};
  }
}

}  // namespace

void ResourceCollector::open(Run& run) {
  bytes_before_exec_ =
      1024 * proc_number(read_system_file(formatted("/proc/{}/status", run.thread())).value_or(""), "VmHWM:");
  bytes_before_ = bytes_of_children();
  switches_before_ = switches_of_children();
}

void ResourceCollector::add_peak_memory(Row& whole, double bytes) {
  Value peak = Cell{.number = bytes}.value();
  // The kernel's figure survives exec, and the process began as a copy of this one.
  if (bytes <= bytes_before_exec_ + (1 << 19)) {
    demote(peak, Status::estimated, Reason::approximate);
    peak.wording = "it is at most this, since the process had as much before it became the command";
  }
  add_cell(dataset_, whole, TimeMeasure::peak_memory, peak);
}

void ResourceCollector::finish() {
  Process& process = dataset_.processes.back();
  const auto whole = std::find_if(dataset_.rows.rbegin(), dataset_.rows.rend(),
                                  [this](const Row& row) { return dataset_.is_whole_run(row); });
  if (!process.peak_bytes || whole == dataset_.rows.rend()) return;
  add_peak_memory(*whole, *process.peak_bytes);
  if (const std::optional<ForeignBytes> bytes = bytes_of_children(); bytes && bytes_before_) {
    const ForeignBytes foreign = foreign_ ? foreign_() : ForeignBytes();
    add_cell(dataset_, *whole, TimeMeasure::read_bytes, bytes->read - bytes_before_->read - foreign.read);
    add_cell(dataset_, *whole, TimeMeasure::written_bytes,
             bytes->written - bytes_before_->written - foreign.written);
  }
  const double switches = switches_of_children() - switches_before_;
  if (!foreign_) fill_in_switches(dataset_, *whole, switches);
  add_cell(dataset_, *whole, TimeMeasure::context_switches, switches);
}

}  // namespace countwise
