#pragma once

#include <set>

#include "analysis/report.hpp"
#include "core/json_stream.hpp"
#include "render/table.hpp"

// Where a profiled job's time went.
namespace countwise {

// Adds what only --all shows to `left_out`.
std::string time_text(const Report& report, const Screen& screen, std::set<std::string>& left_out);
// One sentence; "" if there are none.
std::string resources_text(const Report& report);

void add_time_members(JsonStream& stream, const Report& report);

}  // namespace countwise
