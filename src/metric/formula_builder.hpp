#pragma once

#include <array>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "metric/request.hpp"

namespace countwise {

// Builds one Formula. Constants are folded and equal terms are shared, so a metric that is referred to many
// times is computed once.
class FormulaBuilder {
 public:
  using Term = std::size_t;
  static constexpr std::size_t max_terms = 20'000;

  Term constant(double value);
  Term operand(const Event& event);
  Term apply(Operation operation, Term first, Term second);
  Term choose(Term condition, Term if_true, Term if_false);
  // Half of a count. It is a count again once it has been multiplied by an even number.
  Term halved(Term count);

  std::optional<double> constant_value(Term term) const;

  // Sets the operands, formula, is_count and is_monotonic, from only those terms that `root` needs.
  void finish(Term root, Quantity& quantity) const;

 private:
  // Whether a term is a sum of counts times whole numbers, and if so the signs of those numbers.
  struct Shape {
    bool is_count = false;
    bool adds = false;
    bool subtracts = false;
    bool has_halves = false;
  };
  struct Node {
    Operation operation;
    std::array<Term, 3> arguments{};  // a binary operation repeats its second
    double constant = 0;
    std::size_t event = 0;
    Shape shape{};

    bool is_leaf() const { return operation == Operation::constant || operation == Operation::operand; }
  };

  Term intern(const Node& node);
  Shape shape_of(Operation operation, Term first, Term second) const;
  std::vector<std::size_t> count_uses(Term root) const;

  std::vector<Node> nodes_;  // arguments come before their users
  std::map<std::tuple<Operation, std::array<Term, 3>, std::uint64_t>, Term> known_;
  std::vector<Event> events_;
};

}  // namespace countwise
