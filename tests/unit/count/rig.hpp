#pragma once

#include "backend/perf/perf_backend.hpp"
#include "count/counter_set.hpp"
#include "count/session.hpp"
#include "fakes/fake_kernel.hpp"

namespace countwise::test {

inline constexpr std::uint64_t millisecond = 1'000'000;
inline constexpr std::uint64_t turn = 4 * millisecond;

inline Session::BackendMaker backend_over(perf::Kernel& kernel) {
  return [&kernel](const Machine& machine) { return std::make_unique<perf::PerfBackend>(kernel, machine); };
}

// The real catalog, planner and perf backend over the fake kernel.
struct Rig {
  explicit Rig(const Machine& simulated, LibraryOptions options = {})
      : machine(simulated),
        kernel(simulated),
        backend(kernel, machine),
        library(machine, std::move(options)) {}

  std::unique_ptr<CounterSet> measure(const std::vector<std::string>& names, bool may_rotate,
                                      CountOptions options = {}) {
    options.may_rotate = may_rotate;
    return std::make_unique<CounterSet>(backend, machine, library.parse_request(names, {}),
                                        std::move(options));
  }

  std::vector<Reading> count_for(CounterSet& counter_set, std::uint64_t nanoseconds) {
    counter_set.start();
    kernel.run(nanoseconds);
    const std::span<const Reading> readings = counter_set.read();
    counter_set.stop();
    return {readings.begin(), readings.end()};
  }

  void set_rate(const std::string& name, double rate) {
    kernel.set_rate(library.catalog().resolve(name), rate);
  }

  const Session& session() {
    if (!session_) session_ = std::make_unique<Session>(machine, backend_over(kernel), SessionOptions());
    return *session_;
  }

  Machine machine;
  FakeKernel kernel;
  perf::PerfBackend backend;
  Library library;

 private:
  std::unique_ptr<Session> session_;
};

}  // namespace countwise::test
