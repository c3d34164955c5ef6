#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/event.hpp"
#include "machine/machine.hpp"

namespace countwise {

inline constexpr std::size_t max_event_name_length = 1024;
inline constexpr std::size_t max_user_events = 100000;

struct CatalogOptions {
  std::string events_dir;                // laid out like Linux's pmu-events; "" for none
  std::vector<std::string> event_files;  // the user's own events
  bool is_for_stat = false;              // it can poll sensors, and knows its command's times
  // Whether the system lets the caller open an event of a shared PMU. Unset where nothing can be tried.
  std::function<bool(const Encoding&)> opens{};

  // COUNTWISE_EVENTS_DIR, or else the installed copy, and COUNTWISE_EVENT_FILES.
  static CatalogOptions from_environment();
};

// PREFIX/share/countwise.
std::string installed_data_folder();

enum class EventSource { native, pmu_events, user, kernel, sysfs, tracepoint };

struct EventListing {
  std::string name;  // find() accepts it. libpfm4's events are named as stock PAPI lists them
  std::string description;
  EventSource source = EventSource::native;
};

struct Qualifier {
  std::string name;  // what follows the colon, as stock PAPI lists it: "ANY_P", "u=0"
  std::string description;
};

// A name in any spelling -> its encodings. Tables load on first use. Safe to share between threads.
class Catalog {
 public:
  // `machine` must outlive the catalog.
  Catalog(const Machine& machine, const CatalogOptions& options);
  ~Catalog();

  // Nothing for an unknown name; throws for a known event with a bad qualifier.
  std::optional<Event> find(std::string_view name) const;
  // Like find(), but an unknown name throws, with a suggestion.
  Event resolve(std::string_view name) const;
  // For an operand of a pmu-events formula: that data's own event comes before libpfm4's of the same name.
  // Event::factor is 1, since those formulas hold their own factors.
  std::optional<Event> find_operand(std::string_view name) const;

  // Some of libpfm4's x86 events are listed without the unit mask that find() needs: see qualifiers_of().
  std::vector<EventListing> list(EventSource source) const;
  // Without what is slow to find: Linux's files, tracepoints and other PMUs than the cores'.
  std::vector<EventListing> list_for_papi() const;
  // At least the length of that, for a fraction of the cost.
  std::size_t most_for_papi() const;
  // False only if a trial has shown that it cannot be opened.
  bool may_open(const Event& event) const;

  std::string description_of(std::string_view name) const;
  std::vector<Qualifier> qualifiers_of(std::string_view name) const;

  // libpfm4's names for this machine's PMUs, such as "power10" and "perf": the "pmu::" prefixes, and the keys
  // of PAPI's preset table. The core PMU comes first, if libpfm4 knows it.
  std::vector<std::string> libpfm_pmu_names() const;

 private:
  struct Providers;
  std::unique_ptr<Providers> providers_;
};

// Lets catalogs use libpfm4's tables for x86 CPUs other than this one. libpfm4 takes that choice from the
// environment, which this sets for a moment: so it is only for a program's main(), before any Catalog is
// used.
void enable_libpfm_for_other_machines();

}  // namespace countwise
