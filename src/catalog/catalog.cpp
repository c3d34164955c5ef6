#include "catalog/catalog.hpp"

#include <algorithm>
#include <exception>
#include <unordered_set>

#include "catalog/event_table.hpp"
#include "catalog/shared_events.hpp"
#include "core/files.hpp"
#include "core/fork_safe.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "pmu/driver.hpp"

namespace countwise {

using namespace catalog;

namespace {

// Which table's event wins where libpfm4 and pmu-events have the same name.
enum class Prefer { libpfm, pmu_events };

void check_length(std::string_view name) {
  constexpr std::size_t shown = 40;
  if (name.size() <= max_event_name_length) return;
  throw Error(Cause::bad_request,
              formatted("The event name that begins \"{}\" is over the limit of {} characters.",
                        printable(name.substr(0, shown)), max_event_name_length),
              "Check for a missing separator between events.");
}

// "pmu/terms/modifiers", as opposed to a breakpoint's "mem:ADDRESS/LENGTH".
bool has_terms(std::string_view name) {
  return name.find('/') < name.find(':');
}

// On Power an operand gets the other counters' codes too, provided that both tables mean the same event.
Encodings with_power_alternatives(const Encodings& own, Encodings native) {
  constexpr std::uint64_t counter_bits = 0xf0000, unit_bits = 0xf000, l2_unit = 0x6000;
  constexpr std::size_t general_counters = 4;
  const std::uint64_t code = own.front().config;
  const auto same_event = [&](const Encoding& other) {
    // The L2 offers one event in several banks, under unrelated codes.
    const bool both_in_l2 = (code & unit_bits) == l2_unit && (other.config & unit_bits) == l2_unit;
    return both_in_l2 || (other.config | counter_bits) == (code | counter_bits);
  };
  if (std::none_of(native.begin(), native.end(), same_event)) return own;
  // A code for any counter adds nothing to one for each.
  if ((code & counter_bits) != 0 || native.size() < general_counters)
    native.insert(native.end(), own.begin(), own.end());
  return native;
}

}  // namespace

struct Catalog::Providers {
  Providers(const Machine& machine, const CatalogOptions& given)
      : options(given),
        pmus(machine),
        user(user_table(pmus, options.event_files)),
        preferred(preferred_codes(pmus)),
        native(native_table(pmus)),
        architectural(architectural_table(pmus)),
        sysfs(sysfs_table(pmus)),
        pmu_events(pmu_events_table(pmus, options.events_dir)),
        shared_pmu_events(shared_pmu_events_table(pmus, options.events_dir)),
        kernel(kernel_events(pmus, preferred)),
        traces(tracepoints(machine)),
        libpfm(native.prefixes().size() == pmus.cores().size() ? nullptr : libpfm_events(pmus)) {}

  // Cheap ones first, so that a table is loaded only if it is needed.
  std::vector<EventProvider*> in_order(Prefer prefer) {
    std::vector<EventProvider*> order{&user, kernel.get(), &preferred};
    if (prefer == Prefer::pmu_events) order.push_back(&pmu_events);
    order.insert(order.end(), {&native, libpfm.get(), &architectural, &sysfs, traces.get()});
    if (prefer == Prefer::libpfm) order.push_back(&pmu_events);
    order.push_back(&shared_pmu_events);
    std::erase(order, nullptr);
    return order;
  }

