#include "export_option.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "render/exports.hpp"
#include "subcommand.hpp"

namespace countwise {

ExportOption::ExportOption(CommandLine& line) {
  line.option("--export", "FORMAT", format_, "Write for another tool: table (CSV), pprof or perfetto");
  for (const char* const other : {"--json", "--csv", "--html", "--folded"}) line.exclusive("--export", other);
}

bool ExportOption::is_wanted() const {
  if (format_.empty() || format_ == "table" || format_ == "pprof" || format_ == "perfetto")
    return !format_.empty();
  throw Error(Cause::bad_request, formatted("There is no export \"{}\".", printable(format_)),
              "Choose table, pprof or perfetto.");
}

int ExportOption::write(const SavedResults& saved, const ReportView& view, const Output& output) const {
  std::vector<std::string> notes;
  bool is_incomplete = false;
  const auto stream = [&](std::string_view /*form*/, const Screen& screen, const TextSink& sink) {
    if (format_ == "pprof" && screen.is_terminal)
      throw Error(Cause::bad_request, "A profile for pprof is not text.", "Give -o FILE.");
    // The exports write a cell at a time.
    constexpr std::size_t block_bytes = 1 << 16;
    std::string block;
    const TextSink gather = [&](std::string_view piece) {
      if ((block += piece).size() >= block_bytes) sink(std::exchange(block, {}));
    };
    std::size_t next_run = 0;
    const auto add = [&](const Report& report) {
      const Dataset dataset = shown_part(report);
      if (format_ == "table") next_run = export_table(gather, dataset, report.job.missing, next_run);
      if (format_ == "pprof") export_pprof(gather, dataset);
      if (format_ == "perfetto") export_trace(gather, dataset);
      is_incomplete = is_incomplete || report.is_incomplete();
      std::ranges::copy_if(report.notes, std::back_inserter(notes),
                           [&](const std::string& note) { return std::ranges::count(notes, note) == 0; });
      if (format_ == "perfetto" && std::ranges::none_of(dataset.rows, &Row::is_timed))
        notes.emplace_back(
            "This result has no timeline, so the trace has only each process's whole run.\n"
            "\"countwise profile\" and \"countwise stat -I\" make one.");
    };
    // Only the table has a place for a job's repeats.
    format_ == "table" ? saved.for_each_report(view, add) : add(saved.report(view, true));
    sink(block);
  };
  output.write({.stream = stream});
  std::ranges::for_each(notes, print_message);
  return is_incomplete ? exit_not_measured : exit_success;
}

}  // namespace countwise
