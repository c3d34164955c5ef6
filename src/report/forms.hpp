#pragma once

#include "report/output.hpp"
#include "report/profile_report.hpp"

namespace countwise {

// The report must outlive them.
Forms forms_of(const Report& report);
Forms forms_of(const ProfileReport& report, const ProfileView& view);

}  // namespace countwise
