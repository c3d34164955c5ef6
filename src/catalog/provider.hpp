#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"
#include "catalog/event_name.hpp"
#include "catalog/pmus.hpp"

namespace countwise::catalog {

// An event as one table has it. The catalog completes it, and sorts it into parts.
struct Codes {
  Encodings encodings;
  double factor = 1;
  double scale = 1;
  std::string unit{};
  std::set<std::string> parameters{};  // the fields that sysfs or the user left as "?"
};

// One place where events are defined. The catalog's lock guards every call.
class EventProvider {
 public:
  virtual ~EventProvider() = default;

  // The caller applies the modifiers. Throws for a known event with a bad qualifier.
  virtual std::optional<Codes> find(const EventName& name) = 0;
  // Nothing for an unknown event. Qualifiers are not checked.
  virtual std::optional<std::string> description_of(const EventName& name) = 0;
  virtual std::vector<Qualifier> qualifiers_of(const EventName& /*name*/) { return common_qualifiers(); }
  // The caller sets EventListing::source.
  virtual std::vector<EventListing> list() = 0;
  // At least the length of list().
  virtual std::size_t most_listed() { return list().size(); }
  // The names that it answers to before "::".
  virtual std::vector<std::string> prefixes() { return {}; }
};

class EventTable;

// The kernel's generic, cache and software events, raw codes and duration_time.
std::unique_ptr<EventProvider> kernel_events(Pmus& pmus, EventTable& preferred_codes);
std::unique_ptr<EventProvider> tracepoints(const Machine& machine);
// "mem:ADDRESS[/LENGTH][:rwx]"; nothing for any other name.
std::optional<Codes> find_breakpoint(const EventName& name, const Machine& machine);

// libpfm4's name for a core, or "" if the CPU's file gives none.
std::string libpfm_name_of(const Machine& machine, const Pmu& core);
// libpfm4 itself, for the CPUs that have no table. Null where there is no libpfm4.
std::unique_ptr<EventProvider> libpfm_events(Pmus& pmus);

}  // namespace countwise::catalog
