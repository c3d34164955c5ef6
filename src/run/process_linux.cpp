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
#include <filesystem>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "machine/cpu_list.hpp"
#include "run/signals_linux.hpp"

namespace countwise {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int status_not_found = 127;
constexpr int status_not_executable = 126;
constexpr int status_of_signal = 128;

std::vector<pid_t> children_of(pid_t process) {
  std::vector<pid_t> found;
  for (const std::string& thread : list_folder(formatted("/proc/{}/task", process))) {
    const std::string children =
        read_system_file(formatted("/proc/{}/task/{}/children", process, thread)).value_or("");
    for (const std::string_view child : split(children, ' ')) {
      if (const std::optional<std::uint64_t> id = parse_unsigned(child))
        found.push_back(static_cast<pid_t>(*id));
    }
  }
  return found;
}

// The descendants first, while they can still be found through their parents.
void signal_family(pid_t process, int number) {
  for (const pid_t child : children_of(process)) signal_family(child, number);
  kill(process, number);
}

// The signals by which commands have ended, as a shell gives them.
std::set<int>& fatal_statuses() {
  static std::set<int> statuses;
  return statuses;
}

// What set_environment() has replaced.
std::map<std::string, std::optional<std::string>>& earlier_settings() {
  static std::map<std::string, std::optional<std::string>> settings;
  return settings;
}

std::vector<char*> arguments_of(std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  return arguments;
}

Ending failed_start(int number) {
  return {number == ENOENT ? status_not_found : status_not_executable, std::strerror(number), false};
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
    std::vector<char*> arguments = arguments_of(command_);
    inheritance();
    child_ = fork();
    if (child_ == 0) run_when_released(arguments.data());
    if (child_ < 0) {
      throw Error(Cause::system, formatted("Cannot start a process: {}.", std::strerror(errno)),
                  "Check the limit on processes with \"ulimit -u\".");
    }
    gate_.close_end(0);
    failure_.close_end(1);
    relay_.emplace(child_);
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

  void adopt_orphans() override {
    strangers_ = children_of(getpid());
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  }

  std::optional<Ending> release() override {
    int number = 0;
    if (!gate_.send(0) || !failure_.receive(number)) return std::nullopt;
    return failed_start(number);
  }

  std::optional<Ending> wait_until(Time deadline) override {
    while (true) {
      int status = 0;
      rusage usage{};
      ended_ = wait4(child_, &status, WNOHANG, &usage) == child_;
      const siginfo_t received = next_signal(ended_ ? Clock::now() : deadline);
      interrupted_ = interrupted_ || asks_to_stop(received);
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
      relay_->pass_on(received);
      if (received.si_signo == SIGCHLD) living_orphans();
      if (Clock::now() >= deadline) return std::nullopt;
    }
  }

  Ending end() override {
    std::optional<Ending> ending;
    Time patience = Clock::now() + 2s;
    for (int number = SIGTERM; true; number = SIGKILL, patience = Clock::now() + 2s) {
      const std::vector<pid_t> orphans = living_orphans();
      if (!ending) signal_family(child_, number);
      for (const pid_t orphan : orphans) signal_family(orphan, number);
      if (!ending) ending = wait_until(patience);
      if (!ending) continue;
      // It is countwise that ended it, and not a signal from outside.
      fatal_statuses().clear();
      while (Clock::now() < patience) {
        const std::vector<pid_t> left = living_orphans();
        if (left.empty()) return *ending;
        for (const pid_t orphan : number == SIGKILL ? left : std::vector<pid_t>())
          signal_family(orphan, number);
        next_signal(Clock::now() + 10ms);
      }
      if (number == SIGKILL) return *ending;
    }
  }

 private:
  [[noreturn]] void run_when_released(char** arguments) {
    gate_.close_end(1);
    // SIGKILL is the one signal that cannot be passed on.
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    int go = 0;
    if (gate_.receive(go)) {
      inheritance().restore();
      execvp(arguments[0], arguments);
      failure_.send(errno);
    }
    _exit(status_not_found);
  }

  // Of those that adopt_orphans() brought here. It collects the ones that have ended.
  std::vector<pid_t> living_orphans() const {
    if (!strangers_) return {};
    std::vector<pid_t> orphans = children_of(getpid());
    std::erase_if(orphans, [&](pid_t each) {
      return each == child_ || each == relay_->bystander() || std::ranges::count(*strangers_, each) > 0 ||
             waitpid(each, nullptr, WNOHANG) == each;
    });
    return orphans;
  }

  Ending ending_of(int status) const {
    if (WIFEXITED(status))
      return {WEXITSTATUS(status), interrupted_ ? "it was interrupted" : "", interrupted_};
    const int number = WTERMSIG(status);
    fatal_statuses().insert(status_of_signal + number);
    return {status_of_signal + number,
            formatted("it was killed by signal {} ({})", number, strsignal(number)), interrupted_};
  }

  std::vector<std::string> command_;
  Pipe gate_;
  Pipe failure_;
  pid_t child_ = 0;
  std::optional<SignalRelay> relay_;
  std::optional<std::vector<pid_t>> strangers_;  // children from before this run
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
      const siginfo_t received = next_signal(next_look);
      if (asks_to_stop(received)) return Ending{0, "", true};
      if (received.si_signo == SIGTSTP) take_default_action(SIGTSTP);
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

std::string file_of_program(const std::string& program) {
  const auto is_program = [](const std::string& path) {
    return access(path.c_str(), X_OK) == 0 && !is_folder(path);
  };
  if (program.find('/') != std::string::npos) return is_program(program) ? program : "";
  const char* const folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    std::string path = formatted("{}/{}", folder.empty() ? "." : folder, program);
    if (is_program(path)) return path;
  }
  return {};
}

std::string own_program() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

Ending become_command(std::vector<std::string> command) {
  for (const auto& [name, text] : earlier_settings())
    text ? setenv(name.c_str(), text->c_str(), 1) : unsetenv(name.c_str());
  inheritance().restore();
  execvp(command.front().c_str(), arguments_of(command).data());
  return failed_start(errno);
}

void end_by_commands_signal(int status) {
  if (!fatal_statuses().contains(status)) return;
  // A core file of countwise would replace the command's.
  prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
  std::fflush(nullptr);
  take_default_action(status - status_of_signal);
}

void check_followable(const std::string& program) {
  const std::string path = file_of_program(program);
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

void allow_many_descriptors() {
  rlimit limit = inheritance().descriptors;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void set_environment(const char* name, const std::string& value) {
  const char* const earlier = std::getenv(name);
  earlier_settings().try_emplace(name,
                                 earlier != nullptr ? std::optional<std::string>(earlier) : std::nullopt);
  setenv(name, value.c_str(), 1);
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> settings;
  for (char** each = environ; *each != nullptr; ++each) settings.emplace_back(*each);
  return settings;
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
