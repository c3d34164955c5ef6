#pragma once

#include <deque>
#include <functional>

#include "backend/wperf/driver.hpp"

namespace countwise::wperf {

// Samples whole cores through the WindowsPerf driver, which gives an address and no process.
//
// A sample is dropped if the driver's buffer is full or is being fetched, and its counter then stays silent.
// The driver tells of drops only when sampling stops, and going on after that restarts every period. So
// fetches are few, and a silence is looked into only when that costs less than it may save.
class CoreSampler final : public Sampler {
 public:
  // Takes each of the job's CPUs. `driver` must outlive the sampler.
  CoreSampler(Driver& driver, const SamplingJob& job, SampleSink& sink);
  CoreSampler(const CoreSampler&) = delete;
  CoreSampler& operator=(const CoreSampler&) = delete;
  ~CoreSampler() override;

  void start() override;
  bool collect(std::chrono::milliseconds longest) override;
  SamplingSummary finish() override;

 private:
  // One source on one core. Times are in nanoseconds.
  struct History {
    std::uint64_t samples = 0;
    std::uint64_t last = 0;      // of its latest sample, or when its period was restarted
    std::uint64_t patience = 0;  // for how long its silence is no surprise; 0 before its first sample
  };
  struct Core {
    Core(Driver& driver, int cpu) : claim(driver, {.thread = Target::every_thread, .cpu = cpu}) {}
    Claim claim;
    std::vector<History> histories;
    std::uint64_t fetched_at = 0;
    std::uint64_t fetch_interval = 0;
    double highest_rate = 0;  // samples a nanosecond
  };
  // What one source has missed, over all the cores.
  struct Missed {
    std::uint64_t samples = 0;  // dropped
    std::uint64_t nanoseconds = 0;
    double periods = 0;  // cut short by a restart
  };

  void arm(Core& core);
  std::size_t fetch(Core& core);
  bool is_overdue(Core& core);
  void stop(Core& core, const std::vector<History>& earlier, bool will_restart);
  void poll(Core& core);
  void on_each_core(const std::function<void(Core&)>& action);

  System& system_;
  SampleSink& sink_;
  std::vector<SampleSource> sources_;
  std::vector<unsigned> counters_;  // the hardware's number for each source's counter
  std::deque<Core> cores_;
  std::vector<Missed> missed_;
  std::vector<std::string> notes_;
  std::uint64_t started_at_ = 0;
  std::optional<std::uint64_t> failed_at_;
};

}  // namespace countwise::wperf
