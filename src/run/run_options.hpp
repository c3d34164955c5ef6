#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/event.hpp"

namespace countwise {

enum class Per { nothing, thread, cpu, core, package, node, kind };

// What to watch, and for how long.
struct RunOptions {
  std::vector<std::string> command;
  std::vector<int> processes;
  std::vector<int> threads;
  std::string cgroup;
  std::vector<int> cpus;
  bool all_cpus = false;
  bool kernel = false;
  Per per = Per::nothing;
  std::optional<std::chrono::nanoseconds> interval;
  std::optional<std::chrono::nanoseconds> timeout;
  bool passes = false;
  bool spread = false;
  bool place = false;
  std::size_t repeats = 1;
  std::size_t detail = 0;  // how often -d was given
  // Nothing to count from the start, and the greatest duration to wait for `control`.
  std::optional<std::chrono::nanoseconds> delay;
  std::string control;  // as perf's --control takes it

  bool is_attached() const { return !processes.empty() || !threads.empty(); }
  bool is_switched() const { return delay || !control.empty(); }

  bool counts_cpus() const { return all_cpus || !cpus.empty(); }
  Modes modes() const { return kernel ? user_mode | kernel_mode : user_mode; }
};

}  // namespace countwise
