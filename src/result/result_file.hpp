#pragma once

#include <functional>
#include <string>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/json_reader.hpp"
#include "result/result.hpp"

// A result as one JSON file, and where the ranks of a job put theirs.
namespace countwise {

inline constexpr int result_format = 1;

// What a file holds besides its run.
struct FileKind {
  std::string_view name;  // its "kind"
  const char* list;       // the member that no file of the kind lacks
};
inline constexpr FileKind counts_kind{.name = "counts", .list = "readings"};

// The text of the result's file.
std::string result_json(const Result& result);

// Calls its argument with each item in turn.
template <typename Item>
using Each = std::function<void(const std::function<void(const Item&)>&)>;

// The same text, piece by piece. The intervals and regions may come from elsewhere than the result, so that
// they need never be in memory together.
void write_result(const TextSink& sink, const Result& result, const Each<Interval>& intervals = {},
                  const Each<Region>& regions = {});

Json interval_json(const Result& result, const Interval& interval);
// The reverse. Throws if it is not such a text.
Interval interval_in(const std::string& text, std::vector<ValueDefinition>& definitions);

Json platform_json(const Platform& platform);
// The members that say what a value is: its unit, description and so on.
void put_description(Json& object, const ValueDefinition& definition);
// The members that describe the run, with which every kind of file begins.
Json run_json(const Result& result, std::string_view kind);
// The members that describe one value.
Json value_json(const ValueDefinition& definition, const Value& value);

// A file that `countwise report` takes.
struct SavedFile {
  std::string kind;
  Result result{};  // empty if the kind is one that was not expected
};

// Reads what a file of another kind than counts holds besides its run.
struct KindReader {
  std::string_view kind{};
  std::function<void(const JsonField& document)> read{};
};

// Errors name the file and the field.
SavedFile load_saved_file(const std::string& path, const KindReader& other = {});
// Fields that the kinds have in common. A share is from 0 to 1.
Status status_in(const JsonField& field);
double share_in(const JsonField& field, double fallback);

// The file that this process is to write, given -o or a setting. "%r" stands for the rank. In a folder it is
// rank-N.json, or result.json with no launcher. So that no two ranks write one file, under a launcher
// NAME.json (or .csv, .html, .txt) becomes NAME.N.json, and any other name is a folder, made if it is
// missing.
std::string result_path(const std::string& wanted, const std::optional<Rank>& rank,
                        std::string_view extension = "json");

// Stands beside a rank's file from the start of the run until the result is written. If it is left there,
// the rank was cut off, and the file beside it is an earlier job's.
inline constexpr std::string_view unfinished_suffix = ".unfinished";
void mark_unfinished(const std::string& path, const Result& begun, const FileKind& kind = counts_kind,
                     const std::string& cause = {});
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
