#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backend/sampling.hpp"

// What is known of a measured process besides its values.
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

// Where it ran. Empty in a result of version 0.1.
struct Platform {
  std::string cpu{};  // its model, if it has one
  std::string cpu_id{};
  std::string kernel{};
  std::string version{};  // countwise's
  int packages = 0;
  int cores = 0;
  int cpus = 0;
  int allowed_cpus = 0;  // those that the process might run on. 0 before version 0.3
};

// How one event was sampled.
struct Sampling {
  std::string name;    // as typed, less the period
  std::string unit{};  // of the period: "ns", or "" for events
  SampleRate rate{};
  SampleLosses losses{};
  std::string not_measured{};  // why it was never sampled, as a clause; "" if it was
};

// Such as 0-3,8.
struct NumberRanges {
  std::vector<std::pair<int, int>> ranges{};  // each with its first and its last

  bool empty() const { return ranges.empty(); }
  // With no ranges, any number is allowed.
  bool allows(int number) const;
  bool operator==(const NumberRanges&) const = default;
};

// What a result is cut to. An empty list leaves its key alone.
struct Selection {
  NumberRanges ranks{};
  NumberRanges threads{};
  // Names, which may have * and ?. A region may also be named by its path, as in "solve/init".
  std::vector<std::string> regions{};
  std::vector<std::string> functions{};

  // Whether it takes only a part of each process.
  bool divides_processes() const { return !threads.empty() || !regions.empty() || !functions.empty(); }
  bool empty() const { return ranks.empty() && !divides_processes(); }
  bool operator==(const Selection&) const = default;
};

// What measured it: stat, the program's own regions, or record.
enum class ResultKind { counts, regions, profile };

struct Process {
  std::string id{};   // no other process has it, so one that is merged twice is still there once
  std::string run{};  // with no launcher, what the processes of one run have in common
  ResultKind kind = ResultKind::counts;
  std::string subject{};  // the command line, or "process 12", "CPU 0-3"
  std::string command{};  // as it could be typed; "" if none was measured
  std::string host{};
  Platform platform{};
  std::optional<Rank> rank{};
  std::string modes{};  // of the events that name none: "u" or "uk"
  double started = 0;   // seconds since 1970
  double seconds = 0;
  int omp_threads = 0;               // what OMP_NUM_THREADS asked for; 0 if it was not set
  int last_threads = 0;              // of a program with regions: those that it had at its end
  double interval = 0;               // the seconds of -I
  std::optional<int> exit_status{};  // the command's
  std::optional<double> user_seconds{};
  std::optional<double> system_seconds{};
  std::optional<double> preemptions{};  // how often it lost its CPU while it had work
  std::optional<double> peak_bytes{};   // as the system tells it at the end
  // Of its threads, as they were seen from time to time: ready but with no CPU, and waiting for a device.
  std::optional<double> queued_seconds{}, device_seconds{};
  // The most that were seen to work at once, and the CPUs that they might use. 0 if none was.
  int busy_threads = 0, busy_threads_cpus = 0;
  std::string cut_off{};             // why it ended early, as a clause: "it was killed by signal 11"
  bool spread = false;               // ranks, or a region's threads, each counted their own groups
  bool is_profiled = false;          // by "profile", whose counts are no stand-in for those of "stat"
  bool is_from_merge = false;        // so the other ranks of its job are expected beside it
  bool is_repeat = false;            // one of the runs of -r
  bool has_default_events = false;   // the user named none, so none can be missing
  bool has_thread_seconds = true;    // some older files lack what it takes to add up the regions' times
  std::vector<std::string> notes{};  // whole sentences
  std::vector<Sampling> sampled{};
  std::vector<Selection> cuts{};  // those with which it was saved

  // Those of the cuts that left out some of its own rows, without their ranks.
  std::vector<Selection> inner_cuts() const;
  bool has_failed() const { return exit_status.value_or(0) != 0; }
};

// What the processes of one launch have in common. Those that no launcher numbered go together, as runs.
using JobKey = std::tuple<ResultKind, int, std::string, bool, bool>;
JobKey job_key_of(const Process& process);

// By kind, then by rank or by start. It depends on nothing but the two.
bool comes_before(const Process& one, const Process& other);

}  // namespace countwise
