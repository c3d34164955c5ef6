#pragma once

#include "count/session.hpp"
#include "diagnose/doctor.hpp"
#include "diagnose/workloads.hpp"
#include "metric/self_test.hpp"

// Whether presets and portable metrics count what their names say. Counting is apart from judging, so that
// another machine's counts can be judged here.
namespace countwise {

// What one workload gave on one kind of core.
struct Observation {
  std::string pmu;
  std::string workload;
  std::string kind;
  Traits traits;
  std::map<std::string, double>
      counts;  // for one iteration, by event. Those that were not measured are absent
};

// The caller is on a core of that PMU. `progress` is told the workloads that are done, and all.
std::vector<Observation> observe_workloads(
    const Session& session, const Pmu& pmu, const std::vector<Workload>& workloads,
    const std::function<void(std::size_t, std::size_t)>& progress = {});

struct Meanings {
  std::vector<Finding> findings;  // one for each preset, and each metric that has a known value
  std::vector<SelfTestFailure> failures;
};
Meanings judge_meanings(const Library& library, const Machine& machine,
                        const std::vector<Observation>& observations);

}  // namespace countwise
