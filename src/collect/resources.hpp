#pragma once

#include <map>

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

  // Also looks at the command's threads now and then, to tell why they do not run.
  void watch_threads() { watches_threads_ = true; }

#ifdef _WIN32
  void finish() override {}
#else
  void open(Run& run) override;
  Run::Time work_until(Run::Time due) override;
  void finish() override;
#endif

 private:
  void look_at(int process, double seconds);

  Dataset& dataset_;
  std::function<ForeignBytes()> foreign_;
  bool watches_threads_ = false;
  int command_ = 0;
  double bytes_before_exec_ = 0, switches_before_ = 0;
  std::optional<ForeignBytes> bytes_before_;
  Run::Time began_, last_look_;
  std::map<int, double> queued_;  // by thread
  double device_seconds_ = 0;
};

}  // namespace countwise
