#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/machine.hpp"

// Where a machine's CPUs are. The only user of hwloc, which is not started before one of these is called.
namespace countwise {

// One SMT thread.
struct Cpu {
  int number = 0;       // the system's, as taskset takes it
  int package = 0;      // from 0, like hwloc's logical index
  int core = 0;         // likewise, across the whole machine
  int numa_node = 0;    // the system's number
  std::string pmu;      // its kind of core: the name of one of Machine::core_pmus, or "" if there is none
  bool allowed = true;  // by the cgroup and by the process's binding
  std::optional<CounterMask> held;  // by others, apart from the watchdog; nothing unless a trial showed it
};

// By ascending number. Throws Cause::bad_request if a saved machine's topology is malformed.
std::vector<Cpu> cpus_of(const Machine& machine);

struct Cache {
  std::uint64_t bytes = 0;
  std::size_t line_bytes = 0;
  std::vector<int> cpus;  // that share it
};
// Those that hold a CPU's data, from L1 outward. None if the system does not tell their sizes.
std::vector<Cache> caches_of(const Machine& machine, int cpu);
// Of all NUMA nodes together. 0 if it is unknown.
std::uint64_t memory_bytes_of(const Machine& machine);

// size_of(), counted afresh from the topology.
MachineSize count_topology(const Machine& machine);

// In hwloc's XML format, without the host's name and serial numbers.
std::string topology_xml_of(const Machine& machine);

// Records what is held on each CPU. Pmu::held becomes all that a thread may find held on an allowed CPU.
void set_held_counters(Machine& machine, std::map<int, CounterMask> held_on_cpu);

// Sets Machine::smt. Off, it also leaves one thread in each core of a machine other than the host.
void set_smt(Machine& machine, bool on);

// The CPUs that the calling thread may run on.
std::vector<int> thread_binding();

// Binds the calling thread, and checks that it is now on one of `cpus` and can go nowhere else.
// On false the binding is as it was.
[[nodiscard]] bool bind_thread(const std::vector<int>& cpus);

#ifdef _WIN32
// Binds another process and its children. hwloc can do so only on a machine with one processor group.
[[nodiscard]] bool bind_process(void* handle, const std::vector<int>& cpus);
#endif

}  // namespace countwise
