#pragma once

#include "analysis/report.hpp"

// Work that one rank does alone. A mean over the ranks would hide it, though the others all wait for it.
namespace countwise {

using SecondsByName = std::map<std::string, double>;
// By a part's name and then by rank, the share of that rank's time. One that is absent has none.
using SharesByPart = std::map<std::string, std::map<int, double>>;

struct SerialWork {
  int rank = 0;
  std::set<std::string> parts{};  // that most ranks lack
};

// Of the rank that has the most, if that is a notable part of the run.
std::optional<SerialWork> serial_work_in(const Job& job, const JobTime& time, const SharesByPart& shares);

// Gives the serial parts the time that they took in their own rank, as far as that held the job up. What they
// gain is taken from wherever the other ranks spent it, so the sum stays within the elapsed time.
void give_serial_parts_their_time(SecondsByName& mean, const SecondsByName& own,
                                  const std::set<std::string>& serial);

}  // namespace countwise
