#pragma once

#include "analysis/report.hpp"
#include "core/json_stream.hpp"
#include "render/table.hpp"

// A report's data objects in each form.
namespace countwise {

std::string objects_text(const Report& report, const Screen& screen);
// One row for each object, or with ReportView::annotate for each line that accesses it.
Table objects_table(const Report& report);
void add_objects(JsonStream& stream, const Report& report);
// The busiest, and what has no object. Null if data was not sampled.
Json page_objects(const Report& report);

}  // namespace countwise