  std::optional<Event> find(std::string_view typed, Prefer prefer) {
    const std::string_view text = trimmed(typed);
    check_length(text);
    if (printable(text) != text) return std::nullopt;
    if (std::optional<Event> sensor = has_sensors() ? find_sensor(text) : std::nullopt) return sensor;
    std::optional<Codes> codes;
    Modifiers modifiers;
    if (has_terms(text)) {
      codes = find_with_terms(text, prefer, modifiers);
    } else {
      const EventName name(text);
      codes = find_plain(name, prefer);
      modifiers = name.modifiers;
    }
    if (!codes) return std::nullopt;
    keep_to_compatibility_mode(pmus.machine(), text, codes->encodings);
    Event event{.name = std::string(typed),
                .parts = {},
                .factor = codes->factor,
                .label = modifiers.label(),
                .scale = codes->scale,
                .unit = codes->unit};
    for (const Encoding& encoding : in_one_order(codes->encodings)) event.add(encoding);
    event.change_encodings([&](Encoding& encoding) {
      modifiers.apply(encoding, text);
      if (pmus.lacks(encoding)) event.doubt = Reason::not_implemented;
    });
    if (event.best().type == duration_type && event.best().config != wall_time && !options.is_for_stat) {
      throw Error(Cause::unsupported, formatted("Only \"countwise stat\" knows the {} of a command.", text),
                  "Count task-clock, which is user and system time together.");
    }
    add_instances(pmus, *codes, options, event);
    return event;
  }

  bool is_unsupported(std::string_view name) {
    try {
      find(name, Prefer::libpfm);
      return false;
    } catch (const Error& error) {
      return error.cause() == Cause::unsupported;
    }
  }

  bool has_sensors() const { return options.is_for_stat && pmus.machine().is_host; }

  std::optional<Codes> find_plain(const EventName& name, Prefer prefer) {
    if (std::optional<Codes> breakpoint = find_breakpoint(name, pmus.machine())) return breakpoint;
    std::exception_ptr refusal;
    for (EventProvider* const provider : in_order(prefer)) {
      try {
        std::optional<Codes> event = provider->find(name);
        if (!event) continue;
        if (provider == &pmu_events || provider == &native) complete(*event, *provider, name);
        return event;
      } catch (const Error& error) {
        // A later table may have the unit mask that this one lacks.
        if (error.cause() != Cause::bad_qualifier) throw;
        if (!refusal) refusal = std::current_exception();
      }
    }
    if (refusal) std::rethrow_exception(refusal);
    return std::nullopt;
  }

  // Adds what another table knows of the same event.
  void complete(Codes& event, const EventProvider& provider, const EventName& name) {
    if (&provider == &pmu_events && pmus.machine().architecture == "powerpc") {
      if (const auto same = native.find(name))
        event.encodings = with_power_alternatives(event.encodings, same->encodings);
    } else if (&provider == &native && libpfm && name.prefix.empty()) {
      // Only some of this machine's kinds of core have a table.
      std::optional<Codes> rest = libpfm->find(name);
      if (!rest) rest = architectural.find(name);
      if (rest) event.encodings.insert(event.encodings.end(), rest->encodings.begin(), rest->encodings.end());
    }
  }

  std::optional<Codes> find_with_terms(std::string_view text, Prefer prefer, Modifiers& modifiers) {
    const std::vector<std::string_view> pieces = split_terms(text, '/');
    std::vector<Pmu> owners = pmus.named(trimmed(pieces[0]));
    std::optional<Codes> event;
    if (owners.empty() && pieces.size() == 3) {
      // perf's "EVENT/terms/", which names no PMU.
      const EventName name(pieces[0]);
      event = find_plain(name, prefer);
      modifiers = name.modifiers;
    }
    if (owners.empty() && !event) return std::nullopt;
    const std::string pmu = event ? event->encodings.front().pmu : owners[0].name;
    if (pieces.size() != 3 || trimmed(pieces[1]).empty()) {
      throw Error(Cause::bad_qualifier, formatted("\"{}\" does not have terms between two slashes.", text),
                  "Write it as in cpu/event=0xd3,umask=0x1/u.");
    }
    for (const std::string_view modifier : split(pieces[2], ':')) {
      if (!trimmed(modifier).empty() && !modifiers.take(modifier)) throw bad_qualifier(text, modifier);
    }
    std::vector<Term> fields;
    for (const std::string_view piece : split_terms(pieces[1], ',')) {
      const Term term(piece);
      const bool is_field = pmus.has_field(pmu, term.key);
      if (!is_field && !term.value && !term.text.empty() && !event) {
        event = find_on(owners, term.text, prefer);
        if (!event) return std::nullopt;
      } else if (is_field || !take_general_term(term, text, modifiers)) {
        fields.push_back(term);  // set_field() refuses an unknown one
      }
    }
    if (!event) {
      event.emplace();
      for (const Pmu& owner : owners) event->encodings.push_back(encoding_on(owner, 0));
    }
    for (const Term& field : fields) {
      if (field.value == "?" && pmus.has_field(pmu, field.key)) {
        event->parameters.insert(field.key);
        continue;
      }
      event->parameters.erase(field.key);
      for (Encoding& encoding : event->encodings) pmus.set_field(encoding, field, text);
    }
    return event;
  }

