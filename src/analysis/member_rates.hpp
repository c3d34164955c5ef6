#pragma once

#include "analysis/report.hpp"

// The rates of "countwise profile" are over the time that was spent computing. A single rank's must be too,
// or it could not be set beside the job's.
namespace countwise {

bool is_rate_of_computing(const NamedValue& named);

// Gives each rate the range of its ranks' own. A region's rates have none, since its computing time is only
// known for the whole job.
void rate_members_by_computing_time(Report& report);

// For the values of some ranks in a region, likewise.
void withhold_rates(NamedValues& values);

}  // namespace countwise
