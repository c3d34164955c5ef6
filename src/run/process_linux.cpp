#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int status_not_found = 127;
constexpr int status_not_executable = 126;
constexpr int status_of_signal = 128;

// The process as stat found it, which is how commands get it. Signals stay blocked from here on, so that
// none can come between the end of a run and its results.
struct Inheritance {
  sigset_t mask{};
  sigset_t awaited{};
  rlimit descriptors{};
  bool ignores_children = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
  bool ignores_interrupts = is_ignored(SIGINT);

  static bool is_ignored(int number) {
    struct sigaction action {};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  }

  Inheritance() {
    getrlimit(RLIMIT_NOFILE, &descriptors);
    sigemptyset(&awaited);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
      if (number == SIGINT || !is_ignored(number)) sigaddset(&awaited, number);
    }
    sigprocmask(SIG_BLOCK, &awaited, &mask);
  }

  void restore() const {
    if (ignores_children) std::signal(SIGCHLD, SIG_IGN);
    setrlimit(RLIMIT_NOFILE, &descriptors);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
  }
};

const Inheritance& inheritance() {
  static const Inheritance found;
  return found;
}

// si_signo is 0 if none came. A shell starts background jobs with SIGINT ignored, and then the terminal's
// is not meant for them.
siginfo_t next_signal(Run::Time deadline) {
  const auto left = std::clamp<Clock::duration>(deadline - Clock::now(), 0s, 1h);
  const timespec timeout{left / 1s, left % 1s / 1ns};
  siginfo_t received{};
  if (sigtimedwait(&inheritance().awaited, &received, &timeout) < 0) return {};
  const bool from_terminal = received.si_signo == SIGINT && received.si_code == SI_KERNEL;
  return from_terminal && inheritance().ignores_interrupts ? siginfo_t{} : received;
}