  // The terms that perf allows on every PMU.
  bool take_general_term(const Term& term, std::string_view text, Modifiers& modifiers) const {
    if (term.key == "cpu" && !pmus.named(term.value.value_or("")).empty()) {
      throw Error(
          Cause::unsupported,
          formatted("\"{}\" asks for a count on one kind of core only, which that PMU cannot give.", text),
          "Leave out the cpu term, and bind the program to those cores.");
    }
    if (term.key == "name") {
      modifiers.set_label(term, text);
      return true;
    }
    return term.text.empty() || (term.value && modifiers.take(term.text));
  }

  // The event called `text`, with only its encodings on `owners`.
  std::optional<Codes> find_on(const std::vector<Pmu>& owners, std::string_view text, Prefer prefer) {
    const bool is_core = pmus.is_core(owners[0].name);
    if (std::optional<Codes> listed = is_core ? std::nullopt : find_outside_cores(pmus, owners, text))
      return listed;
    const EventName name(text);
    if (name.modifiers != Modifiers()) {
      throw Error(Cause::bad_qualifier, formatted("\"{}\" has modifiers between the slashes.", text),
                  "Put them after the last slash.");
    }
    const auto elsewhere = [&](const Encoding& encoding) {
      return std::none_of(owners.begin(), owners.end(),
                          [&](const Pmu& pmu) { return pmu.name == encoding.pmu; });
    };
    std::optional<Codes> event = is_core ? find_plain(name, prefer) : shared_pmu_events.find(name);
    if (event) std::erase_if(event->encodings, elsewhere);
    return event && !event->encodings.empty() ? event : std::nullopt;
  }

  // By kind of core and each once, whichever table they came from, so that equal events compare equal.
  Encodings in_one_order(const Encodings& encodings) const {
    Encodings ordered;
    const auto add = [&](const Encoding& encoding) {
      if (std::find(ordered.begin(), ordered.end(), encoding) == ordered.end()) ordered.push_back(encoding);
    };
    for (const Pmu& core : pmus.cores()) {
      for (const Encoding& encoding : encodings) {
        if (encoding.pmu == core.name) add(encoding);
      }
    }
    std::for_each(encodings.begin(), encodings.end(), add);
    return ordered;
  }

  // The first table that describes the event, and its description.
  std::pair<EventProvider*, std::string> describe(const EventName& name) {
    for (EventProvider* const provider : in_order(Prefer::libpfm)) {
      if (provider == &preferred) continue;
      if (std::optional<std::string> description = provider->description_of(name))
        return {provider, std::move(*description)};
    }
    return {nullptr, {}};
  }

  std::string description_of(std::string_view text) {
    if (!has_terms(text)) return describe(EventName(text)).second;
    const std::vector<std::string_view> pieces = split_terms(text, '/');
    const std::string_view first_term = trimmed(split_terms(pieces[1], ',')[0]);
    for (const Pmu& pmu : pmus.named(trimmed(pieces[0]))) {
      const auto& events = pmus.files(pmu.name).events;
      const auto event = events.find(std::string(first_term));
      if (event != events.end()) return sysfs_description(pmu, event->second);
    }
    if (pmus.named(trimmed(pieces[0])).empty()) return describe(EventName(pieces[0])).second;
    return Term(first_term).value ? "" : describe(EventName(first_term)).second;
  }

