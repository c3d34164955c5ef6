#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace countwise {

enum class Operation : std::uint8_t {
  constant,
  operand,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  less,
  greater,
  both,
  either,
  just_one,
  minimum,
  maximum,
  choose,  // the first argument if the third is not zero, or else the second
};

// For any operation that takes arguments. NaN where there is no value.
double compute(Operation operation, double first, double second, double third) noexcept;

// A formula bound to one machine: conditions are settled, other metrics are inlined and events are numbered.
class Formula {
 public:
  // The most intermediate values alive at once. They are all that evaluate() keeps on the stack.
  static constexpr std::size_t max_registers = 256;

  // The first operand, as it is.
  Formula() = default;

  bool is_identity() const noexcept { return steps_.empty(); }

  // NaN where there is no value: a division by zero, or a NaN operand. Neither allocates nor locks, so a
  // signal handler may call it.
  double evaluate(std::span<const double> operands) const noexcept;

  // For saved results: "r0 operand 0;r1 operand 1;r0 div r0 r1". Not for the identity.
  std::string text() const;
  // Throws Cause::bad_request unless it is such a text, over that many operands.
  static Formula from_text(std::string_view text, std::size_t operands);
  // As PAPI writes formulas: "N0|N1|/|". "" if PAPI lacks one of its operations, or it is too long.
  std::string papi_postfix() const;

  bool operator==(const Formula&) const = default;

 private:
  friend class FormulaBuilder;

  struct Step {
    Operation operation;
    std::uint8_t result;
    std::uint8_t arguments[3];
    std::uint16_t operand;
    double constant;

    bool operator==(const Step&) const = default;
  };
  std::vector<Step> steps_;
};

}  // namespace countwise
