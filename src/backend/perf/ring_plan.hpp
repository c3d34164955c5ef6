#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/perf/kernel.hpp"

// How large a sampler's buffers may be. They are locked memory, which a node's ranks must share.
namespace countwise::perf {

// What Linux lets a process lock. It charges the user's allowance first, and the process's own for the rest.
struct LockAllowance {
  std::uint64_t of_user = 0;     // kernel.perf_event_mlock_kb, for each CPU that is online
  std::uint64_t of_process = 0;  // "ulimit -l"; UINT64_MAX if there is no limit

  // The most that each of so many processes can have, in whatever order they ask.
  std::uint64_t share(std::size_t sharers) const;
};

LockAllowance lock_allowance(Kernel& kernel, std::size_t online_cpus);

struct RingNeeds {
  std::size_t bound_cpus = 0;  // where the threads may run
  std::size_t other_cpus = 0;  // where they can go only by changing their binding
  std::size_t events = 1;
  std::size_t sharers = 1;
  std::size_t page_bytes = 0;
  std::size_t least_bytes = 0;  // of an event's buffer. Both are powers of two, and at least a page
  std::size_t wanted_bytes = 0;
};

// The buffers of one CPU.
struct RingSizes {
  std::size_t samples = 0;  // for each event; 0 if the CPU is left out
  std::size_t changes = 0;  // for mappings and processes; 0 if they go into an event's buffer

  bool operator==(const RingSizes&) const = default;
};

struct RingPlan {
  RingSizes bound;
  RingSizes other;
  std::uint64_t locked_bytes = 0;
};

// The largest buffers that lock at most `budget`, or the smallest if none do.
RingPlan plan_rings(const RingNeeds& needs, const LockAllowance& allowance, std::uint64_t budget);

}  // namespace countwise::perf
