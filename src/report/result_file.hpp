#pragma once

#include <string>

#include "report/json.hpp"
#include "result/result.hpp"
#include "sample/profile.hpp"

// A result as one JSON file, and where the ranks of a job put theirs.
namespace countwise {

inline constexpr int result_format = 1;
// The "kind" of a file that holds a Result.
inline constexpr const char* counts_kind = "counts";
// That of one that holds a Profile, and a Result with no values for the run.
inline constexpr const char* profile_kind = "profile";

// The members that describe the run, with which every kind of file begins.
Json::Object run_json(const Result& result, std::string_view kind);
Json::Object result_json(const Result& result);
// The members that describe one value.
Json::Object value_json(const ValueDefinition& definition, const Value& value);

// A file that `countwise report` takes.
struct SavedFile {
  std::string kind;
  Result result;    // only if it is of counts_kind or profile_kind
  Profile profile;  // only if it is of profile_kind
};

// Errors name the file and the field.
SavedFile load_saved_file(const std::string& path);

// The file that this process is to write, given -o or a setting. "%r" stands for the rank. In a folder it is
// rank-N.json, or result.json with no launcher. So that no two ranks write one file, under a launcher
// NAME.json (or .csv, .html, .txt) becomes NAME.N.json, and any other name is a folder, made if it is
// missing.
std::string result_path(const std::string& wanted, const std::optional<Rank>& rank,
                        std::string_view extension = "json");

// Stands beside a rank's file from the start of the run until the result is written. If it is left there,
// the rank was cut off, and the file beside it is an earlier job's.
inline constexpr std::string_view unfinished_suffix = ".unfinished";
void mark_unfinished(const std::string& path, const Result& begun, std::string_view kind = counts_kind);
void mark_finished(const std::string& path);

// Keeps a process from replacing a result that another wrote to the same file during its run.
class RivalGuard {
 public:
  RivalGuard() = default;
  // Takes the file as it is now to be ours to replace.
  explicit RivalGuard(std::string path);

  // Moves such a result aside, and says where. "" if there is none.
  std::string save_rival() const;

 private:
  std::optional<std::int64_t> written_at() const;

  std::string path_;
  std::optional<std::int64_t> known_;
};

}  // namespace countwise
