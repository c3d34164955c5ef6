#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// All that stat and record need of processes and signals. Each system has its own process_SYSTEM.cpp.
namespace countwise {

struct Ending {
  int status = 0;            // as a shell gives it: 128 + N for signal N
  std::string cut_off;       // as in Process
  bool interrupted = false;  // the user or the launcher asked stat to stop
  // Of the command and the children that it waited for.
  std::optional<double> user_seconds{};
  std::optional<double> system_seconds{};
  std::optional<double> preemptions{};
  std::optional<double> peak_bytes{};
};

// What a set lasts for. From its making on, Ctrl-C and its like do not end stat: they go to the
// command, or if there is none they end the wait.
class Run {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // Ends a command that is still there.
  virtual ~Run() = default;

  // The command's first thread, for Target::thread.
  virtual int thread() const = 0;
  // Where counters follow no thread, keeps the command on the CPUs that are counted. Before release().
  virtual void keep_on(const std::vector<int>& /*cpus*/) {}
  // Binds the command to these CPUs, if any are named. Before release().
  virtual void bind(const std::vector<int>& cpus) { keep_on(cpus); }
  // So that end() also finds the descendants whose parents have gone. Before release().
  virtual void adopt_orphans() {}
  // Lets the command start. If it cannot, gives status 127 or 126 and the cause in `cut_off`.
  virtual std::optional<Ending> release() = 0;
  // Nothing if the deadline comes first.
  virtual std::optional<Ending> wait_until(Time deadline) = 0;
  // Ends the command and its descendants, at first politely.
  virtual Ending end() = 0;
};

// Held until release(), so that its counters can be opened first.
std::unique_ptr<Run> run_of_command(const std::vector<std::string>& command);
// Runs it in countwise's place, with all as countwise found it. If that returns, it is as from a Run.
Ending become_command(std::vector<std::string> command);
// If a signal gave a command this status, ends countwise by the same signal.
void end_by_commands_signal(int status);
// The file that would be run for it, or "".
std::string file_of_program(const std::string& program);
// countwise's own file. "" on a system where a launcher's ranks cannot each be measured.
std::string own_program();
// Throws if the system would take the counters off the program when it starts.
void check_followable(const std::string& program);
// Lasts until all these processes have ended; with none, until an interruption.
std::unique_ptr<Run> run_beside(std::vector<int> processes);

struct ThreadName {
  int thread;
  std::string name;
};
// Throws if there is no such process.
std::vector<ThreadName> threads_of(int process);

// Gives each run the standard input that the first one had. On Windows that must be a file.
class RepeatedInput {
 public:
  RepeatedInput();
  // Before each run, the first too. Throws if the input cannot be given again.
  void begin_run() const;

 private:
  std::int64_t offset_;
};

// Each event on each CPU or thread takes a descriptor. Commands keep the limit that stat was given.
void allow_many_descriptors();

// For the commands that are started from now on.
void set_environment(const char* name, const std::string& value);
// Each as NAME=VALUE.
std::vector<std::string> whole_environment();

// A descriptor for Target::cgroup, which stays open. The name is a path, or one under /sys/fs/cgroup.
int open_cgroup(const std::string& name);

}  // namespace countwise
