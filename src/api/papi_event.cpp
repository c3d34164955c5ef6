#include "api/papi_event.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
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

bool are_alike(const Quantity& one, const Quantity& other) {
  if (equal_ignoring_case(one.name, other.name)) return true;
  return one.formula.is_identity() && other.formula.is_identity() &&
         one.operands.front().parts == other.operands.front().parts;
}

bool needs_rotation(const Quantity& quantity, const Machine& machine) {
  return quantity.operands.size() > 1 && !fit_together(quantity.operands, machine);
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
    text += "An estimate: its events take turns on the counters.";
  }
  return std::string(trimmed(text));
}

std::string unit_text(const PapiEvent& event) {
  const std::string& unit = event.quantity.unit;
  if (event.view == View::coverage) return "parts per million";
  if (event.view == View::status) return {};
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
