#pragma once

#include "profile/profile.hpp"
#include "result/merge.hpp"
#include "result/result_file.hpp"

// A profile as one JSON file, and the sum of a job's files.
namespace countwise {

inline constexpr FileKind profile_kind{.name = "profile", .list = "events"};

// One profile as it is, or the sum of many.
struct ProfileReport {
  Report run;  // with no values
  Profile profile;
};

// The text of the profile's own file, or if merged of one of the kind "merged-profile".
std::string profile_json(const ProfileReport& report);

// Whether the first of these files that can be read is a profile.
bool are_profiles(const std::vector<std::string>& paths);
// As report_of_files. It keeps only the sum, so a job's size makes little difference to its memory.
ProfileReport profile_of_files(const std::vector<std::string>& paths);

// Whether a rank is missing or cut off, or an event was not sampled.
bool is_incomplete(const ProfileReport& report);

}  // namespace countwise
