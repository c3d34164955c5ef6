#include "run/signals_linux.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {
namespace {

std::uint64_t bit_of_signal(int number) {
  return std::uint64_t{1} << (number - 1);
}

// One of the sets in /proc/PID/status.
std::uint64_t signal_set_of(pid_t process, std::string_view name) {
  const std::string status = read_system_file(formatted("/proc/{}/status", process)).value_or("");
  for (const std::string_view line : split(status, '\n')) {
    if (line.starts_with(name))
      return parse_unsigned(formatted("0x{}", trimmed(line.substr(name.size() + 1)))).value_or(0);
  }
  return 0;
}

// Such as for a write to a closed pipe, or for countwise's own CPU time.
bool is_own_signal(const siginfo_t& received) {
  if (received.si_code == SI_USER) return received.si_pid == getpid();
  return received.si_code > 0 && (received.si_signo == SIGCHLD || received.si_signo == SIGXCPU);
}

void end_bystander(pid_t bystander, int lifeline) {
  if (bystander == 0) return;
  close(lifeline);
  kill(bystander, SIGKILL);
  waitpid(bystander, nullptr, 0);
}

}  // namespace

Inheritance::Inheritance() {
  getrlimit(RLIMIT_NOFILE, &descriptors);
  sigemptyset(&ignored);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_IGN) sigaddset(&ignored, number);
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigfillset(&awaited);
  // These stop a whole job that uses the terminal from the background.
  sigdelset(&awaited, SIGTTIN);
  sigdelset(&awaited, SIGTTOU);
  sigprocmask(SIG_BLOCK, &awaited, &mask);
}

void Inheritance::restore() const {
  for (const int number : {SIGCHLD, SIGPIPE, SIGXFSZ})
    std::signal(number, sigismember(&ignored, number) == 1 ? SIG_IGN : SIG_DFL);
  setrlimit(RLIMIT_NOFILE, &descriptors);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
}

const Inheritance& inheritance() {
  static const Inheritance found;
  return found;
}

siginfo_t next_signal(Run::Time deadline) {
  using namespace std::chrono_literals;
  const auto left = std::clamp<Run::Time::duration>(deadline - Run::Time::clock::now(), 0s, 1h);
  const timespec timeout{left / 1s, left % 1s / 1ns};
  siginfo_t received{};
  return sigtimedwait(&inheritance().awaited, &received, &timeout) < 0 ? siginfo_t{} : received;
}

// A shell starts background jobs with SIGINT ignored, so that the terminal's is not taken for theirs.
bool asks_to_stop(const siginfo_t& received) {
  const int number = received.si_signo;
  if (number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGQUIT && number != SIGXCPU)
    return false;
  if (is_own_signal(received)) return false;
  return sigismember(&inheritance().ignored, number) != 1 ||
         (number == SIGINT && received.si_code != SI_KERNEL);
}

void take_default_action(int number) {
  sigset_t one, before;
  sigemptyset(&one);
  sigaddset(&one, number);
  std::signal(number, SIG_DFL);
  raise(number);
  sigprocmask(SIG_UNBLOCK, &one, &before);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

Pipe::Pipe() {
  if (pipe2(ends, O_CLOEXEC) == 0) return;
  throw Error(Cause::system, formatted("Cannot make a pipe: {}.", std::strerror(errno)),
              "Raise the limit with \"ulimit -n\".");
}

Pipe::~Pipe() {
  close_end(0);
  close_end(1);
}

void Pipe::close_end(int end) {
  if (ends[end] >= 0) close(ends[end]);
  ends[end] = -1;
}

bool Pipe::send(int number) const {
  return write(ends[1], &number, sizeof number) == sizeof number;
}

bool Pipe::receive(int& number) const {
  return read(ends[0], &number, sizeof number) == sizeof number;
}

SignalRelay::SignalRelay(pid_t command) : command_(command) {
  replace_bystander();
}

SignalRelay::~SignalRelay() {
  end_bystander(bystander_, lifeline_);
}

// It is another program, so that "pidof countwise" and the like do not pick it. It inherits the blocked
// signals, which therefore stay pending, and only a new process has none.
void SignalRelay::replace_bystander() {
  const pid_t earlier = std::exchange(bystander_, 0);
  const int earlier_lifeline = std::exchange(lifeline_, -1);
  if (int ends[2]; pipe2(ends, O_CLOEXEC) == 0) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    for (const int output : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
    char name[] = "cat";
    char* const words[] = {name, nullptr};
    if (posix_spawn(&bystander_, "/bin/cat", &actions, nullptr, words, &words[1]) != 0) bystander_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (bystander_ == 0) close(ends[1]);
    lifeline_ = ends[1];
  }
  if (earlier != 0) unmatched_ |= signal_set_of(earlier, "ShdPnd");
  end_bystander(earlier, earlier_lifeline);
}

bool SignalRelay::has_reached_all(const siginfo_t& received) {
  using namespace std::chrono_literals;
  const std::uint64_t bit = bit_of_signal(received.si_signo);
  if (bystander_ == 0) return received.si_code == SI_KERNEL && received.si_signo != SIGHUP;
  const Run::Time patience = Run::Time::clock::now() + 50ms;
  while ((unmatched_ & bit) == 0) {
    if ((signal_set_of(bystander_, "ShdPnd") & bit) != 0) {
      replace_bystander();
      break;
    }
    if (Run::Time::clock::now() >= patience) return false;
    std::this_thread::sleep_for(2ms);
  }
  unmatched_ &= ~bit;
  return true;
}

void SignalRelay::pass_on(const siginfo_t& received) {
  const int number = received.si_signo;
  if (number == 0 || is_own_signal(received)) return;
  const bool is_ignored = sigismember(&inheritance().ignored, number) == 1;
  // A command may have left the process group that it would have led.
  if (!has_reached_all(received) || getpgid(command_) != getpgrp()) {
    // "kill -INT $!" is how a script stops a measurement, though its background jobs ignore that signal.
    const bool is_deaf = number == SIGINT && is_ignored && asks_to_stop(received) &&
                         (signal_set_of(command_, "SigIgn") & bit_of_signal(number)) != 0;
    kill(command_, is_deaf ? SIGTERM : number);
  }
  if (number == SIGTSTP && !is_ignored) take_default_action(number);
}

}  // namespace countwise
