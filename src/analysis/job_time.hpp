#pragma once

#include <array>

#include "analysis/named_values.hpp"

// Where the time of a job went, from "countwise profile". docs/profile.md has the formulas.
namespace countwise {

// Thread-seconds.
struct TimeSplit {
  static constexpr std::array names{"compute_seconds", "mpi_seconds", "openmp_wait_seconds", "idle_seconds",
                                    "io_seconds"};
  static constexpr std::array titles{"Computing", "MPI", "OpenMP waiting", "Idle", "I/O"};

  double computing = 0, mpi = 0, openmp_wait = 0, idle = 0, io = 0;

  // In the order of `names`.
  std::array<double, names.size()> parts() const { return {computing, mpi, openmp_wait, idle, io}; }
  double total() const { return computing + mpi + openmp_wait + idle + io; }
  void add(const TimeSplit& other, double factor = 1);
};

struct RankTime {
  int rank = 0;  // or the number of a run
  const Process* process = nullptr;
  double seconds = 0;  // from the end of its MPI_Init to the start of its MPI_Finalize
  TimeSplit split{};   // as long as the slowest rank's: to finish early is to wait in MPI_Finalize
  std::vector<TimeSplit> threads{};
  double outside_mpi = 0;     // the elapsed seconds for which it was not held up by MPI
  double queued = 0;          // thread-seconds in which its threads could have run, but had no CPU
  std::string cpus{};         // that its threads may run on, as "0-3,8"
  std::optional<int> core{};  // if those are all of one
};

struct Efficiency {
  std::string name;  // of its reading; "mpi_efficiency" and "openmp_efficiency" are products of those below
  std::string title;
  std::string meaning;  // a sentence
  std::size_t depth = 0;
  Value value{};  // from 0 to 1
};

// A line of the user's program.
struct CodeSite {
  std::string function{};  // around it; or its module and address
  std::string file{};      // "" without debug information
  int line = 0;

  // "solver.c:41 in sweep".
  std::string text() const;
};

// Over all ranks. Seconds are thread-seconds, and those of all sites and MPI_Finalize add up to the split's.
struct MpiSite {
  std::string function{};  // "MPI_Allreduce"
  CodeSite site{};         // empty in a function's total
  double calls = 0, seconds = 0;
  std::optional<double> bytes{};  // sent; nothing for a call that sends none, or whose size is not known
  std::map<std::uint64_t, double> sizes{};  // calls, by the power of two that their bytes do not exceed
  // Each is "at least", and what they leave of `seconds` could be either.
  double waiting = 0, transfer = 0;
  bool polls = false;  // the program's own work between such calls counts as computing
  int ranks = 0;       // that called it
  int slowest_rank = 0;
  double slowest_seconds = 0;
};

// Over all ranks, in thread-seconds but for `elapsed`.
struct ParallelRegion {
  CodeSite site{};
  double calls = 0, elapsed = 0;
  int threads = 0;  // of its largest team
  double busy = 0, imbalance = 0, scheduling = 0;
  double idle_before = 0;  // beside the serial work that leads up to it
  int worst_rank = 0;      // with the most imbalance
};

struct TimeBin {
  double end = 0;  // seconds from the end of MPI_Init
  TimeSplit split{};
};

// It points into the dataset. Of several runs, the mean.
struct JobTime {
  Job job;
  std::string launcher;           // such as "srun"; "" if there was none
  std::string launcher_as_typed;  // where that is known
  double seconds = 0;             // the longest of RankTime::seconds
  double start_and_end = 0;       // what the longest rank took besides
  int threads = 0;                // of all ranks
  bool uses_mpi = false, uses_openmp = false;
  bool has_all_ranks = true;  // without which no site's waiting can be told from its transfer
  // thread_seconds, its parts and the efficiencies, under the names that JSON gives them. A part that is not
  // measured here means nothing in any TimeSplit.
  NamedValues readings;
  TimeSplit split;
  std::vector<Efficiency> efficiencies;  // a tree: each is below the last one of less depth
  std::vector<RankTime> ranks;
  std::vector<MpiSite> mpi_functions, mpi_sites;  // the costliest first, as are the next
  std::vector<ParallelRegion> parallel_regions;
  double idle_after = 0;            // thread-seconds, beside the serial work after the last of those
  double most_transfer = 0;         // the elapsed seconds that an instant network could save at most
  double least_transfer = 0;        // and at least
  std::map<Id, TimeSplit> regions;  // by Region::context
  std::vector<TimeBin> timeline;
  std::vector<std::string> notes;

  // False for a result that "countwise profile" did not make.
  explicit operator bool() const { return !readings.empty(); }
  // Nothing unless it is exact or estimated.
  std::optional<double> number(std::string_view name) const;
  // "mpirun -n 64 ", to put before a command; "" if there was no launcher.
  std::string launch_prefix() const;
};

}  // namespace countwise
