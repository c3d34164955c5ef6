#pragma once

#include <optional>
#include <string>

#include "plan/spread.hpp"

namespace countwise {

inline constexpr int max_ranks = 1 << 24;

// A process's place in a parallel job.
struct Rank {
  int number = 0;
  int size = 0;        // of the job; 0 if the launcher does not say
  int local_size = 0;  // the job's ranks on this node; likewise
  std::string job{};   // the same in all ranks of one launch; "" if the launcher names none
  // Where it is bound. Left to whoever has the topology.
  std::string cpus{};
  std::optional<int> package{};  // nothing if its CPUs are on several
  int local_number = 0;          // among the job's ranks on this node; 0 too if the launcher does not say
};

// From the launcher's variables; nothing if there is no launcher. Throws if they make no sense.
std::optional<Rank> rank_from_environment();

std::string host_name();

// A rank's position among those that spread the groups.
Worker worker_of(const Rank& rank, const Machine& machine);
// Fills in where the rank is bound.
void locate_rank(Rank& rank, const Machine& machine);

}  // namespace countwise
