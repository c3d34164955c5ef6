#pragma once

#include "diagnose/meanings.hpp"

// One whole run of the doctor.
namespace countwise {

struct Checkup {
  Machine machine;
  std::vector<Finding> findings{};  // those of `meanings` too
  std::vector<Observation> observations{};
  Meanings meanings{};

  std::size_t count_of(Verdict verdict) const;
  std::string summary() const;
};

// `progress` is told the workloads that are done, and all.
Checkup check_host(const std::function<void(std::size_t, std::size_t)>& progress);
// Judges the counts in a doctor's file, and counts nothing.
Checkup replay_checkup(const std::string& path);

// Marks what failed as suspect on this CPU model. Returns a sentence that says so.
std::string install_failures(const Checkup& checkup);

}  // namespace countwise
