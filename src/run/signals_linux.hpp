#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <csignal>

#include "run/process.hpp"

// How signals reach a command through countwise: each of them, and once.
namespace countwise {

// The process as countwise found it, which is how commands get it. Signals stay blocked from the first call
// of inheritance() on, so that none can come between the end of a run and its results.
struct Inheritance {
  sigset_t mask{};
  sigset_t awaited{};
  sigset_t ignored{};
  rlimit descriptors{};

  Inheritance();
  void restore() const;
};
const Inheritance& inheritance();

// si_signo is 0 if none came.
siginfo_t next_signal(Run::Time deadline);
bool asks_to_stop(const siginfo_t& received);
// Gives the calling process the signal's default action.
void take_default_action(int number);

struct Pipe {
  int ends[2] = {-1, -1};

  Pipe();
  Pipe(const Pipe&) = delete;
  ~Pipe();

  void close_end(int end);
  bool send(int number) const;
  bool receive(int& number) const;
};

// Passes on the signals that only countwise got. A terminal or a batch system signals the whole process group
// or job, and Linux does not say so. But then a bystander, which is an idle child, has the signal too.
class SignalRelay {
 public:
  explicit SignalRelay(pid_t command);
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();

  // May wait a moment, for a sender that is still going from process to process.
  void pass_on(const siginfo_t& received);
  pid_t bystander() const { return bystander_; }

 private:
  void replace_bystander();
  bool has_reached_all(const siginfo_t& received);

  pid_t command_;
  pid_t bystander_ = 0;
  int lifeline_ = -1;            // the bystander ends when this is closed
  std::uint64_t unmatched_ = 0;  // signals that bystanders got, and countwise has yet to take
};

}  // namespace countwise
