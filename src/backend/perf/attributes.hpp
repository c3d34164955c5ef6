#pragma once

#include <linux/perf_event.h>

#include <array>

#include "backend/backend.hpp"

namespace countwise::perf {

// The arguments of one perf_event_open, but for the leader.
struct Opening {
  perf_event_attr attributes;
  // Headers from before Linux 6.3 end the structure before config3. It goes on here.
  std::array<std::uint64_t, 3> newer_attributes{};
  int thread;
  int cpu;
  int cgroup = -1;
};

// As a member of a group that is read whole, with its times. It is enabled: the caller disables the leader.
Opening opening_for(const Encoding& encoding, const Target& target, const Machine& machine);

// Sets remove_on_exec, which Linux and its headers have from 5.13 on.
void set_remove_on_exec(perf_event_attr& attributes);
// Likewise build_id, from Linux 5.12.
void set_build_id(perf_event_attr& attributes);

// Whether a PMU that only some CPUs have is missing from the one that `target` names.
bool is_absent(const Group& group, const Target& target, const Machine& machine);

}  // namespace countwise::perf
