#pragma once

#include "backend/backend.hpp"
#include "backend/wperf/system.hpp"
#include "core/error.hpp"

// What follows from counting by core, whichever way the driver is reached.
namespace countwise::wperf {

inline constexpr const char* whole_core_note =
    "Windows counts by core, so each value covers the whole core, with whatever else ran there.";

// Throws for a target that only Linux has, and for a CPU that the driver lacks.
void check_core_target(System& system, const Target& target);
// The driver's number for a CPU. Throws if it has none.
int core_of(System& system, int cpu);

void refuse_overflow(const OpenOptions& options);

// The general counters that a group takes. Throws for an event that Windows cannot count.
std::size_t counters_needed(const std::vector<Event>& events, const Group& group, const Target& target);
// Empty if all are free.
std::vector<std::string> free_counters_notes(unsigned free, unsigned all);

// The target's CPU, or those that the calling thread may use, beginning with the one that it is on.
std::vector<int> candidate_cpus(System& system, const Target& target);
Error no_free_core();
Error no_free_counter_error();

// Keeps a target that is the calling thread on one CPU, for as long as this lasts.
class CoreBinding {
 public:
  CoreBinding(System& system, const Target& target, int cpu);
  CoreBinding(const CoreBinding&) = delete;
  ~CoreBinding();

 private:
  System& system_;
  int thread_ = 0;
  std::vector<int> earlier_;
};

}  // namespace countwise::wperf
