#pragma once

#include <unordered_map>

#include "analysis/call_tree.hpp"
#include "analysis/job.hpp"

// Where the samples fell, over all the members of a job.
namespace countwise {

struct LineProfile {
  Hits hits;
  std::string text;  // "" if the source could not be read
};
// A file, which is "" for code that has no line, and a number.
using LineName = std::pair<std::string, int>;

// How a function's own samples differ between the members of a job.
struct SampleSpread {
  std::size_t members = 0;  // that have any
  std::uint64_t fewest = 0;
  double mean = 0;
  std::uint64_t most = 0;
  Id busiest_process = 0;
  int busiest_member = 0;
};

struct FunctionProfile {
  Hits hits;
  std::map<LineName, LineProfile> lines;
  SampleSpread spread;
  // Of each process's own samples, where that is at least a hundredth.
  std::vector<std::pair<Id, float>> large_shares;
};

using NamedFunction = std::pair<const FunctionName, FunctionProfile>;

// What a profile's table has a row for, and by what it ranks them.
enum class ProfileOrder : std::uint8_t { self, inclusive, module };

struct EventProfile : Sampling {
  Hits total{};  // whatever the functions are cut to
  std::map<FunctionName, FunctionProfile> functions{};
  CallTree calls{};                                    // empty unless stacks were taken
  std::map<std::size_t, SampleSpread> call_spreads{};  // by position in CallTree::functions
  // By its place among the threads that began, and its name. Empty if there was only one.
  std::map<std::pair<int, std::string>, std::map<FunctionName, Hits>> threads{};
  std::size_t members = 0;        // that sampled it
  std::vector<Selection> cuts{};  // the view's, and those with which it was saved
  ProfileOrder order = ProfileOrder::self;
  // Of the members that sampled only user mode, as the system accounts them.
  double user_seconds = 0;
  double kernel_seconds = 0;

  std::vector<const NamedFunction*> hottest_first() const;
  // The positions in CallTree::functions, in that order. It leaves out those of which a cut has kept only
  // some.
  std::vector<std::size_t> hottest_in_stacks(const std::vector<CallTree::FunctionHits>& hits) const;
  // The share of the CPU time that was in the kernel, if that is much and the functions' shares leave it out.
  std::optional<double> share_left_out() const;
  // Exact only if every sample that was due is here.
  Status status() const;
  // "" if exact.
  std::string reason() const;
};

using Profile = std::vector<EventProfile>;

// Of one of the functions of the stacks.
SampleSpread spread_of(const EventProfile& event, std::size_t function);
// "solver 2".
std::string thread_name(const std::pair<int, std::string>& thread);
// For each event that is not exact, lacks members, or has stacks that are not whole.
std::vector<std::string> notes_on(const Profile& profile, const Job& job);

// Folds the samples of one job's processes, keeping only the sums and the extremes. Events go together by
// name, and functions by module and name.
class ProfileFold {
 public:
  // Both must outlive it.
  ProfileFold(const Dataset& dataset, const Selection& selection, ProfileOrder order = ProfileOrder::self)
      : dataset_(&dataset), selection_(&selection), order_(order) {}

  // All the samples of one process, at the selection's locations.
  void add(Id process, const std::vector<const Row*>& rows);
  Profile finish(const Job& job) &&;

 private:
  struct Sums {
    EventProfile event;
    bool has_stacks = false;
    std::unordered_map<Id, std::size_t> node_of{{root_context, CallTree::root}};  // by context
  };

  FunctionName name_of(const Frame& frame) const;
  std::size_t node_for(Sums& sums, Id context) const;

  const Dataset* dataset_;
  const Selection* selection_;
  ProfileOrder order_;
  std::map<std::string, Sums> sums_;
};

}  // namespace countwise
