#include "report/forms.hpp"

#include "report/machine_report.hpp"
#include "report/perf_columns.hpp"
#include "report/plan_report.hpp"
#include "report/result_report.hpp"
#include "report/section.hpp"
#include "result/result_file.hpp"

namespace countwise {

namespace {

bool stream_report(const Report& report, std::string_view form, const Screen& screen, const TextSink& sink) {
  if (form == "json" && (!report.is_merged() || !report.result.runs.empty())) {
    write_result(sink, report.result, report.intervals);
    return true;
  }
  if (!report.intervals || form == "html") return false;
  if (form == "csv") sink(csv_text(report_table(report)));
  report.intervals([&](const Interval& interval) {
    if (form != "csv") return sink(interval_text(report.result.definitions, interval, screen));
    const std::string text = csv_text(interval_table(report, interval));
    sink(std::string_view(text).substr(text.find('\n') + 1));
  });
  return form == "csv";
}

}  // namespace

Forms forms_of(const Report& report) {
  return {.text = [&report](const Screen& screen) { return report_text(report, screen); },
          .json = [&report] { return report_json(report); },
          .csv = [&report] { return report_table(report); },
          .notes = notes_of(report),
          .html = [&report] { return report_html(report); },
          .stream = [&report](std::string_view form, const Screen& screen,
                              const TextSink& sink) { return stream_report(report, form, screen, sink); }};
}

Forms forms_of(const ProfileReport& report, const ProfileView& view) {
  return {.text = [&report, view](const Screen& screen) { return profile_text(report, view, screen); },
          .json = [&report] { return profile_json(report); },
          .csv = [&report, view] { return profile_table(report, view); },
          .notes = notes_of(report),
          .html = [&report, view] { return profile_html(report, view); }};
}

Forms forms_of(const Plan& plan, const Request& request, const Machine& machine) {
  return {.text = [&](const Screen& screen) { return plan_text(machine, request, plan, screen); },
          .json = [&] { return plan_json(machine, request, plan); },
          .csv = [&] { return plan_table(request, plan); },
          .notes = machine_notes(machine)};
}

Forms forms_of(const Machine& machine, const std::vector<std::string>& notes) {
  return {.text = [&](const Screen& screen) { return topology_text(machine, notes, screen); },
          .json = [&] { return topology_json(machine, notes); },
          .csv = [&] { return topology_table(machine); },
          .notes = notes};
}

Forms perf_forms(const Report& report, bool is_timeline, const std::string& separator) {
  const Result& result = report.result;
  const Interval whole{
      .values = result.values, .subtotals = result.subtotals, .busy_time = result.work.nanoseconds};
  const std::string text =
      is_timeline ? "" : perf_lines(report, whole, false, separator) + perf_comments(report);
  return {.text = [text](const Screen&) { return std::string(text); }, .json = {}, .csv = {}, .notes = {}};
}

}  // namespace countwise
