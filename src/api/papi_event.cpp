#include "api/papi_event.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/gaps.hpp"
#include "metric/papi_csv.hpp"
#include "plan/plan.hpp"
#include "pmu/rules.hpp"

namespace countwise {
namespace {

constexpr double million = 1e6;

constexpr std::array<std::pair<std::string_view, View>, 3> view_names{
    {{"fp64", View::fp64}, {"coverage", View::coverage}, {"status", View::status}}};

}  // namespace

PapiEvent resolve_papi_event(const Library& library, std::string_view name) {
  name = trimmed(name);
  if (name.empty()) {
    throw Error(Cause::bad_request, "An event's name is blank.", "papi_native_avail lists the names.");
  }
  if (const std::size_t colon = name.rfind(':'); colon != std::string_view::npos) {
    for (const auto& [qualifier, view] : view_names) {
      if (equal_ignoring_case(name.substr(colon + 1), qualifier))
        return {library.resolve(name.substr(0, colon)), view};
    }
  }
  return {library.resolve(name), View::value};
}

// As in stock PAPI, ":k=1" says nothing of user mode, which the set's domain then decides.
Quantity in_domain(Quantity quantity, Modes domain) {
  constexpr std::array<std::pair<std::string_view, Modes>, 3> settings{
      {{":u=", user_mode}, {":k=", kernel_mode}, {":h=", hypervisor_mode}}};
  for (Event& operand : quantity.operands) {
    if (operand.name.find('=') == std::string::npos || operand.best().is_shared()) continue;
    const std::string name = lower_case(operand.name);
    Modes named = 0;
    for (const auto& [setting, mode] : settings) named |= name.find(setting) == std::string::npos ? 0 : mode;
    operand.change_encodings([&](Encoding& encoding) {
      const auto modes = static_cast<Modes>((encoding.modes & named) | (domain & ~named));
      if (named != 0 && modes != 0) encoding.modes = modes;
    });
  }
  return quantity;
}

bool are_alike(const Quantity& one, const Quantity& other) {
  if (equal_ignoring_case(one.name, other.name)) return true;
  // An event is exact where a preset that is made of it alone may not be.
  return one.formula.is_identity() && other.formula.is_identity() && gaps_text(one) == gaps_text(other) &&
         one.operands.front().parts == other.operands.front().parts;
}

bool needs_rotation(const Quantity& quantity, const Machine& machine) {
  return quantity.operands.size() > 1 && !fit_together(quantity.operands, machine);
}

std::optional<double> weight_of_counter(const PapiEvent& event) {
  const Quantity& quantity = event.quantity;
  if (event.view != View::value || !is_whole(quantity) || quantity.operands.empty()) return std::nullopt;
  const Encoding& first_encoding = quantity.operands.front().best();
  if (first_encoding.type == duration_type || first_encoding.is_shared()) return std::nullopt;
  const auto value_at = [&](double first, double others) {
    std::vector<double> operands(quantity.operands.size(), others);
    operands.front() = first;
    return quantity.formula.evaluate(operands);
  };
  const double weight = value_at(1, 0);
  if (weight > 0 && value_at(1024, 3) == 1024 * weight) return weight;
  // Profilers take whatever has one operand for a counter.
  return quantity.operands.size() == 1 ? std::optional(1.0) : std::nullopt;
}

PapiFormula papi_formula(const PapiEvent& event, const Library& library) {
  const Quantity& quantity = event.quantity;
  const bool can_interrupt = weight_of_counter(event).has_value();
  if (quantity.formula.is_identity() && can_interrupt) return {.derived = "NOT_DERIVED"};
  if (quantity.kind == QuantityKind::preset) {
    const PapiLine* const line = library.line_in_use(quantity.name);
    const auto is_operand = [](const std::string& name, const Event& operand) {
      return name == operand.name;
    };
    if (line != nullptr && line->derivation != "DERIVED_INFIX" &&
        std::ranges::equal(line->events, quantity.operands, is_operand))
      return {.derived = line->derivation, .postfix = line->postfix};
  }
  const std::string postfix = quantity.formula.papi_postfix();
  for (const auto& [derived, sign] : {std::pair("DERIVED_ADD", '+'), std::pair("DERIVED_SUB", '-')}) {
    std::string chain = "N0|";
    for (std::size_t index = 1; index < quantity.operands.size(); ++index)
      chain += formatted("N{}|{}|", index, sign);
    if (quantity.operands.size() > 1 && postfix == chain) return {.derived = derived};
  }
  return {.derived = "DERIVED_POSTFIX", .postfix = postfix};
}

std::string listing_text(const PapiEvent& event, const Session& session) {
  const Quantity& quantity = event.quantity;
  if (event.view == View::coverage) {
    return formatted("The share of the interval for which {} was on the counters.", quantity.name);
  }
  if (event.view == View::status) {
    return formatted("How {} was obtained: 0 exact, 1 estimated, 2 suspect, 3 not measured.", quantity.name);
  }
  std::string text = quantity.description;
  if (text.empty()) text = session.library().catalog().description_of(quantity.name);
  if (!text.empty()) text += text.ends_with('.') ? " " : ". ";
  if (quantity.kind == QuantityKind::event) {
    const std::string counters = usable_counters(session.machine(), quantity.operands.front());
    if (!counters.empty()) text += formatted("Counters: {}.", counters);
  } else if (needs_rotation(quantity, session.machine())) {
    text += "An estimate: its events are multiplexed.";
  }
  if (const std::string gaps = gaps_text(quantity); !gaps.empty())
    text = formatted("{} {}", trimmed(text), gaps);
  if (std::ranges::any_of(quantity.operands, [](const Event& operand) { return operand.best().is_shared(); }))
    text += " It covers the whole node, with any other jobs there.";
  if (!quantity.caution.empty() && quantity.operands.front().doubt != Reason::none)
    text += " " + quantity.caution;
  return std::string(trimmed(text));
}

std::string unit_text(const PapiEvent& event) {
  const std::string& unit = event.quantity.unit;
  if (event.view == View::coverage) return "parts per million";
  if (event.view == View::status) return {};
  const Event& first = event.quantity.operands.front();
  if (event.quantity.kind == QuantityKind::event && first.best().is_shared() && !first.unit.empty())
    return formatted("{:g} {}", first.scale, first.unit);
  if (event.view == View::fp64 || is_whole(event.quantity)) return unit;
  return unit.empty() ? "millionths" : "millionths of " + unit;
}

long long papi_value(const Reading& reading, View view, bool is_whole) noexcept {
  const bool measured = reading.status != Status::not_measured;
  switch (view) {
    case View::value:
      break;
    case View::fp64:
      return std::bit_cast<long long>(measured ? reading.value : -1.0);
    case View::coverage:
      return measured ? std::max(1LL, std::llround(reading.coverage * million)) : 0;
    case View::status:
      return static_cast<long long>(reading.status);
  }
  if (!measured) return -1;
  return is_whole ? reading.count : std::llround(reading.value * million);
}

}  // namespace countwise
