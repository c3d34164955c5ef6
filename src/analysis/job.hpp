#pragma once

#include "dataset/selection.hpp"

namespace countwise {

// A rank, or one of the runs that no launcher numbered.
struct JobMember {
  int number = 0;
  const Process* process = nullptr;  // its first
  std::size_t processes = 0;
  double seconds = 0;
  std::string cut_off{};
  bool has_values = false;
  Work work{};
};

// The processes of one kind of result that belong together, and what a reader must know of them. It points
// into their dataset.
struct Job {
  Process facts;  // the first member's, with the times of all: the longest and the sums, or of runs the means
  std::vector<JobMember> members;       // by number
  std::map<Id, std::size_t> member_of;  // by process
  bool is_merged = false;               // otherwise one member is shown as it is
  std::vector<int> missing;
  std::size_t silent = 0;             // those, and the members that wrote no result
  std::size_t left_out = 0;           // runs that failed or were cut off, and are in no mean
  bool is_whole = true;               // nothing is missing, failed or was cut off
  std::vector<std::string> warnings;  // that it may not be what the user takes it for
  std::vector<std::string> notes;     // with the warnings

  bool is_mean() const { return is_merged && !facts.rank; }
  bool has_ranks() const { return is_merged && facts.rank; }
  std::string_view noun() const { return facts.rank ? "rank" : "run"; }
  // A sentence for what is worked out from the members that are there, if any are not. It begins with a
  // space.
  std::string caveat() const;
  // What a sum over the members is divided by.
  double runs() const {
    return is_mean() ? static_cast<double>(std::max<std::size_t>(members.size() - silent - left_out, 1)) : 1;
  }
  std::size_t hosts() const;  // 0 if each member is a whole job
  // False if every member was killed before it could say.
  bool has_seconds() const;
  // Null for a row of another job.
  const JobMember* member_with(const Dataset& dataset, const Row& row) const;
};

// A rank's file that `is_one_file`, and was named by itself, is not expected to hold the other ranks.
Job job_of(const Dataset& dataset, const JobKey& key, const Selection& selection, bool is_one_file);

// "rank 3, region solve".
std::string selection_text(const Selection& selection);

// A warning if workers that each counted their own groups differ in work, or if that is unknown; or else "".
// `noun` is "rank" or "thread".
std::string imbalance_note(std::string_view noun, const std::vector<std::pair<int, Work>>& workers);

}  // namespace countwise
