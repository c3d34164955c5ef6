#pragma once

#include "analysis/report.hpp"

namespace countwise {

// By a part's name and then by rank, the share of that rank's time. One that is absent has none.
using SharesByPart = std::map<std::string, std::map<int, double>>;

// The rank with the most work of a kind that most ranks lack, if that is a notable part of the run. A mean
// over the ranks would hide such work, though the others all wait for it.
const JobMember* serial_rank_of(const Job& job, const JobTime& time, const SharesByPart& shares);

}  // namespace countwise
