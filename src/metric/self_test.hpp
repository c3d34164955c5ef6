#pragma once

#include <string>
#include <vector>

#include "machine/machine.hpp"

// The file in which "countwise doctor --install" leaves what failed.
namespace countwise {

struct SelfTestFailure {
  std::string model;  // model_key_of()
  std::string name;   // of a preset or a built-in metric
  std::string reason;
};

// A core's model, or its id if it has none.
std::string model_key_of(const Pmu& core);

// COUNTWISE_SELF_TEST, or else the file in the installation.
std::string self_test_path();

// None if there is no such file.
std::vector<SelfTestFailure> read_self_test(const std::string& path);

// Replaces what the file says of this machine's models, and keeps what it says of others.
void install_self_test(const std::string& path, const Machine& machine,
                       const std::vector<SelfTestFailure>& failures);

}  // namespace countwise
