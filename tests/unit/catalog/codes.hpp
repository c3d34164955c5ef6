#pragma once

#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "unit/harness.hpp"

namespace countwise::test {

// "0x600f4 0x100f0". A second word follows a plus sign, and a hybrid's PMU comes before a colon.
inline std::string codes_of(const std::optional<Event>& event) {
  if (!event) return "unknown";
  std::vector<std::string> codes;
  for (const EventPart& part : event->parts)
    for (const Encoding& encoding : part.alternatives) {
      codes.push_back(
          formatted("{}{:#x}", encoding.pmu.starts_with("cpu_") ? encoding.pmu + ":" : "", encoding.config));
      if (encoding.config1 != 0) codes.back() += formatted("+{:#x}", encoding.config1);
    }
  return joined(codes, " ");
}

// A machine and its catalog.
struct On {
  explicit On(Machine given, const CatalogOptions& options = {})
      : machine(std::move(given)), catalog(machine, options) {}
  explicit On(const char* name, const CatalogOptions& options = {}) : On(builtin_machine(name), options) {}

  std::string codes(std::string_view name) const { return codes_of(catalog.find(name)); }
  std::string operand(std::string_view name) const { return codes_of(catalog.find_operand(name)); }
  Encoding first(std::string_view name) const { return catalog.resolve(name).best(); }
  Error error(std::string_view name) const {
    return error_of([&] { catalog.resolve(name); });
  }

  Machine machine;
  Catalog catalog;
};

}  // namespace countwise::test
