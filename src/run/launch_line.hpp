#pragma once

#include <optional>
#include <string>
#include <vector>

namespace countwise {

// A command that starts a parallel job, such as "srun -n 64 ./solver".
class LaunchLine {
 public:
  using Words = std::vector<std::string>;

  // Nothing if the command has no launcher. Throws if it has one and its programs cannot be found for
  // certain. `wrapper` is for that message: what the user would put in front of the program.
  static std::optional<LaunchLine> of(const Words& command, const std::string& wrapper);

  // The same line, with these words in front of each program.
  Words with_wrapper(const Words& wrapper) const;

 private:
  Words words_;
  std::vector<std::size_t> programs_;  // their positions; a colon separates several
};

}  // namespace countwise
