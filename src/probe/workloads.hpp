#pragma once

#include <functional>
#include <map>

#include "machine/topology.hpp"
#include "probe/kernels.hpp"

// The kernels, each with its memory and with what it is known to do.
namespace countwise {

// By the names that data/meanings.tsv describes. What is absent is 0.
using Traits = std::map<std::string, double, std::less<>>;

struct Workload {
  using Run = std::function<void(std::uint64_t iterations)>;

  std::string name;
  std::string kind;              // likewise
  Traits traits;                 // of one iteration
  std::uint64_t iterations = 0;  // that are enough for one run
  // Takes its memory and warms the caches. The result keeps that memory, and is empty if the system forbids
  // it.
  std::function<Run()> prepare;
};

// For a CPU with these caches, in a process that may take this much memory. A level is left out if no size
// lies well inside it and well outside the one before.
std::vector<Workload> workloads_for(const std::vector<Cache>& caches, std::uint64_t memory_bytes,
                                    const Kernels& kernels = host_kernels());

}  // namespace countwise
