#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/reading.hpp"

// Where the samples fell, by name: complete enough to be saved, shown and merged on another machine.
namespace countwise {

struct Hits {
  std::uint64_t samples = 0;
  // The events that they stand for. Shares come from this, since at a set frequency the period varies.
  double weight = 0;

  Hits& operator+=(const Hits& other) {
    samples += other.samples;
    weight += other.weight;
    return *this;
  }
  // From 0 to 1.
  double share_of(const Hits& all) const { return all.weight > 0 ? weight / all.weight : 0; }
};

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

struct FunctionName {
  std::string module;  // a path, or a name in brackets such as "[kernel]"
  std::string name;    // or an address, or "" if the module is not divided

  bool operator<(const FunctionName& other) const {
    return module != other.module ? module < other.module : name < other.name;
  }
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

// How often to sample. One of the two is set; neither in a sum of ranks that differ.
struct SampleRate {
  std::uint64_t period = 0;     // events between samples
  std::uint64_t frequency = 0;  // samples in a second of running

  bool operator==(const SampleRate&) const = default;
};

// What kept samples from being taken or stored.
struct SampleLosses {
  std::uint64_t lost = 0;       // to a full buffer
  std::uint64_t throttles = 0;  // times that the system paused the event for interrupting too often
  double coverage = 1;          // the share of the run that it had a counter
};

using NamedFunction = std::pair<const FunctionName, FunctionProfile>;

struct EventProfile {
  std::string name;    // as typed, less the period
  std::string unit{};  // of the period: "ns", or "" for events
  SampleRate rate{};
  SampleLosses losses{};
  std::string not_measured{};  // why it was never sampled, as a clause; "" if it was
  std::map<FunctionName, FunctionProfile> functions{};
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
