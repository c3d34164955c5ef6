#pragma once

#include "diagnose/ceilings.hpp"
#include "diagnose/checkup.hpp"
#include "diagnose/inventory.hpp"
#include "report/output.hpp"
#include "report/profile_report.hpp"

namespace countwise {

// Each kind of result in its forms. The arguments must outlive them.
Forms forms_of(const Report& report);
Forms forms_of(const ProfileReport& report, const ProfileView& view);
Forms forms_of(const Plan& plan, const Request& request, const Machine& machine);
Forms forms_of(const Machine& machine, const std::vector<std::string>& notes);
Forms forms_of(const std::vector<InventoryEntry>& entries, const Machine& machine,
               const std::vector<std::string>& notes);
Forms forms_of(const Checkup& checkup);
Forms forms_of(const Ceilings& ceilings);
// The lines of "perf stat -x". Those of a timeline have gone out already, and as in perf no totals follow.
Forms perf_forms(const Report& report, bool is_timeline, const std::string& separator);

// The rows that report_table() has for one interval.
Table interval_table(const Report& report, const Interval& interval);

}  // namespace countwise
