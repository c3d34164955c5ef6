// For libFuzzer: each input is tried as a formula, as the argument of -e and of -M, and as a table of
// presets.
#include <cstdlib>

#include "metric/formula_binder.hpp"
#include "metric/papi_csv.hpp"
#include "metric/request_builder.hpp"

using namespace countwise;

namespace {

// A refusal is a right answer. Any other exception is a finding.
template <typename Action>
void allowing_refusal(Action action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.problem().empty()) std::abort();
  }
}

void evaluate(const Quantity& quantity) {
  if (quantity.operands.empty()) std::abort();
  const double value = quantity.formula.evaluate(std::vector<double>(quantity.operands.size(), 3));
  if (quantity.is_monotonic && value < 0) std::abort();
}

void evaluate(const Request& request) {
  for (const Quantity& quantity : request.quantities) evaluate(quantity);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Machine machine = builtin_machine("neoverse-n1");
  static Dictionary lasting(machine, {});
  const std::string text(data, data + size);
  allowing_refusal([&] { evaluate(build_request(lasting, {text}, {})); });
  allowing_refusal([&] { evaluate(build_request(lasting, {}, {text})); });
  allowing_refusal([&] { read_papi_csv("CPU,a\nPRESET,PAPI_A," + text, {"a"}); });
  allowing_refusal([&] {
    // Dictionary remembers a definition by its address, so it must not outlive this one.
    const Definition definition{.name = "fuzzed", .formula = text, .origin = Origin::user};
    Dictionary dictionary(machine, {});
    evaluate(bind_definition(dictionary, definition, 0));
  });
  return 0;
}
