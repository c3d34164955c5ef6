#pragma once

#include <map>

#include "dataset/dataset.hpp"
#include "run/run_loop.hpp"

namespace countwise {

// Looks at the command's threads now and then. It tells the dataset's last process how many of them worked,
// on how many CPUs, and why they did not run, whatever the command did to bind or start them.
class ThreadWatch final : public Collector {
 public:
  // The dataset must outlive it. With no command, it does nothing.
  ThreadWatch(const RunOptions& options, Dataset& dataset)
      : has_command_(!options.command.empty()), dataset_(dataset) {}

#ifdef _WIN32
  void finish() override {}
#else
  void open(Run& run) override;
  Run::Time work_until(Run::Time due) override;
  void finish() override;
#endif

 private:
  struct Thread {
    double running = 0, queued = 0;     // seconds
    std::vector<unsigned long> cpus{};  // the kernel's mask
    bool was_busy = false;
  };

  // Returns how many are busy.
  int look_at(int process, double seconds);
  void count_busy_threads(Process& process) const;

  bool has_command_;
  Dataset& dataset_;
  int command_ = 0;
  double device_seconds_ = 0;
  Run::Time began_, last_look_, next_look_;
  std::vector<int> busy_at_looks_;
  std::map<int, Thread> threads_;
};

}  // namespace countwise
