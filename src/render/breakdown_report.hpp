#pragma once

#include "analysis/breakdown.hpp"
#include "core/json.hpp"
#include "render/table.hpp"

// What comparisons and scaling studies have in common.
namespace countwise {

// The titles of its two sides and of their difference, which are its keys in JSON too.
struct BreakdownTitles {
  const char *before, *after, *difference;
};

// With a last row for the whole. The names come last, since they can be of any length.
Table breakdown_table(const Breakdown& breakdown, const BreakdownTitles& titles);
Json breakdowns_json(const std::vector<Breakdown>& breakdowns, const BreakdownTitles& titles);
Json study_findings_json(const std::vector<Finding>& findings);
Json json_if_known(const std::optional<double>& number);

}  // namespace countwise
