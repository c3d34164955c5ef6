#pragma once

#include "backend/backend.hpp"
#include "backend/perf/kernel.hpp"

namespace countwise::perf {

// Counts through Linux's perf_event.
class PerfBackend final : public Backend {
 public:
  static constexpr Capabilities abilities{.follows_threads = true,
                                          .software_events = true,
                                          .shares_counters = true,
                                          .attach = true,
                                          .inherit = true,
                                          .overflow = true};

  // Both must outlive the backend, and the counters that it opens.
  PerfBackend(Kernel& kernel, const Machine& machine) : kernel_(kernel), machine_(machine) {}

  Capabilities capabilities() const override { return abilities; }
  void check_target(const Target& target) override;
  bool runs(const std::vector<Event>& events, const Group& group, const Target& target) override;
  std::unique_ptr<Counters> open(const Plan& plan, const Target& target, Scheduling scheduling,
                                 const Interrupts& interrupts = {}) override;
  int thread_id() noexcept override { return kernel_.thread_id(); }
  std::uint64_t nanoseconds() noexcept override { return kernel_.nanoseconds(); }

 private:
  bool allows_user_reads() const;

  Kernel& kernel_;
  const Machine& machine_;
};

}  // namespace countwise::perf
