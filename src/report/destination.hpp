#pragma once

#include "report/output.hpp"
#include "result/result.hpp"
#include "result/result_file.hpp"
#include "run/process.hpp"

// What stat and record do with the outcome of a run.
namespace countwise {

// With no launcher, a plain file gets the form that the flags say. Files that are named for a rank are to
// be merged, and so are JSON unless the flags say otherwise.
void choose_file(Output& output, const std::optional<Rank>& rank);
// The same for a profile, whose file is for `report` unless its name or a flag asks for something else.
void choose_profile_file(Output& output, const std::optional<Rank>& rank);

// Throws if `output` is one of the files that `paths` name.
void refuse_to_replace(const std::vector<std::string>& paths, const std::string& output);

// A file that cannot be written is better found before the run than after it. A rank's mark stays until its
// result is there.
class Destination {
 public:
  // `output` must outlive it.
  Destination(const Output& output, const Result& begun, const FileKind& kind);
  Destination(const Destination&) = delete;
  ~Destination();

  // With no file, to standard error. On false it has said why, and has shown the text instead.
  [[nodiscard]] bool write(const Forms& forms);

 private:
  const Output& output_;
  bool is_file_;
  bool has_result_ = false;
  RivalGuard guard_;
};

// Says why Run::release failed, and gives the exit status.
int explain_failed_start(const std::vector<std::string>& command, const Ending& ending);

}  // namespace countwise
