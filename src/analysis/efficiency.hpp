#pragma once

#include "analysis/job_time.hpp"

namespace countwise {

// What the efficiencies need besides JobTime's own members. Thread-seconds, over all ranks.
struct Losses {
  double useful = 0;  // outside MPI and OpenMP: computing, I/O and the program's own sleep
  double serial = 0, imbalance = 0, scheduling = 0;
  // Why some cannot be given, as clauses; "" where they can.
  std::string no_mpi{}, no_openmp{}, no_whole{};
  std::string doubt{};  // why they are only estimates
};

// The POP efficiencies, as a tree and as readings. The job's ranks and bounds of transfer must be there.
void add_efficiencies(JobTime& time, const Losses& losses);

}  // namespace countwise
