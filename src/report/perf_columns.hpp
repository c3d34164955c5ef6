#pragma once

#include "result/merge.hpp"

// The lines of "perf stat -x".
namespace countwise {

// With --per, only the subtotals. `is_timed` puts the interval's end first.
std::string perf_lines(const Report& report, const Interval& interval, bool is_timed,
                       const std::string& separator);

// What the columns cannot say, on lines that begin with "#": values that are suspect or partial, and an early
// end.
std::string perf_comments(const Report& report);

}  // namespace countwise
