// The command's manifest makes Windows' narrow functions take UTF-8.
#include <windows.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/format.hpp"
#include "machine/cpu_list.hpp"
#include "machine/topology.hpp"
#include "run/process.hpp"

namespace countwise {
namespace {

using namespace std::chrono_literals;
using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

constexpr int status_not_found = 127;
constexpr int status_not_executable = 126;
constexpr DWORD status_terminated = 143;  // as a shell gives it for SIGTERM
constexpr DWORD first_exception_status = 0xc0000000;
constexpr int cpus_in_a_group = 64;

// Set by Ctrl-C and Ctrl-Break, which the console also gives to the command.
HANDLE interruption() {
  static HANDLE const event = CreateEventA(nullptr, TRUE, FALSE, nullptr);
  static const BOOL is_watched = SetConsoleCtrlHandler(
      [](DWORD kind) -> BOOL { return kind <= CTRL_BREAK_EVENT ? SetEvent(event) : FALSE; }, TRUE);
  static_cast<void>(is_watched);
  return event;
}

bool is_signalled_by(HANDLE object, Run::Time deadline) {
  using Clock = std::chrono::steady_clock;
  do {
    const auto left = std::clamp<Clock::duration>(deadline - Clock::now(), 0s, 1h);
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(left).count();
    if (WaitForSingleObject(object, static_cast<DWORD>(milliseconds)) == WAIT_OBJECT_0) return true;
  } while (Clock::now() < deadline);
  return false;
}

// So that a C program's start-up code gives it back as one argument: backslashes are special only before a
// quote.
std::string quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\"") == std::string::npos) return word;
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, '\\') + '"';
}

Ending failure_to_start(DWORD error) {
  if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND)
    return {status_not_found, "No such file"};
  return {status_not_executable, formatted("Windows error {}", error)};
}

// The job holds the command and all that it starts.
class CommandRun final : public Run {
 public:
  explicit CommandRun(const std::vector<std::string>& command) {
    std::string line;
    for (const std::string& word : command) line += (line.empty() ? "" : " ") + quoted(word);
    interruption();
    STARTUPINFOA start{};
    start.cb = sizeof start;
    PROCESS_INFORMATION child{};
    if (CreateProcessA(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr,
                       &start, &child) == 0) {
      failure_ = failure_to_start(GetLastError());
      return;
    }
    process_.reset(child.hProcess);
    thread_.reset(child.hThread);
    AssignProcessToJobObject(job_.get(), process_.get());
  }

  ~CommandRun() override {
    if (process_ && WaitForSingleObject(process_.get(), 0) != WAIT_OBJECT_0) terminate();
    if (!own_binding_.empty()) static_cast<void>(bind_thread(own_binding_));
  }

  int thread() const override { return static_cast<int>(GetThreadId(thread_.get())); }

  void keep_on(const std::vector<int>& cpus) override {
    if (cpus.empty() || failure_) return;
    if (!bind_process(process_.get(), cpus) && !bind_job(cpus)) {
      throw Error(Cause::system,
                  formatted("The command cannot be bound to CPU {}, and Windows counts only by core.",
                            cpu_list_text(cpus)),
                  "Choose another CPU with -C, or count them all with -a.");
    }
    // This program's own work would be counted too, so it moves aside if there is room.
    own_binding_ = thread_binding();
    std::vector<int> elsewhere = own_binding_;
    std::erase_if(elsewhere, [&](int cpu) { return std::binary_search(cpus.begin(), cpus.end(), cpu); });
    if (!elsewhere.empty()) static_cast<void>(bind_thread(elsewhere));
  }

  std::optional<Ending> release() override {
    if (!failure_) ResumeThread(thread_.get());
    return failure_;
  }

  std::optional<Ending> wait_until(Time deadline) override {
    if (!is_signalled_by(process_.get(), deadline)) return std::nullopt;
    DWORD status = 0;
    GetExitCodeProcess(process_.get(), &status);
    Ending ending{static_cast<int>(status), "", WaitForSingleObject(interruption(), 0) == WAIT_OBJECT_0};
    if (status >> 28 == first_exception_status >> 28)
      ending.cut_off = formatted("it was ended by exception {:#x}", status);
    if (ending.interrupted) ending.cut_off = "it was interrupted";
    return ending;
  }

