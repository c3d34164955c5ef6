#pragma once

#include <linux/perf_event.h>

#include "backend/backend.hpp"

namespace countwise::perf {

// The arguments of one perf_event_open, but for the leader.
struct Opening {
  perf_event_attr attributes;
  int thread;
  int cpu;
  int cgroup = -1;
};

// As a member of a group that is read whole, with its times. It is enabled: the caller disables the leader.
Opening opening_for(const Encoding& encoding, const Target& target, const Machine& machine);

// Whether a PMU that only some CPUs have is missing from the one that `target` names.
bool is_absent(const Group& group, const Target& target, const Machine& machine);

}  // namespace countwise::perf
