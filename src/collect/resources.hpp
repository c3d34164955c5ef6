#pragma once

#include "dataset/dataset.hpp"
#include "run/run_loop.hpp"

namespace countwise {

// Bytes that the command read and wrote for others than its program, such as MPI.
struct ForeignBytes {
  double read = 0, written = 0;
};

// Adds a command's peak memory, bytes of I/O and context switches to the whole run of the dataset's last
// process, so it must finish after the collector that makes that row. What the system does not tell is left
// out.
class ResourceCollector final : public Collector {
 public:
  // The dataset must outlive it.
  explicit ResourceCollector(Dataset& dataset, std::function<ForeignBytes()> foreign = {})
      : dataset_(dataset), foreign_(std::move(foreign)) {}

#ifdef _WIN32
  void finish() override {}
#else
  void open(Run& run) override;
  void finish() override;
#endif

 private:
  void add_peak_memory(Row& whole, double bytes);

  Dataset& dataset_;
  std::function<ForeignBytes()> foreign_;
  double bytes_before_exec_ = 0, switches_before_ = 0;
  std::optional<ForeignBytes> bytes_before_;
};

}  // namespace countwise