  // Windows has no polite way that would reach this command alone.
  Ending end() override {
    terminate();
    return wait_until(Time::max()).value_or(Ending());
  }

 private:
  void terminate() const {
    TerminateJobObject(job_.get(), status_terminated);
    TerminateProcess(process_.get(), status_terminated);
  }

  // Unlike a process's affinity, a job's may name processor groups.
  bool bind_job(const std::vector<int>& cpus) const {
    std::vector<GROUP_AFFINITY> groups;
    for (const int cpu : cpus) {
      const auto group = static_cast<WORD>(cpu / cpus_in_a_group);
      if (groups.empty() || groups.back().Group != group) groups.emplace_back().Group = group;
      groups.back().Mask |= KAFFINITY{1} << cpu % cpus_in_a_group;
    }
    return SetInformationJobObject(job_.get(), JobObjectGroupInformationEx, groups.data(),
                                   static_cast<DWORD>(groups.size() * sizeof groups[0])) != 0;
  }

  Handle job_{CreateJobObjectA(nullptr, nullptr), CloseHandle};
  Handle process_{nullptr, CloseHandle};
  Handle thread_{nullptr, CloseHandle};
  std::optional<Ending> failure_;
  std::vector<int> own_binding_;
};

class RunUntilInterrupted final : public Run {
 public:
  RunUntilInterrupted() { interruption(); }

  int thread() const override { return 0; }
  std::optional<Ending> release() override { return std::nullopt; }
  Ending end() override { return {}; }

  std::optional<Ending> wait_until(Time deadline) override {
    if (!is_signalled_by(interruption(), deadline)) return std::nullopt;
    return Ending{0, "", true};
  }
};

Error cannot_attach() {
  return {Cause::unsupported, "Windows counts by core, so it cannot attach to a running process.",
          "Bind that process to a CPU, and count the CPU with -C."};
}

}  // namespace

std::unique_ptr<Run> run_of_command(const std::vector<std::string>& command) {
  return std::make_unique<CommandRun>(command);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): on Linux the words are changed
Ending become_command(std::vector<std::string> command) {
  CommandRun run(command);
  const std::optional<Ending> failure = run.release();
  return failure ? *failure : run.wait_until(Run::Time::max()).value_or(Ending());
}

void end_by_commands_signal(int /*status*/) {}

// Windows has its own rules for finding one, which starting it applies.
std::string file_of_program(const std::string& program) {
  return program;
}

// Only one process at a time can count.
std::string own_program() {
  return {};
}

void check_followable(const std::string& /*program*/) {}

// NOLINTNEXTLINE(performance-unnecessary-value-param): Linux keeps the list.
std::unique_ptr<Run> run_beside(std::vector<int> processes) {
  if (!processes.empty()) throw cannot_attach();
  return std::make_unique<RunUntilInterrupted>();
}

std::vector<ThreadName> threads_of(int /*process*/) {
  throw cannot_attach();
}

RepeatedInput::RepeatedInput() : offset_(-1) {
  HANDLE const input = GetStdHandle(STD_INPUT_HANDLE);
  LARGE_INTEGER position;
  if (GetFileType(input) == FILE_TYPE_DISK && SetFilePointerEx(input, {}, &position, FILE_CURRENT) != 0)
    offset_ = position.QuadPart;
}

void RepeatedInput::begin_run() const {
  DWORD waiting = 0;
  if (PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), nullptr, 0, nullptr, &waiting, nullptr) != 0 &&
      waiting > 0) {
    throw Error(Cause::unsupported, "Standard input is a pipe, so only the first run would get it.",
                "Save the input in a file, and give that with <.");
  }
  LARGE_INTEGER position;
  position.QuadPart = offset_;
  if (offset_ >= 0) SetFilePointerEx(GetStdHandle(STD_INPUT_HANDLE), position, nullptr, FILE_BEGIN);
}

void allow_many_descriptors() {}

void set_environment(const char* name, const std::string& value) {
  SetEnvironmentVariableA(name, value.c_str());
}

std::vector<std::string> whole_environment() {
  return {};
}

int open_cgroup(const std::string& /*name*/) {
  throw Error(Cause::unsupported, "Windows has no cgroups.", "Leave out -G.");
}

}  // namespace countwise