  std::vector<EventListing> list(EventSource source) {
    switch (source) {
      case EventSource::user:
        return user.list();
      case EventSource::native:
        return list_once({&native, libpfm.get(), &architectural}, {&user});
      case EventSource::pmu_events:
        return list_once({&pmu_events, &shared_pmu_events}, {&user, &native, &architectural});
      case EventSource::kernel:
        return kernel->list();
      case EventSource::sysfs: {
        std::vector<EventListing> listing = has_sensors() ? list_sensors() : std::vector<EventListing>();
        for (EventListing& event : list_sysfs_events(pmus, all_pmus(pmus.machine())))
          listing.push_back(std::move(event));
        return listing;
      }
      case EventSource::tracepoint:
        return traces->list();
    }
    return {};
  }

  // Each name in `tables` once, unless one of `earlier` has it.
  static std::vector<EventListing> list_once(std::initializer_list<EventProvider*> tables,
                                             std::initializer_list<EventProvider*> earlier) {
    std::unordered_set<std::string> seen;
    for (EventProvider* const table : earlier) {
      for (const EventListing& event : table->list()) seen.insert(upper_case(event.name));
    }
    std::vector<EventListing> listing;
    for (EventProvider* const table : tables) {
      if (table == nullptr) continue;
      for (EventListing& event : table->list()) {
        if (seen.insert(upper_case(event.name)).second) listing.push_back(std::move(event));
      }
    }
    return listing;
  }

  std::string remedy_for_unknown(std::string_view text) {
    const EventName name(has_terms(text) ? text.substr(text.find('/') + 1) : text);
    std::vector<std::string> candidates;
    for (EventProvider* const provider : in_order(Prefer::libpfm)) {
      if (provider == traces.get() && name.parts.size() < 2) continue;
      for (const EventListing& event : provider->list()) {
        candidates.push_back(provider == kernel.get() ? lower_case(EventName(event.name).parts[0])
                                                      : event.name);
      }
    }
    std::optional<std::string> closest = closest_name(text, candidates);
    if (!closest)
      closest = closest_name(name.parts[0].substr(0, name.parts[0].find_first_of(",/")), candidates);
    if (closest) return formatted("Did you mean {}?", *closest);
    if (name.parts.size() > 1 && pmus.machine().is_host && traces->list().empty()) {
      return "If it is a tracepoint, mount tracefs on /sys/kernel/tracing and make it readable. Otherwise "
             "run countwise list.";
    }
    // Intel's few architectural events are no table of the CPU's own.
    const bool is_x86 = pmus.machine().architecture == "x86";
    if (list_once({&native, libpfm.get(), is_x86 ? nullptr : &architectural}, {&user}).empty() &&
        pmu_events.list().empty()) {
      return "There is no table of this CPU's own events. Name Linux's pmu-events folder with --events-dir "
             "or "
             "COUNTWISE_EVENTS_DIR, or use a raw code.";
    }
    return "Run countwise list to see the events.";
  }

