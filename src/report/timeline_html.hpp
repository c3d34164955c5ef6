#pragma once

#include "result/merge.hpp"

namespace countwise {

// A chart for each value. Counts are shown as rates, since the intervals differ in length. "" if there are
// none.
std::string timeline_html(const Report& report);

}  // namespace countwise
