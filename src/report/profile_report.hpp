#pragma once

#include "profile/profile_file.hpp"
#include "report/table.hpp"

// What `countwise record` shows, and `countwise report` of its files.
namespace countwise {

struct ProfileView {
  bool annotate = false;
  std::optional<std::size_t> top;  // functions to show; 0 for all, and nothing for each form's own limit
  bool callers = false;
  bool callees = false;
  bool threads = false;
  bool folded = false;                  // in place of the text
  std::optional<double> least_share{};  // of a line or a call; nothing for each form's own
};

// The run's notes, then one for each event that is not exact.
std::vector<std::string> notes_of(const ProfileReport& report);

std::string profile_text(const ProfileReport& report, const ProfileView& view, const Screen& screen);
// One row for each function, or with ProfileView::annotate for each of its lines.
Table profile_table(const ProfileReport& report, const ProfileView& view);
// One page that loads nothing else. Each function opens to show its lines.
std::string profile_html(const ProfileReport& report, const ProfileView& view);

}  // namespace countwise
