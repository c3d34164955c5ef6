#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "backend/backend.hpp"
#include "machine/topology.hpp"
#include "plan/spread.hpp"

// Where threads run, and where they had better run.
namespace countwise {

// The calling thread's binding, as in machine/topology.hpp.
struct Affinity {
  std::function<std::vector<int>()> binding = thread_binding;
  std::function<bool(const std::vector<int>& cpus)> bind = bind_thread;
};

// Moves the calling thread to the CPU for the work, and back. False, with no work done, if it cannot go
// there.
bool run_on_cpu(int cpu, const std::function<void()>& work);

struct Placement {
  std::vector<int> inherited;  // empty if no placement was asked for
  std::vector<int> chosen;     // where the thread now is
  std::string failure;         // whole sentences, or ""

  // What happened, in whole sentences; "" if nothing was asked for.
  std::string note() const;
};

// Binds threads to the CPUs where a request fits best. Safe to share between threads.
class Placer {
 public:
  // The backend and the machine must outlive it.
  Placer(Backend& backend, const Machine& machine, Affinity affinity)
      : backend_(backend), machine_(machine), affinity_(std::move(affinity)) {}

  // For the calling thread, inside the binding that it had before this placer narrowed it. The first time
  // that a CPU is a candidate, the thread goes there to try its counters.
  Placement place(const Request& request);

 private:
  std::vector<Cpu> try_cpus(const std::vector<int>& mask);

  Backend& backend_;
  const Machine& machine_;
  const Affinity affinity_;
  std::mutex mutex_;
  std::map<int, CounterMask> held_on_cpu_;  // with the watchdog's
  std::map<int, Placement> of_thread_;
};

// Leaves out the operands' parts on other kinds of core. False if that kind lacks an operand.
bool narrow_to_kind(const std::string& pmu, const Machine& machine, Quantity& quantity);

// A place is one kind of core in one package. Gives the place of each CPU, numbered from 0.
std::map<int, std::size_t> places_of_cpus(const Machine& machine);

}  // namespace countwise
