#include "report/destination.hpp"

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "result/merge.hpp"
#include "result/result_file.hpp"

namespace countwise {

void choose_file(Output& output, const std::optional<Rank>& rank) {
  if (output.path.empty()) return;
  const std::string path = result_path(output.path, rank, output.extension());
  if (path != output.path) output.redirect(path);
}

void choose_profile_file(Output& output, const std::optional<Rank>& rank) {
  choose_file(output, rank);
  if (output.is_file()) output.redirect(output.path);
}

void refuse_to_replace(const std::vector<std::string>& paths, const std::string& output) {
  for (const std::string& file : files_in(paths)) {
    std::error_code absent;
    if (!std::filesystem::equivalent(path_of(file), path_of(output), absent)) continue;
    throw Error(Cause::bad_request, formatted("The report would replace {}, which it is made from.", file),
                "Give -o another name.");
  }
}

Destination::Destination(const Output& output, const Result& begun, const FileKind& kind)
    : output_(output), is_file_(output.is_file()) {
  if (!is_file_) return;
  if (!output.appends) guard_ = RivalGuard(output.path);
  mark_unfinished(output.path, begun, kind);
  if (!begun.rank) mark_finished(output.path);
}

// A run that never began must not hide the earlier result.
Destination::~Destination() {
  if (is_file_ && !has_result_) mark_finished(output_.path);
}

bool Destination::write(const Forms& forms) {
  has_result_ = true;
  try {
    if (const std::string warning = guard_.save_rival(); !warning.empty()) print_message(warning);
    output_.write(forms, stderr);
  } catch (const Error& error) {
    // The run may have taken hours.
    print_message(error.what());
    if (!output_.path.empty()) write_stream(stderr, forms.text(screen_of(stderr)));
    return false;
  }
  if (is_file_) mark_finished(output_.path);
  return true;
}

int explain_failed_start(const std::vector<std::string>& command, const Ending& ending) {
  print_message(formatted("Cannot run {}: {}.\nCheck its name, its permissions and PATH.",
                          printable(command.front()), ending.cut_off));
  return ending.status;
}

}  // namespace countwise
