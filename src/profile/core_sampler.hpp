#pragma once

#include <deque>
#include <functional>

#include "backend/wperf/driver.hpp"
#include "profile/sampler.hpp"

namespace countwise::wperf {

// Samples whole cores through the WindowsPerf driver, which gives an address and no process.
class CoreSampler final : public Sampler {
 public:
  // Maps the code that the command has at that address now, if any.
  using ModuleFinder = std::function<void(std::uint64_t address, Recording&, AddressSpace&)>;

  // Takes each of the job's CPUs. `driver` must outlive the sampler.
  CoreSampler(Driver& driver, const SamplingJob& job, ModuleFinder find_modules);
  CoreSampler(const CoreSampler&) = delete;
  CoreSampler& operator=(const CoreSampler&) = delete;
  ~CoreSampler() override;

  void start() override;
  bool collect(std::chrono::milliseconds longest) override;
  Recording finish() override;

 private:
  // When one source gave samples on one core, in nanoseconds.
  struct Rhythm {
    std::uint64_t last = 0;
    std::uint64_t patience = 0;  // for how long its silence is no surprise
  };
  struct Core {
    Core(Driver& driver, int cpu) : claim(driver, {Target::every_thread, cpu}) {}
    Claim claim;
    std::vector<Rhythm> rhythms;
  };

  void arm(Core& core);
  Address place(std::uint64_t address, std::set<std::uint64_t>& pages_tried);
  std::size_t drain(Core& core);
  bool stop(Core& core, const std::vector<Rhythm>& earlier);
  void poll(Core& core);
  void on_each_core(const std::function<void(Core&)>& action);

  System& system_;
  ModuleFinder find_modules_;
  std::vector<SampleSource> sources_;
  std::vector<unsigned> counters_;  // the hardware's number for each source's counter
  std::deque<Core> cores_;
  Recording recording_;
  AddressSpace space_;
  std::vector<std::uint64_t> silent_;  // nanoseconds for which each source was stopped by a drop
  std::uint64_t started_at_ = 0;
  std::optional<std::uint64_t> failed_at_;
};

}  // namespace countwise::wperf
