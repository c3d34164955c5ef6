#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "count/counter_set.hpp"
#include "diagnose/meaning_rules.hpp"
#include "diagnose/meanings.hpp"

namespace countwise {
namespace {

// The least of them is taken, since an interrupt only adds.
constexpr int runs_of_a_workload = 2;

// Events are counted one at a time, so that each is exact. A shared PMU's need a long run, and go together.
std::vector<std::vector<Event>> batches_for(const std::vector<MeaningRule>& rules, const Workload& workload) {
  std::vector<std::vector<Event>> batches;
  std::set<std::string> seen;
  for (const MeaningRule& rule : rules) {
    if (std::isnan(rule.expected(workload.kind, workload.traits))) continue;
    bool is_first = true;
    for (Event event : rule.quantity.operands) {
      if (!seen.insert(event.name).second) continue;
      event.witnesses.clear();
      if (std::exchange(is_first, false) || !event.best().is_shared()) batches.emplace_back();
      batches.back().push_back(std::move(event));
    }
  }
  return batches;
}

void count_batch(const Session& session, const std::vector<Event>& events, const Workload& workload,
                 const Workload::Run& run, Observation& observation) {
  constexpr std::uint64_t least_shared_ns = 200'000'000, updates = 4;
  const bool is_shared = events.front().best().is_shared();
  const std::uint64_t least_ns =
      is_shared ? std::max(least_shared_ns, updates * events.front().update_ns) : 0;
  Request request;
  for (const Event& event : events) {
    request.quantities.emplace_back().name = event.name;
    request.quantities.back().operands = {event};
  }
  Backend& backend = session.backend();
  CounterSet counters(backend, session.machine(), std::move(request),
                      {.target = {}, .may_rotate = is_shared, .anchors = {}});
  for (int attempt = 0; attempt < (is_shared ? 1 : runs_of_a_workload); ++attempt) {
    double iterations = 0;
    const std::uint64_t end = backend.nanoseconds() + least_ns;
    counters.start();
    do {
      run(workload.iterations);
      iterations += static_cast<double>(workload.iterations);
    } while (is_shared && backend.nanoseconds() < end);
    const std::span<const Reading> readings = counters.read();
    for (std::size_t index = 0; index < events.size(); ++index) {
      if (readings[index].status == Status::not_measured) continue;
      double& least = observation.counts.try_emplace(events[index].name, INFINITY).first->second;
      least = std::min(least, readings[index].value / iterations);
    }
    counters.stop();
  }
}

}  // namespace

std::vector<Observation> observe_workloads(const Session& session, const Pmu& pmu,
                                           const std::vector<Workload>& workloads,
                                           const std::function<void(std::size_t, std::size_t)>& progress) {
  const std::vector<MeaningRule> rules = meaning_rules(session.library(), session.machine(), pmu);
  std::vector<Observation> observations;
  for (const Workload& workload : workloads) {
    if (progress) progress(observations.size(), workloads.size());
    Observation& observation = observations.emplace_back(Observation{.pmu = pmu.name,
                                                                     .workload = workload.name,
                                                                     .kind = workload.kind,
                                                                     .traits = workload.traits,
                                                                     .counts = {}});
    Workload::Run run;
    for (const std::vector<Event>& batch : batches_for(rules, workload)) {
      if (!run) run = workload.prepare();
      try {
        count_batch(session, batch, workload, run, observation);
      } catch (const Error&) {
        // An event that cannot be opened gives nobody a wrong number.
        continue;
      }
    }
  }
  if (progress) progress(workloads.size(), workloads.size());
  return observations;
}

}  // namespace countwise
