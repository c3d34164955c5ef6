#include "api/event_table.hpp"

#include <unordered_set>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

EventTable::Entry& EventTable::entry(int event) {
  if (event < 0 || event >= std::ssize(entries_)) {
    throw Error(Cause::unknown_name, formatted("No event has the code {}.", event),
                "Get codes from PAPI_event_name_to_code, after the last PAPI_library_init.");
  }
  return entries_[static_cast<std::size_t>(event)];
}

int EventTable::enter(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
  entries_.emplace_back().name = name;
  return numbers_[entries_.back().name] = static_cast<int>(entries_.size() - 1);
}

int EventTable::find(std::string_view name) {
  name = trimmed(name);
  const std::lock_guard lock(mutex_);
  const auto known = numbers_.find(name);
  if (known != numbers_.end()) {
    meaning(known->second);
    return known->second;
  }
  auto resolved = std::make_unique<PapiEvent>(resolve_papi_event(session_->library(), name));
  const int event = enter(name);
  entry(event).meaning = std::move(resolved);
  return event;
}

const std::string& EventTable::name(int event) {
  const std::lock_guard lock(mutex_);
  return entry(event).name;
}

const PapiEvent& EventTable::meaning(int event) {
  const std::lock_guard lock(mutex_);
  Entry& found = entry(event);
  if (!found.meaning)
    found.meaning = std::make_unique<PapiEvent>(resolve_papi_event(session_->library(), found.name));
  return *found.meaning;
}

int* EventTable::tag(int event) {
  const std::lock_guard lock(mutex_);
  return &entry(event).tag;
}

countwise_event_info EventTable::describe(int event) {
  const std::lock_guard lock(mutex_);
  Entry& found = entry(event);
  if (found.listed_as != COUNTWISE_NO_EVENT) return {found.name.c_str(), found.description.c_str(), "", 0, 1};
  try {
    meaning(event);
  } catch (const Error& error) {
    // Some listed events mean nothing until they have a qualifier.
    if (error.cause() != Cause::bad_qualifier) throw;
    if (found.description.empty())
      found.description = session_->library().catalog().description_of(found.name);
    return {found.name.c_str(), found.description.c_str(), "", 0, 1};
  }
  const PapiEvent& resolved = *found.meaning;
  if (found.description.empty()) {
    found.description = listing_text(resolved, *session_);
    found.unit = unit_text(resolved);
  }
  return {found.name.c_str(), found.description.c_str(), found.unit.c_str(), resolved.view == View::fp64,
          resolved.is_summable()};
}

void EventTable::list_events() {
  if (first_listed_ != COUNTWISE_NO_EVENT) return;
  std::unordered_set<int> seen;
  int* link = &first_listed_;
  const auto append = [&](int event) {
    if (!seen.insert(event).second) return;
    *link = event;
    link = &entry(event).next_listed;
  };
  const Library& library = session_->library();
  for (const EventListing& listing : library.catalog().list_for_papi()) append(enter(listing.name));
  for (const MetricListing& listing : library.metrics(false)) {
    try {
      append(find(listing.name));
    } catch (const Error&) {
      continue;  // PAPI lists only what this machine can count
    }
  }
}

int EventTable::next_listed(int event) {
  const std::lock_guard lock(mutex_);
  list_events();
  if (event == COUNTWISE_NO_EVENT) return first_listed_;
  const Entry& found = entry(event);
  return (found.listed_as == COUNTWISE_NO_EVENT ? found : entry(found.listed_as)).next_listed;
}

int EventTable::next_qualified(int event) {
  const std::lock_guard lock(mutex_);
  Entry& base = entry(event);
  if (base.listed_as != COUNTWISE_NO_EVENT || base.knows_qualifiers) return base.next_qualified;
  base.knows_qualifiers = true;
  int* link = &base.next_qualified;
  for (const Qualifier& qualifier : session_->library().catalog().qualifiers_of(base.name)) {
    const int qualified = enter(base.name + ':' + qualifier.name);
    Entry& form = entry(qualified);
    if (form.listed_as != COUNTWISE_NO_EVENT) continue;
    // papi_native_avail shows what follows "masks:".
    if (form.description.empty()) form.description = "masks:" + qualifier.description;
    form.listed_as = event;
    *link = qualified;
    link = &form.next_qualified;
  }
  return base.next_qualified;
}

}  // namespace countwise
