#include "estimate/value.hpp"

#include <algorithm>

#include "estimate/status.hpp"

namespace countwise {

std::vector<ValueDefinition> definitions_of(const Request& request) {
  std::vector<ValueDefinition> definitions;
  for (const Quantity& quantity : request.quantities) {
    definitions.push_back({.name = quantity.name,
                           .unit = quantity.unit,
                           .parent = quantity.parent,
                           .is_count = quantity.is_count,
                           .formula = quantity.formula});
    for (const Event& event : quantity.operands)
      definitions.back().shared.push_back(event.best().type == duration_type);
  }
  for (const Unavailable& metric : request.unavailable) {
    definitions.push_back({.name = metric.name, .is_count = false, .shared = {false}});
  }
  return definitions;
}

void add_unavailable(const Request& request, Values& values) {
  for (const Unavailable& metric : request.unavailable)
    values.push_back(missing_value(Reason::unavailable, metric.reason));
}

Value missing_value(Reason reason, std::string wording) {
  Value value;
  value.reason = reason;
  value.wording = std::move(wording);
  return value;
}

Value value_of(const ValueDefinition& definition, std::span<const Reading> operands) {
  Value value;
  Reading& worst = value;
  worst = exact(0);
  value.operand_coverage = 1;
  for (const Reading& operand : operands) {
    if (is_worse(operand, worst)) worst = operand;
    value.operands.emplace_back();
    if (operand.status == Status::not_measured) continue;
    value.operands.back() = operand.value;
    value.operand_coverage = std::min(value.operand_coverage, operand.coverage);
  }
  apply_formula(definition, value);
  return value;
}

void apply_formula(const ValueDefinition& definition, Value& value) {
  std::vector<double> numbers;
  numbers.reserve(value.operands.size());
  for (const std::optional<double>& operand : value.operands) numbers.push_back(operand.value_or(NAN));
  const Reading reading = reading_of(definition.formula, definition.is_count, numbers, value);
  if (reading.reason != value.reason) value.wording.clear();
  static_cast<Reading&>(value) = reading;
}

bool lacks_a_value(const Values& values) {
  return std::any_of(values.begin(), values.end(), [](const Value& value) {
    return value.status == Status::not_measured && !value.is_elsewhere();
  });
}

}  // namespace countwise
