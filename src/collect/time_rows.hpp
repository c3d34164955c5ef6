#pragma once

#include "collect/ledger_file.hpp"
#include "collect/thread_counts.hpp"
#include "symbols/symbols.hpp"

// From what a program left in the ledger to the rows of the dataset's last process.
namespace countwise {

// Why a part of the split cannot be told, as clauses. "" where it can.
struct Blindness {
  std::string all{}, mpi{}, openmp{};
};

// What each thread had done by some moment.
struct Glance {
  double elapsed = 0;
  std::map<const ledger_thread*, Ticks> threads{};
};

struct ProfiledProgram {
  LedgerView ledger;
  std::int64_t ended;
  double ticks_per_second;
  Blindness blindness{};
  std::vector<Glance> glances{};
  double start_up = 0;  // the seconds from the command's start to the time that is profiled
};

// The context of the whole run's time. It is named after the launcher, for the commands that findings
// suggest.
Id time_context(Dataset& dataset);

// The rows of the whole run, the threads, the timeline and the regions.
void add_thread_rows(const ProfiledProgram& program, const ThreadCounts& counts, const Machine& machine,
                     Dataset& dataset);
// The same, for a command of which nothing is known.
void add_blind_rows(const std::string& why, const StatJob& job, Dataset& dataset);

// MPI's sites and OpenMP's parallel regions.
void add_site_rows(const ProfiledProgram& program, const SymbolOptions& options, Dataset& dataset);

}  // namespace countwise
