#pragma once

#include "report/output.hpp"
#include "report/profile_report.hpp"

namespace countwise {

// The report must outlive them.
Forms forms_of(const Report& report);
Forms forms_of(const ProfileReport& report, const ProfileView& view);

// The rows that report_table() has for one interval.
Table interval_table(const Report& report, const Interval& interval);

}  // namespace countwise
