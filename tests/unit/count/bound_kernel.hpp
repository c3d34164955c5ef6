#pragma once

#include <algorithm>

#include "backend/perf/perf_backend.hpp"
#include "count/session.hpp"
#include "fakes/fake_kernel.hpp"
#include "machine/cpu_list.hpp"
#include "unit/count/rig.hpp"

namespace countwise::test {

// The fake kernel with a binding for each thread.
class BoundKernel : public FakeKernel {
 public:
  explicit BoundKernel(const Machine& simulated) : FakeKernel(simulated) {}

  void bind(const std::vector<int>& cpus) {
    bindings_[thread_id()] = cpus;
    move_to_cpu(cpus.front());
  }
  std::string binding() { return cpu_list_text(bindings_[thread_id()]); }

  // As another profiler would, on one CPU.
  void pin(int cpu, std::uint64_t code) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_RAW;
    attributes.config = code;
    attributes.pinned = 1;
    if (open(attributes, -1, cpu, -1) < 0) throw std::runtime_error("The event cannot be pinned.");
  }

  Affinity affinity() {
    return {[this] { return bindings_[thread_id()]; },
            [this](const std::vector<int>& cpus) {
              asked_for.insert(asked_for.end(), cpus.begin(), cpus.end());
              if (binding_takes) bind(cpus);
              return binding_takes;
            }};
  }

  std::shared_ptr<Session> session() {
    SessionOptions options = SessionOptions::from_environment();
    options.affinity = affinity();
    return std::make_shared<Session>(machine(), backend_over(*this), options);
  }

  bool binding_takes = true;
  std::vector<int> asked_for;  // every CPU that the product tried to bind to

 private:
  std::map<int, std::vector<int>> bindings_;
};

}  // namespace countwise::test
