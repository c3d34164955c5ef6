#pragma once

#include <chrono>
#include <optional>

namespace countwise {

// How busy other processes keep the machine, from its making on.
class OtherLoad {
 public:
  OtherLoad();

  // In CPUs, with the time that a hypervisor took. Nothing where the system does not say.
  std::optional<double> cpus() const;

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::optional<double> seconds_at_start_;
};

// The calling thread's CPU time. Nothing where the system's clock for it is too coarse.
std::optional<double> thread_cpu_seconds();

}  // namespace countwise
