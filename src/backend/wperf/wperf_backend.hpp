#pragma once

#include "backend/backend.hpp"
#include "backend/wperf/driver.hpp"

namespace countwise::wperf {

// Counts through Arm's WindowsPerf driver, which knows cores and no threads.
class WperfBackend final : public Backend {
 public:
  static constexpr Capabilities abilities{};

  // `system` must outlive the backend, and the backend the counters that it opens. Leaves the driver alone.
  WperfBackend(System& system, DriverOptions options) : driver_(system, options) {}

  Capabilities capabilities() const override { return abilities; }
  void check_target(const Target& target) override;
  bool runs(const std::vector<Event>& events, const Group& group, const Target& target) override;
  std::unique_ptr<Counters> open(const Plan& plan, const Target& target, Scheduling scheduling,
                                 const OpenOptions& options) override;
  std::unique_ptr<Sampler> sample(const SamplingJob& job, SampleSink& sink) override;
  std::vector<std::string> notes() override;
  int thread_id() noexcept override { return driver_.system().thread_id(); }
  std::uint64_t nanoseconds() noexcept override { return driver_.system().nanoseconds(); }

 private:
  Driver driver_;
};

}  // namespace countwise::wperf
