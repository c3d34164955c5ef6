#pragma once

#include "profile/profile_file.hpp"
#include "result/comparison.hpp"

// Profiles as the sides of a comparison.
namespace countwise {

struct ProfileRuns {
  std::string path;
  std::vector<ProfileReport> runs;  // each of one process, or of a whole job
};

// Of a profile, a job's folder, a folder of profiles or a folder of jobs.
ProfileRuns profile_runs_in(const std::string& path);

// Each event's total, its functions' own events, and its call paths' with all that they call. The two are
// made together, since what has no samples on one side is 0 there.
std::pair<Side, Side> sides_of_profiles(const ProfileRuns& before, const ProfileRuns& after);

}  // namespace countwise
