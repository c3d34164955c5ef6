#pragma once

#include "analysis/report.hpp"
#include "render/output.hpp"
#include "run/process.hpp"
#include "store/result_file.hpp"

// What stat and record do with the outcome of a run.
namespace countwise {

// Throws if `output` is one of the files.
void refuse_to_replace(const std::vector<std::string>& files, const std::string& output);

// A file that cannot be written is better found before the run than after it.
class Destination {
 public:
  // Gives `output` the name and the form of this process's own file, and claims that. `output` must outlive
  // it.
  Destination(Output& output, const Process& begun);
  Destination(const Destination&) = delete;
  ~Destination();

  // Null unless the result is to replace a file of its own.
  const ResultFile* file() const { return file_ && !file_->is_shared() ? &*file_ : nullptr; }

  // With no file, to standard error. On false it has said why, and has shown the text instead.
  [[nodiscard]] bool write(Dataset dataset, const ReportView& view, const RowSource& more_rows = {});
  [[nodiscard]] bool write(Report report);
  // The same for text that is ready.
  [[nodiscard]] bool write(const std::string& text);
  // Leaves the mark of a run with no result, so that an earlier one does not pass for it.
  void give_up(const std::string& cause);

 private:
  bool deliver(const std::function<void()>& write, const TextSource& text);
  void write_forms(const Forms& forms);

  const Output& output_;
  Process begun_;
  std::optional<ResultFile> file_;
  bool has_result_ = false;
};

// Says why Run::release failed, and gives the exit status.
int explain_failed_start(const std::vector<std::string>& command, const Ending& ending);

}  // namespace countwise
