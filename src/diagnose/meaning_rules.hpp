#pragma once

#include "diagnose/workloads.hpp"
#include "metric/expression.hpp"
#include "metric/library.hpp"

// data/meanings.tsv, for one kind of core.
namespace countwise {

struct MeaningRule {
  enum class Match { close, rough, some };

  std::string name;
  Quantity quantity{};
  Expression expression{};  // empty if no workload has a known value of it
  Match match = Match::close;
  std::string_view kinds{};
  bool needs_every_operand = false;  // to be more than 0

  // NaN if the workload says nothing of it.
  double expected(std::string_view kind, const Traits& traits) const;
};

// For every preset of the machine, and the metrics of the table that it has.
std::vector<MeaningRule> meaning_rules(const Library& library, const Machine& machine, const Pmu& pmu);

}  // namespace countwise
