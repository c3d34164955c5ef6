#include "report/forms.hpp"

#include "report/result_report.hpp"
#include "report/section.hpp"

namespace countwise {

Forms forms_of(const Report& report) {
  return {.text = [&report](const Screen& screen) { return report_text(report, screen); },
          .json = [&report] { return report_json(report); },
          .csv = [&report] { return report_table(report); },
          .notes = notes_of(report),
          .html = [&report] { return report_html(report); }};
}

Forms forms_of(const ProfileReport& report, const ProfileView& view) {
  return {.text = [&report, view](const Screen& screen) { return profile_text(report, view, screen); },
          .json = [&report] { return profile_json(report); },
          .csv = [&report, view] { return profile_table(report, view); },
          .notes = notes_of(report),
          .html = [&report, view] { return profile_html(report, view); }};
}

}  // namespace countwise
