#include "core/error.hpp"

#include <cstdio>

#include "core/process.hpp"
#include "core/text.hpp"

namespace countwise {

Error::Error(Cause cause, const std::string& problem, const std::string& remedy)
    : std::runtime_error(remedy.empty() ? problem : problem + '\n' + remedy),
      cause_(cause),
      problem_length_(problem.size()) {}

std::string Error::problem() const {
  return std::string(what()).substr(0, problem_length_);
}

std::string Error::remedy() const {
  const std::string whole = what();
  return whole.size() > problem_length_ ? whole.substr(problem_length_ + 1) : std::string();
}

void print_message(const std::string& message) {
  std::string text;
  for (const std::string_view line : split(message, '\n')) {
    text += text.empty() ? "countwise: " : "           ";
    text += printable(line) + '\n';
  }
  print_on_standard_error(text);
}

void print_on_standard_error(const std::string& text) {
  const SignalFreeWrites no_signals;
  std::fputs(text.c_str(), stderr);
  std::fflush(stderr);
}

}  // namespace countwise
