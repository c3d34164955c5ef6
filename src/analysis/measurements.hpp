#pragma once

#include "analysis/comparison.hpp"

// A study's values run by run, which is what a comparison tests.
namespace countwise {

struct Measurement {
  ChangeScope scope{};
  ValueDefinition definition{};
  std::string short_name{};
  std::vector<double> runs{};  // those that measured it
  double variance = 0;         // the sum over those of what estimating or sampling adds
  std::string reason{};        // why a run did not measure it
  std::string gap{};           // why it is only an estimate, however long it was counted
  std::string note{};          // as in Change
  std::string objection{};     // why no verdict may be given on it
  const Report* last_run = nullptr;
  bool was_asked_for = false;
  int threads = 0;  // of a region: those that ran it, in all ranks
};

struct Measurements {
  const Study* study = nullptr;
  std::vector<const Report*> runs{};  // without those that have a flaw, unless all have
  std::string flaw{};                 // which they then have
  std::vector<std::string> warnings{};
  std::vector<Measurement> all{};
  std::map<std::pair<ChangeScope, std::string>, std::size_t> positions{};

  // Adds it if it is new.
  Measurement& of(const ChangeScope& scope, const ValueDefinition& definition);
  const Measurement* find(const Measurement& like) const;
};

// The study must outlive them.
Measurements measurements_of(const Study& study);

// More threads may take more of these in less time, so neither way is better.
inline constexpr const char* thread_seconds_name = "thread_seconds";

// Whatever differs between the sides besides the program. It adds to the comparison's warnings, differences
// and doubts, and objects to the measurements that it spoils.
void check_conditions(Measurements& before, Measurements& after, Comparison& comparison);

// Each event's total, its functions' own events, and its call paths' with all that they call. The two sides
// are made together, since what has no samples on one is 0 there.
void add_profiles(Measurements& before, Measurements& after);
// The same for the accesses and the latency of each object of "record --data".
void add_data_objects(Measurements& before, Measurements& after);

}  // namespace countwise
