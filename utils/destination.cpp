#include "destination.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/text.hpp"
#include "render/forms.hpp"
#include "render/report_forms.hpp"
#include "run/run_loop.hpp"
#include "store/format_2.hpp"

namespace countwise {
namespace {

// A name with "%r" is one that a script will read, so it is JSON unless the user chose.
void choose_file(Output& output, const Process& process) {
  if (output.path.empty()) return;
  const bool has_pattern = output.path.find("%r") != std::string::npos;
  const bool is_chosen = output.form() != dataset_extension || lower_case(output.path).ends_with(".cw");
  output.json = output.json || (has_pattern && !is_chosen);
  const std::string_view form = output.form();
  const std::string wanted = output.path;
  output.path = result_path(output.path, process,
                            !form.empty()    ? form
                            : output.appends ? "txt"
                                             : dataset_extension);
  // A rank cannot know that a wrapper has given it a name of its own, but the first one's would have a 0.
  const bool is_surprise =
      !names_jobs_folder(wanted) || wanted.find('0', wanted.rfind('/') + 1) != std::string::npos;
  if (process.rank && process.rank->number == 0 && !has_pattern && output.path != wanted && is_surprise) {
    print_message(
        formatted("Rank 0 writes {}, and the other ranks do likewise.\n"
                  "To choose each rank's name yourself, put %r in it for the rank's number.",
                  output.path));
  }
}

}  // namespace

void refuse_to_replace(const std::vector<std::string>& files, const std::string& output) {
  for (const std::string& file : files) {
    std::error_code absent;
    if (!std::filesystem::equivalent(path_of(file), path_of(output), absent)) continue;
    throw Error(Cause::bad_request, formatted("The report would replace {}, which it is made from.", file),
                "Give -o another name.");
  }
}

Destination::Destination(Output& output, const Process& begun) : output_(output), begun_(begun) {
  choose_file(output, begun);
  if (!output.is_file()) return;
  if (output.appends && !saved_kinds_in(output.path).kinds.empty()) {
    throw Error(Cause::bad_request,
                formatted("{} holds a saved result, which lines of text would spoil.", output.path),
                "Give -o another name.");
  }
  ResultFile& file = file_.emplace(output.path, begun);
  const int failure = file.mark(begun);
  if (failure != 0 || output.appends) file.finish();
  if (failure != 0) {
    throw Error(Cause::system, formatted("Cannot write {}: {}.", output.path, std::strerror(failure)),
                "Check that its folder is yours to write and has room.");
  }
  if (!output.appends && !file.warning().empty()) print_message(file.warning());
  if (output.appends) file_.reset();
}

// A run that never began must not hide the earlier result.
Destination::~Destination() {
  if (file_ && !has_result_ && !commands_status()) file_->finish();
}

void Destination::give_up(const std::string& cause) {
  has_result_ = true;
  if (file_) file_->mark(begun_, cause);
}

bool Destination::deliver(const std::function<void()>& write, const TextSource& text) {
  has_result_ = true;
  try {
    write();
  } catch (const Error& error) {
    // The run may have taken hours.
    print_message(error.what());
    if (!output_.path.empty()) text([](std::string_view piece) { write_stream(stderr, piece); });
    if (file_ && !begun_.rank) file_->finish();
    if (file_ && begun_.rank) file_->mark(begun_, "it could not write its result");
    return false;
  }
  if (file_) file_->finish();
  return true;
}

void Destination::write_forms(const Forms& forms) {
  if (!file_) return output_.write(forms, stderr);
  file_->write([&](const TextSink& sink) { forms.stream(output_.form(), {}, sink); });
  if (output_.form() == "csv") std::ranges::for_each(forms.notes, print_message);
}

bool Destination::write(const std::string& text) {
  const auto stream = [&](std::string_view /*form*/, const Screen& /*screen*/, const TextSink& sink) {
    sink(text);
  };
  return deliver([&] { write_forms({.stream = stream}); }, [&](const TextSink& sink) { sink(text); });
}

bool Destination::write(Dataset dataset, const ReportView& view, const RowSource& more_rows) {
  // A rank that only saves its result need not analyse it.
  std::optional<Report> made;
  const auto report = [&]() -> Report& {
    return made ? *made : made.emplace(report_of(std::move(dataset), view, more_rows));
  };
  const auto save = [&] {
    if (!file_ || output_.form() != dataset_extension) return write_forms(forms_of(report()));
    file_->write([&](const TextSink& sink) { write_dataset(sink, dataset, more_rows); });
  };
  return deliver(save, [&](const TextSink& sink) {
    report().view.shows_all = true;
    write_text(sink, report(), screen_of(stderr));
  });
}

bool Destination::write(Report report) {
  return deliver([&] { write_forms(forms_of(report)); },
                 [&](const TextSink& sink) {
                   report.view.shows_all = true;
                   write_text(sink, report, screen_of(stderr));
                 });
}

int explain_failed_start(const std::vector<std::string>& command, const Ending& ending) {
  print_message(formatted("Cannot run {}: {}.\nCheck its name, its permissions and PATH.",
                          printable(command.front()), ending.cut_off));
  return ending.status;
}

}  // namespace countwise
