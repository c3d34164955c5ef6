#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/event.hpp"

namespace countwise {

enum class Per { nothing, thread, cpu, core, package, kind };

// What to watch, and for how long.
struct RunOptions {
  std::vector<std::string> command;
  std::vector<int> processes;
  std::vector<int> cpus;
  bool all_cpus = false;
  bool kernel = false;
  Per per = Per::nothing;
  std::optional<std::chrono::nanoseconds> interval;
  std::optional<std::chrono::nanoseconds> timeout;
  bool passes = false;
  bool spread = false;
  bool place = false;

  bool counts_cpus() const { return all_cpus || !cpus.empty(); }
  Modes modes() const { return kernel ? user_mode | kernel_mode : user_mode; }
};

}  // namespace countwise
