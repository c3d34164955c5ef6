#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/reading.hpp"
#include "count/session.hpp"

namespace countwise {

// Which side of a reading PAPI's one integer carries.
enum class View { value, fp64, coverage, status };

// What a name means to a PAPI program.
struct PapiEvent {
  Quantity quantity;  // named without the view's qualifier
  View view = View::value;

  bool takes_counters() const { return view == View::value || view == View::fp64; }
  bool is_summable() const { return view == View::value && quantity.is_count; }
};

// Takes a final ":fp64", ":coverage" or ":status", and leaves the rest to the library.
PapiEvent resolve_papi_event(const Library& library, std::string_view name);

// What it counts in a set of this domain.
Quantity in_domain(Quantity quantity, Modes domain);

// Otherwise it is given in millionths. A preset keeps PAPI's meaning, a whole number, even if it is a rate.
inline bool is_whole(const Quantity& quantity) {
  return quantity.is_count || quantity.kind == QuantityKind::preset;
}

// Whether they are the same value, however they were spelt.
bool are_alike(const Quantity& one, const Quantity& other);

// Whether its operands cannot be on the counters together, so that it is an estimate even alone.
bool needs_rotation(const Quantity& quantity, const Machine& machine);

// What one count of the first operand adds to the value, if the value is just a multiple of that count. Only
// such an event can interrupt.
std::optional<double> weight_of_counter(const PapiEvent& event);

// A formula, as PAPI_event_info_t gives it.
struct PapiFormula {
  std::string derived{};
  std::string postfix{};
};
PapiFormula papi_formula(const PapiEvent& event, const Library& library);

// For listings: the description, with the counters that it can use.
std::string listing_text(const PapiEvent& event, const Session& session);
std::string unit_text(const PapiEvent& event);

// A ratio is in millionths, and what was not measured is -1.
long long papi_value(const Reading& reading, View view, bool is_whole) noexcept;

inline bool fits_in_millionths(double value) {
  return value > -9.2e12 && value < 9.2e12;
}

}  // namespace countwise
