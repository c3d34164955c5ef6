#pragma once

#include "result/merge.hpp"
#include "unit/harness.hpp"

namespace countwise::test {

inline Result through_a_file(const Result& result) {
  return load_saved_file(scratch_file("result.json", result_json(result))).result;
}

// Exact values of plain events, or of a tree's nodes.
inline Result result_with(const std::vector<std::tuple<std::string, std::string, double>>& rows,
                          const char* unit = "") {
  Result result;
  for (const auto& [name, parent, number] : rows) {
    result.definitions.push_back({name, unit, parent, false, {}, {false}});
    const Reading reading{Status::exact, Reason::none, 1, number, 0};
    result.values.push_back(value_of(result.definitions.back(), {&reading, 1}));
  }
  return result;
}

inline Report report_of(Result result) {
  Report report;
  report.result = std::move(result);
  return report;
}

}  // namespace countwise::test
