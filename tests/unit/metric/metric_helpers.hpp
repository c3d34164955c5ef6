#pragma once

#include <cmath>
#include <map>

#include "core/format.hpp"
#include "core/text.hpp"
#include "metric/library.hpp"
#include "unit/harness.hpp"

namespace countwise::test {

// A machine with its library.
struct Bench {
  explicit Bench(Machine described, LibraryOptions options = {})
      : machine(std::move(described)), library(machine, std::move(options)) {}
  explicit Bench(std::string_view name, LibraryOptions options = {})
      : Bench(builtin_machine(name), std::move(options)) {}

  // With the counts of the named events. Fails unless they are exactly the operands.
  double value(const Quantity& quantity, const std::map<std::string, double>& counts) const {
    ck_assert_msg(quantity.operands.size() == counts.size(), "%s has %zu operands", quantity.name.c_str(),
                  quantity.operands.size());
    std::vector<double> operands(counts.size(), NAN);
    for (const auto& [name, count] : counts) {
      const Event event = library.catalog().resolve(name);
      std::size_t position = 0;
      while (position < operands.size() && quantity.operands[position].parts != event.parts) ++position;
      ck_assert_msg(position < operands.size(), "%s lacks %s", quantity.name.c_str(), name.c_str());
      operands[position] = count;
    }
    return quantity.formula.evaluate(operands);
  }
  double value(std::string_view name, const std::map<std::string, double>& counts) const {
    return value(library.resolve(name), counts);
  }

  Error refusal(std::string_view name) const {
    return error_of([&] { library.resolve(name); });
  }
  Request events(const std::string& list) const { return library.parse_request({list}, {}); }
  Request metrics(const std::string& list) const { return library.parse_request({}, {list}); }

  Machine machine;
  Library library;
};

// A user's file of metrics, from names and formulas.
inline LibraryOptions with_metrics(const std::map<std::string, std::string>& formulas) {
  std::vector<std::string> objects;
  for (const auto& [name, formula] : formulas) {
    std::string escaped;
    for (const char c : formula) escaped.append(c == '\\' ? 2 : 1, c);
    objects.push_back(formatted(R"({{"MetricName": "{}", "MetricExpr": "{}"}})", name, escaped));
  }
  LibraryOptions options;
  options.metric_files = {scratch_file("mine.json", "[" + joined(objects, ",\n") + "]")};
  return options;
}

inline LibraryOptions with_linux_files() {
  LibraryOptions options;
  options.catalog.events_dir = test_data() + "pmu-events";
  return options;
}

inline std::string names_of(const Request& request) {
  std::vector<std::string> names;
  names.reserve(request.quantities.size());
  for (const Quantity& quantity : request.quantities) names.push_back(quantity.name);
  return joined(names, " ");
}

}  // namespace countwise::test

#define ASSERT_NEAR(actual, expected) ck_assert_double_eq_tol(actual, expected, 1e-9)