bool asks_to_stop(int number) {
  return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

struct Pipe {
  int ends[2] = {-1, -1};

  Pipe() {
    if (pipe2(ends, O_CLOEXEC) == 0) return;
    throw Error(Cause::system, formatted("Cannot make a pipe: {}.", std::strerror(errno)),
                "Raise the limit with \"ulimit -n\".");
  }
  Pipe(const Pipe&) = delete;
  ~Pipe() {
    close_end(0);
    close_end(1);
  }

  void close_end(int end) {
    if (ends[end] >= 0) close(ends[end]);
    ends[end] = -1;
  }
  bool send(int number) const { return write(ends[1], &number, sizeof number) == sizeof number; }
  bool receive(int& number) const { return read(ends[0], &number, sizeof number) == sizeof number; }
};

// The descendants first, while they can still be found through their parents.
void signal_family(pid_t process, int number) {
  for (const std::string& thread : list_folder(formatted("/proc/{}/task", process))) {
    const std::string children =
        read_system_file(formatted("/proc/{}/task/{}/children", process, thread)).value_or("");
    for (const std::string_view child : split(children, ' ')) {
      if (const std::optional<std::uint64_t> id = parse_unsigned(child))
        signal_family(static_cast<pid_t>(*id), number);
    }
  }
  kill(process, number);
}

// As execvp finds it.
std::string file_of(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  for (const std::string& folder : path_list_setting("PATH")) {
    std::string path = formatted("{}/{}", folder, program);
    if (access(path.c_str(), X_OK) == 0 && !is_folder(path)) return path;
  }
  return {};
}

bool changes_credentials(const std::string& path) {
  struct stat file {};
  struct statvfs mount {};
  if (stat(path.c_str(), &file) != 0 || statvfs(path.c_str(), &mount) != 0) return false;
  if ((mount.f_flag & ST_NOSUID) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return false;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != getuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != getgid());
}

class CommandRun final : public Run {
 public:
  explicit CommandRun(std::vector<std::string> command) : command_(std::move(command)) {
    std::vector<char*> arguments;
    for (std::string& word : command_) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    inheritance();
    child_ = fork();
    if (child_ == 0) become_command(arguments.data());
    if (child_ < 0) {
      throw Error(Cause::system, formatted("Cannot start a process: {}.", std::strerror(errno)),
                  "Check the limit on processes with \"ulimit -u\".");
    }
    gate_.close_end(0);
    failure_.close_end(1);
  }

  ~CommandRun() override {
    if (ended_) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  int thread() const override { return child_; }

  void bind(const std::vector<int>& cpus) override {
    std::vector<cpu_set_t> mask(max_cpus / CPU_SETSIZE);
    const std::size_t bytes = mask.size() * sizeof(cpu_set_t);
    for (const int cpu : cpus) CPU_SET_S(cpu, bytes, mask.data());
    if (cpus.empty() || sched_setaffinity(child_, bytes, mask.data()) == 0) return;
    throw Error(Cause::bad_request, formatted("The command may not run on CPU {}.", cpu_list_text(cpus)),
                "\"countwise topology\" shows the CPUs that are allowed.");
  }

  std::optional<Ending> release() override {
    int number = 0;
    if (!gate_.send(0) || !failure_.receive(number)) return std::nullopt;
    return Ending{number == ENOENT ? status_not_found : status_not_executable, std::strerror(number), false};
  }

  std::optional<Ending> wait_until(Time deadline) override {
    while (true) {
      int status = 0;
      rusage usage{};
      ended_ = wait4(child_, &status, WNOHANG, &usage) == child_;
      const siginfo_t received = next_signal(ended_ ? Clock::now() : deadline);
      interrupted_ = interrupted_ || asks_to_stop(received.si_signo);
      if (ended_) {
        const auto seconds = [](timeval time) {
          return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
        };
        Ending ending = ending_of(status);
        ending.user_seconds = seconds(usage.ru_utime);
        ending.system_seconds = seconds(usage.ru_stime);
        ending.preemptions = static_cast<double>(usage.ru_nivcsw);
        ending.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
        return ending;
      }
      pass_on(received);
      if (received.si_signo == 0 && Clock::now() >= deadline) return std::nullopt;
    }
  }

  Ending end() override {
    for (int number = SIGTERM;; number = SIGKILL) {
      signal_family(child_, number);
      if (const std::optional<Ending> ending = wait_until(Clock::now() + 2s)) return *ending;
    }
  }

 private:
  [[noreturn]] void become_command(char** arguments) {
    gate_.close_end(1);
    int go = 0;
    if (gate_.receive(go)) {
      inheritance().restore();
      execvp(arguments[0], arguments);
      failure_.send(errno);
    }
    _exit(status_not_found);
  }

  // The terminal's signals have reached the command already.
  void pass_on(const siginfo_t& received) const {
    const int number = received.si_signo;
    if (number == 0 || number == SIGCHLD || (received.si_code == SI_KERNEL && number != SIGHUP)) return;
    kill(child_, number == SIGINT && inheritance().ignores_interrupts ? SIGTERM : number);
  }

  Ending ending_of(int status) const {
    if (WIFEXITED(status))
      return {WEXITSTATUS(status), interrupted_ ? "it was interrupted" : "", interrupted_};
    const int number = WTERMSIG(status);
    return {status_of_signal + number,
            formatted("it was killed by signal {} ({})", number, strsignal(number)), interrupted_};
  }

  std::vector<std::string> command_;
  Pipe gate_;
  Pipe failure_;
  pid_t child_ = 0;
  bool ended_ = false;
  bool interrupted_ = false;
};

// A process whose first thread has ended shows as a zombie while its other threads go on.
bool has_ended(int process) {
  const std::optional<std::string> stat = read_system_file(formatted("/proc/{}/stat", process));
  if (!stat || stat->empty()) return true;
  return std::string_view(*stat).substr(stat->rfind(')')).starts_with(") Z") &&
         list_folder(formatted("/proc/{}/task", process)).size() <= 1;
}

class RunBeside final : public Run {
 public:
  explicit RunBeside(std::vector<int> processes) : processes_(std::move(processes)) { inheritance(); }

  int thread() const override { return 0; }
  std::optional<Ending> release() override { return std::nullopt; }
  Ending end() override { return {}; }

  std::optional<Ending> wait_until(Time deadline) override {
    while (processes_.empty() || !std::all_of(processes_.begin(), processes_.end(), has_ended)) {
      const Time next_look = processes_.empty() ? deadline : std::min<Time>(deadline, Clock::now() + 20ms);
      if (asks_to_stop(next_signal(next_look).si_signo)) return Ending{0, "", true};
      if (Clock::now() >= deadline) return std::nullopt;
    }
    return Ending();
  }

 private:
  std::vector<int> processes_;
};

}  // namespace

std::unique_ptr<Run> run_of_command(const std::vector<std::string>& command) {
  return std::make_unique<CommandRun>(command);
}

void check_followable(const std::string& program) {
  const std::string path = file_of(program);
  const bool is_secret = access(path.c_str(), X_OK) == 0 && access(path.c_str(), R_OK) != 0;
  if (!is_secret && !changes_credentials(path)) return;
  throw Error(Cause::permission,
              formatted("Linux takes the counters off {}, which is {}.", printable(path),
                        is_secret ? "not readable" : "set-user-ID or set-group-ID"),
              "Run it as its owner, or count the CPUs during it with \"countwise stat -a\".");
}

std::unique_ptr<Run> run_beside(std::vector<int> processes) {
  return std::make_unique<RunBeside>(std::move(processes));
}

std::vector<ThreadName> threads_of(int process) {
  std::vector<ThreadName> threads;
  for (const std::string& entry : list_folder(formatted("/proc/{}/task", process))) {
    threads.push_back({static_cast<int>(parse_unsigned(entry).value_or(0)),
                       read_system_file(formatted("/proc/{}/task/{}/comm", process, entry)).value_or("")});
  }
  if (threads.empty()) {
    throw Error(Cause::bad_request, formatted("There is no process {}.", process),
                "Check the number, and that it is still running.");
  }
  std::sort(threads.begin(), threads.end(),
            [](const ThreadName& left, const ThreadName& right) { return left.thread < right.thread; });
  return threads;
}

InputPosition::InputPosition() : offset_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

void InputPosition::restore() const {
  if (offset_ >= 0) lseek(STDIN_FILENO, offset_, SEEK_SET);
}

bool InputPosition::is_pipe() const {
  return offset_ < 0 && isatty(STDIN_FILENO) == 0;
}

void allow_many_descriptors() {
  rlimit limit = inheritance().descriptors;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void set_environment(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 1);
}

int open_cgroup(const std::string& name) {
  for (const char* const root :
       {"/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/", "/sys/fs/cgroup/", ""}) {
    const std::string path = root + name;
    const int descriptor =
        file_exists(path + "/cgroup.procs") ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) return descriptor;
  }
  throw Error(Cause::bad_request, formatted("There is no cgroup \"{}\".", printable(name)),
              "Give its folder, or its path under /sys/fs/cgroup.");
}

}  // namespace countwise
