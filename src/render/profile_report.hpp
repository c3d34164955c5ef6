#pragma once

#include "analysis/report.hpp"
#include "render/table.hpp"

// A report's profile in each form.
namespace countwise {

std::string profile_text(const Report& report, const Screen& screen);
// One row for each function, or with ReportView::annotate for each of its lines.
Table profile_table(const Report& report);

}  // namespace countwise
