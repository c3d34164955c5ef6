#include "api/event_registry.hpp"

#include <unordered_set>

#include "core/error.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "count/trial.hpp"
#include "metric/preset_table.hpp"
#include "plan/spread.hpp"

namespace countwise {

EventRegistry::Entry& EventRegistry::entry(int event) {
  if (event < 0 || event >= std::ssize(entries_)) {
    throw Error(Cause::unknown_name, formatted("No event has the code {}.", event),
                "Get codes from PAPI_event_name_to_code, after the last PAPI_library_init.");
  }
  return entries_[static_cast<std::size_t>(event)];
}

int EventRegistry::enter(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(name); known != numbers_.end()) return known->second;
  entries_.emplace_back().name = name;
  return numbers_[entries_.back().name] = static_cast<int>(entries_.size() - 1);
}

int EventRegistry::find(std::string_view name) {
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

const std::string& EventRegistry::name(int event) {
  const std::lock_guard lock(mutex_);
  return entry(event).name;
}

const PapiEvent& EventRegistry::meaning(int event) {
  const std::lock_guard lock(mutex_);
  Entry& found = entry(event);
  if (!found.meaning)
    found.meaning = std::make_unique<PapiEvent>(resolve_papi_event(session_->library(), found.name));
  return *found.meaning;
}

int* EventRegistry::tag(int event) {
  const std::lock_guard lock(mutex_);
  return &entry(event).tag;
}

countwise_event_info EventRegistry::describe(int event) {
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

countwise_formula_info EventRegistry::formula(int event) {
  const std::lock_guard lock(mutex_);
  Entry& found = entry(event);
  // Listing an event does not resolve it, unless it is a metric.
  if (!found.meaning && !session_->library().preset_table().knows(found.name)) return {1, 0, {}, "", ""};
  const PapiEvent& resolved = meaning(event);
  const Quantity& quantity = resolved.quantity;
  if (found.formula.derived.empty()) found.formula = papi_formula(resolved, session_->library());
  const bool can_interrupt = weight_of_counter(resolved).has_value();
  countwise_formula_info info{.is_plain = quantity.kind == QuantityKind::event && can_interrupt,
                              .count = 0,
                              .operands = {},
                              .derived = found.formula.derived.c_str(),
                              .postfix = found.formula.postfix.c_str()};
  if (quantity.operands.size() == 1 && !can_interrupt) return info;
  for (const Event& operand : quantity.operands) {
    if (info.count < COUNTWISE_MAX_OPERANDS) info.operands[info.count++] = operand.name.c_str();
  }
  return info;
}

// Only the kernel knows which of its generic events this CPU has, and this user may count.
bool EventRegistry::can_be_added(const std::string& name) {
  if (!session_->backend().capabilities().shares_counters) return true;
  try {
    for (const Event& operand : meaning(find(name)).quantity.operands) {
      const auto [known, is_new] = opens_.try_emplace(operand.parts, false);
      if (is_new) check_opens(session_->backend(), session_->machine(), operand, {});
      known->second = known->second || is_new;
      if (!known->second) return false;
    }
    return true;
  } catch (const Error& error) {
    return error.cause() == Cause::counters_taken || error.cause() == Cause::no_descriptors;
  }
}

void EventRegistry::list_events() {
  if (first_listed_ != COUNTWISE_NO_EVENT) return;
  std::unordered_set<int> seen;
  int* link = &first_listed_;
  const auto append = [&](int event) {
    if (!seen.insert(event).second) return;
    *link = event;
    link = &entry(event).next_listed;
  };
  const Library& library = session_->library();
  const bool has_counters = !session_->machine().core_pmus.empty();
  for (const EventListing& listing : library.catalog().list_for_papi()) {
    const bool is_cores_own = listing.source == EventSource::native;
    if (!(is_cores_own ? has_counters : can_be_added(listing.name))) continue;
    const int event = enter(listing.name);
    entry(event).needs_trial = !is_cores_own;
    append(event);
  }
  for (const MetricListing& listing : library.metrics(false)) {
    try {
      const int event = find(listing.name);
      if ((has_counters && !has_shared_operands({{meaning(event).quantity}, {}, {}})) ||
          can_be_added(listing.name))
        append(event);
    } catch (const Error&) {
      continue;  // PAPI lists only what this machine can count
    }
  }
}

int EventRegistry::next_listed(int event) {
  const std::lock_guard lock(mutex_);
  list_events();
  if (event == COUNTWISE_NO_EVENT) return first_listed_;
  const Entry& found = entry(event);
  return (found.listed_as == COUNTWISE_NO_EVENT ? found : entry(found.listed_as)).next_listed;
}

int EventRegistry::next_qualified(int event) {
  const std::lock_guard lock(mutex_);
  Entry& base = entry(event);
  if (base.listed_as != COUNTWISE_NO_EVENT || base.knows_qualifiers) return base.next_qualified;
  base.knows_qualifiers = true;
  int* link = &base.next_qualified;
  for (const Qualifier& qualifier : session_->library().catalog().qualifiers_of(base.name)) {
    const std::string name = base.name + ':' + qualifier.name;
    const bool is_mask = qualifier.name.find('=') == std::string::npos;
    if (base.needs_trial && is_mask && !can_be_added(name)) continue;
    const int qualified = enter(name);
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
