#pragma once

#include <functional>

#include "dataset/process.hpp"
#include "run/process.hpp"
#include "run/run_options.hpp"

// The one loop that starts or watches a command, and drives whatever measures it.
namespace countwise {

// Something to do every so often while the run lasts.
struct Chore {
  std::chrono::nanoseconds period;  // 0 for never
  std::function<void()> action;
  Run::Time due{};
};

// One source of measurements.
class Collector {
 public:
  Collector() = default;
  Collector(const Collector&) = delete;
  virtual ~Collector() = default;

  // While the command is still held. A throw ends the run before the command has done anything.
  virtual void open(Run& /*run*/) {}
  // Just before the command is let go. Gives what the loop is to do for it from then on.
  virtual std::vector<Chore> start() { return {}; }
  // For one that must wait on something of its own. It returns by `due`, and says by when it needs another
  // call.
  virtual Run::Time work_until(Run::Time due) { return due; }
  // Adds what it measured to its dataset. The process has its times and its ending by then.
  virtual void finish() = 0;
};

struct Outcome {
  Ending ending;
  bool has_started = true;  // otherwise nothing was measured
};

// Runs the command once, or watches the processes or CPUs. It fills in when `process` ran and how it ended.
Outcome run_once(const RunOptions& options, const std::vector<Collector*>& collectors, Process& process);
// Of the first command that failed, or else 0. Nothing if none has run.
std::optional<int> commands_status();

}  // namespace countwise
