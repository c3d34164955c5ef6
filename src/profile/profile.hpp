#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backend/sampling.hpp"
#include "core/reading.hpp"
#include "profile/call_tree.hpp"

// Where the samples fell, by name: complete enough to be saved, shown and merged on another machine.
namespace countwise {

struct SourceLine {
  std::string file;  // "" for code that has no line
  int number = 0;

  bool operator<(const SourceLine& other) const {
    return file != other.file ? file < other.file : number < other.number;
  }
};

struct LineProfile {
  Hits hits;
  std::string text;  // "" if the source could not be read
};

struct FunctionProfile {
  Hits hits;
  std::map<SourceLine, LineProfile> lines;

  // Only in a sum: of the ranks that have samples here.
  std::size_t ranks = 0;
  std::uint64_t fewest = 0;
  std::uint64_t most = 0;
  int busiest_rank = 0;
};

using NamedFunction = std::pair<const FunctionName, FunctionProfile>;

struct EventProfile {
  std::string name;    // as typed, less the period
  std::string unit{};  // of the period: "ns", or "" for events
  SampleRate rate{};
  SampleLosses losses{};
  std::string not_measured{};  // why it was never sampled, as a clause; "" if it was
  std::map<FunctionName, FunctionProfile> functions{};
  CallTree calls{};  // empty unless stacks were taken
  // By "NAME N", where N is its place among the threads that began. Empty if there was only one.
  std::map<std::string, std::map<FunctionName, Hits>> threads{};
  std::size_t ranks = 0;  // only in a sum: those that sampled it

  Hits total() const;
  std::vector<const NamedFunction*> hottest_first() const;
  // Only in a sum: the fewest samples in any rank, of which some may have had none, and the mean.
  std::uint64_t fewest_of(const FunctionProfile& function) const;
  double mean_of(const FunctionProfile& function) const;
  // Exact only if every sample that was due is here.
  Status status() const;
  // "" if exact.
  std::string reason() const;
};

using Profile = std::vector<EventProfile>;

// Events go together by name, and functions by module and name.
void add_rank(Profile& sum, const Profile& profile, int rank);

}  // namespace countwise
