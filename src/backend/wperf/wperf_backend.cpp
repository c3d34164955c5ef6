#include "backend/wperf/wperf_backend.hpp"

#include "backend/wperf/core_counters.hpp"
#include "backend/wperf/core_sampler.hpp"

namespace countwise::wperf {

void WperfBackend::check_target(const Target& target) {
  check_core_target(driver_.system(), target);
}

// The driver has reserved its counters, so whatever fits on them runs.
bool WperfBackend::runs(const std::vector<Event>& events, const Group& group, const Target& target) {
  check_target(target);
  return driver_.has_free_counters(counters_needed(events, group, target));
}

std::unique_ptr<Counters> WperfBackend::open(const Plan& plan, const Target& target,
                                             Scheduling /*scheduling*/, const OpenOptions& options) {
  check_target(target);
  refuse_overflow(options);
  return std::make_unique<CoreCounters>(driver_, plan, target);
}

std::unique_ptr<Sampler> WperfBackend::sample(const SamplingJob& job, SampleSink& sink) {
  return std::make_unique<CoreSampler>(driver_, job, sink);
}

std::vector<std::string> WperfBackend::notes() {
  std::vector<std::string> notes = driver_.notes();
  notes.push_back(std::string(whole_core_note) + " countwise spoke to the WindowsPerf driver itself.");
  return notes;
}

}  // namespace countwise::wperf
