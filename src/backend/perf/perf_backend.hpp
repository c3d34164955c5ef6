#pragma once

#include <atomic>

#include "backend/backend.hpp"
#include "backend/perf/kernel.hpp"

namespace countwise::perf {

class OpenGroup;
class PerfCounters;

// Counts through Linux's perf_event.
class PerfBackend final : public Backend {
 public:
  static constexpr Capabilities abilities{.follows_threads = true,
                                          .software_events = true,
                                          .shares_counters = true,
                                          .keeps_totals = true,
                                          .attach = true,
                                          .inherit = true,
                                          .overflow = true,
                                          .call_stacks = true};

  // Both must outlive the backend, and the counters that it opens.
  PerfBackend(Kernel& kernel, const Machine& machine) : kernel_(kernel), machine_(machine) {}

  Capabilities capabilities() const override { return abilities; }
  void check_target(const Target& target) override;
  bool runs(const std::vector<Event>& events, const Group& group, const Target& target) override;
  bool run_beside_others(const std::vector<Event>& events, std::span<const Group> groups,
                         const Target& target) override;
  std::unique_ptr<Counters> open(const Plan& plan, const Target& target, Scheduling scheduling,
                                 const OpenOptions& options = {}) override;
  std::unique_ptr<Sampler> sample(const SamplingJob& job, SampleSink& sink) override;
  std::uint64_t highest_sample_frequency() override;
  bool is_alive(int thread) noexcept override { return kernel_.is_alive(thread); }
  std::vector<int> relatives_of(int thread) override;
  int thread_id() noexcept override { return kernel_.thread_id(); }
  std::uint64_t nanoseconds() noexcept override { return kernel_.nanoseconds(); }
  std::uint64_t thread_nanoseconds() noexcept override { return kernel_.thread_nanoseconds(); }
  std::uint64_t event_limit() noexcept override { return kernel_.descriptor_limit(); }
  std::uint64_t open_events() noexcept override;
  bool reads_in_user_space() const override;

 private:
  // From worst to best. `elsewhere`: it would have the counters, but the thread is on another CPU.
  enum class Trial { refused, waited, elsewhere, ran };
  enum class Access { unknown, off, on };

  Trial try_group(const std::vector<Event>& events, const Group& group, const Target& trial, bool pinned);
  bool shared_group_runs(const std::vector<Event>& events, const Group& group);
  void bring_others_back(const std::vector<Event>& events, const Member& hardware, const Target& trial);
  bool has_second_counter(const Plan& plan, const Group& group, const Member& member, const Target& target);
  bool leaves_turns(const Plan& plan, const Group& group, const Member& member, const Target& target);
  bool samples_apart(const Plan& plan, const Target& target, const OpenOptions& options);
  void open_dummy(OpenGroup& dummy, const Encoding& hardware, const Target& target);
  void open_group(PerfCounters& counters, const Plan& plan, std::size_t position, const Target& target,
                  Scheduling scheduling, const OpenOptions& options);
  void open_own_sampler(PerfCounters& counters, const Plan& plan, const Group& group, const Member& member,
                        Target target, Scheduling scheduling, const OpenOptions& options);

  Kernel& kernel_;
  const Machine& machine_;
  mutable std::atomic<Access> user_access_ = Access::unknown;
};

}  // namespace countwise::perf
