#pragma once

#include <stdexcept>
#include <string>

namespace countwise {

// What went wrong, in the terms that decide a PAPI error code or an exit status.
enum class Cause {
  bad_request,     // malformed input: a formula, a list, a file, a setting, a limit passed
  unknown_name,    // no such event, preset or metric
  bad_qualifier,   // the event exists, its qualifier does not
  conflict,        // the events cannot be counted together
  unsupported,     // known, but this machine or backend cannot do it
  no_pmu,          // the machine offers no hardware counters
  permission,      // the kernel's settings or a system-call filter forbid it
  no_descriptors,  // the process or the system is out of file descriptors
  counters_taken,  // others hold the counters, or the driver's lock
  system,          // any other failure of the system, writing a file included
};

// what() is the problem and, on a second line, the remedy. Both are whole sentences.
class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& problem, const std::string& remedy = {});

  Cause cause() const noexcept { return cause_; }
  std::string problem() const;
  std::string remedy() const;

 private:
  Cause cause_;
  std::size_t problem_length_;
};

// Writes "countwise: MESSAGE" to standard error in one piece, with later lines indented.
void print_message(const std::string& message);
// Neither raises a signal.
void print_on_standard_error(const std::string& text);

}  // namespace countwise
