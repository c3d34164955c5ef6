#include "report/forms.hpp"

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

}  // namespace countwise