  ForkSafeMutex mutex;
  const CatalogOptions options;
  Pmus pmus;
  EventTable user, preferred, native, architectural, sysfs, pmu_events, shared_pmu_events;
  std::unique_ptr<EventProvider> kernel, traces, libpfm;
};

std::string installed_data_folder() {
  return COUNTWISE_DATA_DIR;
}

CatalogOptions CatalogOptions::from_environment() {
  CatalogOptions options{text_setting("COUNTWISE_EVENTS_DIR"), path_list_setting("COUNTWISE_EVENT_FILES")};
  const std::string installed = installed_data_folder() + "/pmu-events";
  if (options.events_dir.empty() && !list_folder(installed).empty()) options.events_dir = installed;
  return options;
}

Catalog::Catalog(const Machine& machine, const CatalogOptions& options)
    : providers_(std::make_unique<Providers>(machine, options)) {}

Catalog::~Catalog() = default;

std::optional<Event> Catalog::find(std::string_view name) const {
  const std::lock_guard lock(providers_->mutex);
  return providers_->find(name, Prefer::libpfm);
}

Event Catalog::resolve(std::string_view name) const {
  if (std::optional<Event> event = find(name)) return std::move(*event);
  const std::string_view text = trimmed(name);
  if (text.empty())
    throw Error(Cause::unknown_name, "An event's name is blank.", "Run countwise list to see the events.");
  const std::lock_guard lock(providers_->mutex);
  throw Error(Cause::unknown_name,
              formatted("There is no event called \"{}\" on {}.", printable(text),
                        printable(providers_->pmus.machine().name)),
              providers_->remedy_for_unknown(text));
}

std::optional<Event> Catalog::find_operand(std::string_view name) const {
  const std::lock_guard lock(providers_->mutex);
  std::optional<Event> event = providers_->find(name, Prefer::pmu_events);
  if (event) event->factor = 1;
  return event;
}

std::vector<EventListing> Catalog::list(EventSource source) const {
  const std::lock_guard lock(providers_->mutex);
  std::vector<EventListing> listing = providers_->list(source);
  for (EventListing& event : listing) event.source = source;
  return listing;
}

std::vector<EventListing> Catalog::list_for_papi() const {
  std::vector<EventListing> listing;
  for (const EventSource source : {EventSource::native, EventSource::user, EventSource::kernel}) {
    for (EventListing& event : list(source)) listing.push_back(std::move(event));
  }
  const std::lock_guard lock(providers_->mutex);
  if (!providers_->pmus.cores().front().mode.empty())
    std::erase_if(listing, [&](const EventListing& event) { return providers_->is_unsupported(event.name); });
  for (EventListing& event : list_sysfs_events(providers_->pmus, providers_->pmus.machine().core_pmus)) {
    event.source = EventSource::sysfs;
    listing.push_back(std::move(event));
  }
  return listing;
}

std::size_t Catalog::most_for_papi() const {
  // No driver has half as many, and reading them would add a third to the start-up.
  constexpr std::size_t most_in_sysfs = 512;
  const std::lock_guard lock(providers_->mutex);
  Providers& all = *providers_;
  return all.native.most_listed() + (all.libpfm ? all.libpfm->most_listed() : 0) +
         all.architectural.most_listed() + all.user.most_listed() + all.kernel->most_listed() +
         most_in_sysfs * all.pmus.machine().core_pmus.size();
}

bool Catalog::may_open(const Event& event) const {
  return !providers_->options.opens || providers_->options.opens(event.best());
}

std::string Catalog::description_of(std::string_view name) const {
  check_length(trimmed(name));
  const std::lock_guard lock(providers_->mutex);
  return providers_->description_of(trimmed(name));
}

std::vector<Qualifier> Catalog::qualifiers_of(std::string_view name) const {
  check_length(trimmed(name));
  const std::lock_guard lock(providers_->mutex);
  if (has_terms(name)) return {};
  const EventName parsed(name);
  EventProvider* const provider = providers_->describe(parsed).first;
  return provider != nullptr ? provider->qualifiers_of(parsed) : std::vector<Qualifier>();
}

std::vector<std::string> Catalog::libpfm_pmu_names() const {
  const std::lock_guard lock(providers_->mutex);
  std::vector<std::string> names;
  for (EventProvider* const provider : {static_cast<EventProvider*>(&providers_->native),
                                        providers_->libpfm.get(), providers_->kernel.get()}) {
    if (provider == nullptr) continue;
    for (std::string& name : provider->prefixes()) {
      if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace countwise
