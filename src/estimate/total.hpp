#pragma once

#include "estimate/error_bar.hpp"
#include "estimate/scale.hpp"
#include "estimate/value.hpp"

#include <map>

namespace countwise {

// One value, added up over CPUs, threads or ranks. A metric is computed from the sums of its operands.
class Total {
 public:
  // The definition must outlive it. With `spread`, what some workers counted is scaled up to all of them:
  // by their instructions, or where those are unknown by their number.
  explicit Total(const ValueDefinition& definition, bool spread = false);

  // A node-wide operand is added once for each `node`.
  void add(const Value& value, Work work = {}, const std::string& node = {});
  // Workers of whom nothing is known. The total then says that it is partial, and why.
  void leave_out(std::size_t workers, const std::string& why);
  Value value() const;

 private:
  const ValueDefinition* definition_;
  bool spread_;
  std::vector<PartialSum> operands_;
  std::map<std::pair<std::size_t, std::string>, double> highest_on_node_;  // by operand and node
  Work all_;
  std::size_t failures_ = 0;
  std::size_t left_out_ = 0;
  Value failure_;  // the first
  Value worst_;    // its status and reason only
  std::uint64_t count_ = 0;
  double variance_ = 0;
  double magnitude_ = 0;  // the sum of the values' sizes
  SpreadErrorBar spread_bar_;
  bool knows_work_ = true;
  bool knows_error_ = true;
};

// A Total for each definition.
class Totals {
 public:
  explicit Totals(const std::vector<ValueDefinition>& definitions, bool spread = false);

  void add(const Values& values, const Work& work = {});
  Values values() const;

 private:
  std::vector<Total> totals_;
};

// What was counted `before` the threads took over the counters, and their operand `index` after that.
Reading partial_operand(double before, const std::vector<const Value*>& threads, std::size_t index);

}  // namespace countwise
