#pragma once

#include "report/table.hpp"
#include "result/merge.hpp"

// What `countwise stat` and `countwise report` show.
namespace countwise {

std::string report_text(const Report& report, const Screen& screen);
// The lines of one interval, as report_text has them. They keep their columns from one interval to the next.
std::string interval_text(const std::vector<ValueDefinition>& definitions, const Interval& interval,
                          const Screen& screen);

// The result's own file, or if merged one of the kind "merged".
std::string report_json(const Report& report);
// One row for each value of the run, and of each subtotal, interval and region.
Table report_table(const Report& report);

struct PageExtras {
  std::vector<std::string> findings{};
  std::string html{};  // below the findings
};
// One page that loads nothing else.
std::string report_html(const Report& report, const PageExtras& extras = {});

}  // namespace countwise
