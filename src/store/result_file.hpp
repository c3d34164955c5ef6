#pragma once

#include "core/files.hpp"
#include "store/node_file.hpp"

// Where a process puts its result, so that it replaces only an earlier run's, and only of its own kind.
namespace countwise {

inline constexpr std::string_view dataset_extension = "cw";
inline constexpr std::string_view unfinished_suffix = ".unfinished";
inline constexpr std::string_view kept_infix = ".kept-";

// The file that this process is to write, given -o or a setting. "%r" stands for the rank. So that no two
// ranks write one file, under a launcher NAME.json (or .cw, .csv, .html, .txt) becomes NAME.N.json, and any
// other name is a folder, made if it is missing. In a folder a dataset is the node's file, or KIND.cw with no
// launcher. Any other form is rank-N or result, with that extension. A dataset with no extension that holds
// another kind of result becomes a folder. The tasks of a job array share a folder too, each as task-N.
std::string result_path(const std::string& wanted, const Process& process, std::string_view extension);
// Whether ranks take it for their folder. It goes by the name alone, to spare the file system.
bool names_jobs_folder(const std::string& wanted);
// In a job array, the task's own folder inside it.
std::string folder_for_job(const std::string& wanted);
// If a dataset is in the folder's way, removes one of this kind, and moves one of another into it.
void clear_way_for_folder(const std::string& folder, const Process& begun, bool says_so);

// A program that has closed its standard output must not print into a result. -1 stays -1.
int above_standard_streams(int descriptor);

// The names of the results in a folder, finished or not; or only of those that are NAME.kept-PID.
std::vector<std::string> results_in(const std::string& folder, bool only_kept = false);
// The name that a file's process wanted: NAME, for NAME.kept-12 or NAME.unfinished.
std::string first_name_of(const std::string& file);

// The mark beside a file, if that says that the file is an earlier run's. Otherwise the file.
std::string current_result_at(const std::string& path);

// The kinds of result in a file, as far as its beginning tells. None if it is absent or something else.
struct SavedKinds {
  std::set<std::string> kinds{};  // as stored_kind_of() gives them, or "ceilings" or "doctor"
  bool is_dataset = false;
  std::string version{};  // of the countwise that wrote a JSON file
};
SavedKinds saved_kinds_in(const std::string& path);

// NAME.KIND.json and NAME.KIND.cw stand for the same result as a NAME.json of that kind. Of such files, gives
// all but the latest.
std::set<std::string> replaced_among(const std::vector<std::string>& files);

// Gives the file a name that is free, if it holds a kind of result that is not among those that are to
// replace it.
void move_other_kinds_aside(const std::string& path, const std::set<std::string>& kinds, bool says_so = true);

// A process's claim on its file. Until finish(), NAME.unfinished stands beside that, and is locked. If the
// mark is left there the process was cut off, and the file beside it is an earlier run's. In a node's file,
// the mark is a part like any other.
class ResultFile {
 public:
  // If a process that is still running has claimed `path`, this one takes NAME.kept-PID. Throws if the folder
  // cannot be written.
  ResultFile(const std::string& path, const Process& begun);
  ResultFile(const ResultFile&) = delete;
  ~ResultFile();

  const std::string& path() const { return path_; }
  bool is_shared() const { return node_ != nullptr; }
  // A message for the user if it had to take another name, or else "".
  std::string warning() const;

  // Makes the mark say that the process was cut off, and why. Returns errno's value, or 0.
  int mark(Process process, const std::string& cause = {}) const;
  // Says that the file is this process's own, though it may write it again.
  void mark_written() const;
  // Empties the mark, which can then take a timeline as it grows. Not if it is shared.
  int descriptor_for_log() const;

  // All or nothing. A file there that holds another kind of result is first moved aside.
  void write(const TextSource& produce);
  // Removes the mark.
  void finish();

 private:
  bool try_claim(const std::string& path);
  bool has_descriptor() const;
  void remove_earlier_run();

  std::string wanted_, path_;
  std::string kind_;
  bool is_first_rank_;
  std::unique_ptr<NodeFile> node_;
  int descriptor_ = -1;
  std::pair<std::uint64_t, std::uint64_t> identity_;  // the mark's device and inode
  std::vector<std::string> earlier_;                  // what the processes of an earlier run kept
  bool has_written_ = false;
};

}  // namespace countwise
