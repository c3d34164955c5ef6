// libFuzzer's entry point for event names. The first byte chooses the machine, and the rest is the name.
#include <cstdint>
#include <cstdlib>
#include <deque>

#include "catalog/catalog.hpp"
#include "core/error.hpp"

namespace {

using namespace countwise;

struct Target {
  explicit Target(const char* name) : machine(builtin_machine(name)), catalog(machine, {}) {}

  Machine machine;
  Catalog catalog;
};

std::deque<Target> make_targets() {
  enable_libpfm_for_other_machines();
  std::deque<Target> targets;
  for (const char* name : {"power10", "neoverse-n1", "icelakex", "alderlake", "zen4"})
    targets.emplace_back(name);
  return targets;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::deque<Target> targets = make_targets();
  if (size == 0) return 0;
  const Catalog& catalog = targets[data[0] % targets.size()].catalog;
  const std::string_view name(reinterpret_cast<const char*>(data) + 1, size - 1);
  try {
    catalog.description_of(name);
    catalog.qualifiers_of(name);
    // A suggestion is slow to find, so only some inputs ask for one.
    const std::optional<Event> event =
        data[0] == 's' && size % 8 == 0 ? catalog.resolve(name) : catalog.find(name);
    if (event && (event->name != name || event->parts.empty())) std::abort();
  } catch (const Error& error) {
    if (error.remedy().empty()) std::abort();
  }
  return 0;
}
