#include "catalog/event_table.hpp"

#include <algorithm>
#include <array>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise::catalog {
namespace {

// How libpfm4 names a Power event's codes for other counters.
constexpr std::array<std::string_view, 4> alternative_suffixes{"_ALT", "_ALT2", "_ALT3", "_ALT4"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> libpfm_field_names{
    {{"c", "cmask"}, {"e", "edge"}, {"i", "inv"}, {"t", "any"}, {"intx", "in_tx"}, {"intxcp", "in_tx_cp"}}};

std::string full_description(const EventRow& row) {
  std::string text(row.description);
  if (row.factor == 1) return text;
  // First, because PAPI cuts long descriptions short.
  return formatted("[Factor {0:g}: each count stands for {0:g} occurrences] {1}", row.factor, text);
}

// Where the prefix is libpfm4's name for one kind of core, drops the other kinds.
void keep_to_prefix(const Pmus& pmus, Encodings& encodings, std::string_view prefix) {
  for (const Pmu& core : pmus.cores()) {
    if (!equal_ignoring_case(libpfm_name_of(pmus.machine(), core), prefix)) continue;
    std::erase_if(encodings, [&](const Encoding& encoding) { return encoding.pmu != core.name; });
    return;
  }
}

}  // namespace

std::size_t EventTable::AnyCase::operator()(std::string_view name) const {
  constexpr unsigned case_bit = 0x20;
  std::size_t hash = 0;
  for (const char letter : name) hash = hash * 33 + (static_cast<unsigned char>(letter) | case_bit);
  return hash;
}

bool EventTable::AnyCase::operator()(std::string_view left, std::string_view right) const {
  return equal_ignoring_case(left, right);
}

EventTable::EventTable(Pmus& pmus, Loader loader, std::vector<std::string> prefixes)
    : pmus_(pmus), loader_(std::move(loader)), prefixes_(std::move(prefixes)) {}

void EventTable::load() {
  if (loaded_) return;
  // An earlier try may have stopped at an error, which must then be given again.
  rows_.clear();
  index_.clear();
  texts_.clear();
  other_pmus_.clear();
  loader_(*this);
  loaded_ = true;
}

bool EventTable::add(const EventRow& row) {
  const auto [first, end] = index_.equal_range(row.name);
  const auto on_same_pmu = [&](const auto& entry) { return rows_[entry.second].pmu == row.pmu; };
  if (std::any_of(first, end, on_same_pmu)) return false;
  index_.emplace(row.name, rows_.size());
  rows_.push_back(row);
  return true;
}

void EventTable::set_factor(std::string_view name, double factor) {
  for (auto [entry, end] = index_.equal_range(name); entry != end; ++entry)
    rows_[entry->second].factor = factor;
}

std::string_view EventTable::keep(std::string text) {
  return texts_.emplace_back(std::move(text));
}

const Pmu* EventTable::keep(const Pmu& pmu) {
  const auto same_name = [&](const Pmu& other) { return other.name == pmu.name; };
  const auto core = std::find_if(pmus_.cores().begin(), pmus_.cores().end(), same_name);
  if (core != pmus_.cores().end()) return &*core;
  const auto other = std::find_if(other_pmus_.begin(), other_pmus_.end(), same_name);
  return other != other_pmus_.end() ? &*other : &other_pmus_.emplace_back(pmu);
}

// perf's "A.B" is libpfm4's "A:B", so the event is the longest run of parts that the table has.
std::optional<EventTable::Match> EventTable::match(const EventName& name) {
  const auto is_prefix = [&](const std::string& prefix) { return equal_ignoring_case(prefix, name.prefix); };
  if (!name.prefix.empty() && std::none_of(prefixes_.begin(), prefixes_.end(), is_prefix))
    return std::nullopt;
  load();
  std::optional<Match> longest;
  std::string dotted;
  for (std::size_t used = 0; used < name.parts.size(); dotted += '.') {
    dotted += name.parts[used++];
    if (const auto entry = index_.find(dotted); entry != index_.end()) {
      longest = Match{&rows_[entry->second], std::span(name.parts).subspan(used)};
    }
  }
  return longest;
}

Encodings EventTable::encodings_of(std::string_view name) {
  load();
  Encodings encodings;
  for (auto [entry, end] = index_.equal_range(name); entry != end; ++entry) {
    const EventRow& row = rows_[entry->second];
    for (const std::string_view code : split(row.codes, ' ')) {
      encodings.push_back(pmus_.encode(*row.pmu, code, name));
    }
  }
  return encodings;
}

std::optional<Codes> EventTable::find(const EventName& name) {
  const std::optional<Match> found = match(name);
  if (!found) return std::nullopt;
  const EventRow& row = *found->row;
  Codes event{encodings_of(row.name), row.factor};
  if (pmus_.machine().architecture == "powerpc") {
    for (const std::string_view suffix : alternative_suffixes) {
      const auto other = index_.find(std::string(row.name).append(suffix));
      if (other == index_.end()) continue;
      // Some of Power9's are other events, in spite of their names.
      if (!trusts_suffixes_ && rows_[other->second].description != row.description) continue;
      const Encodings others = encodings_of(other->first);
      event.encodings.insert(event.encodings.end(), others.begin(), others.end());
    }
  }
  if (!name.prefix.empty() && pmus_.cores().size() > 1) keep_to_prefix(pmus_, event.encodings, name.prefix);
  if (event.encodings.empty()) return std::nullopt;
  set_qualifier_fields(pmus_, event.encodings, found->qualifiers, name.text);
  return event;
}

std::optional<std::string> EventTable::description_of(const EventName& name) {
  const std::optional<Match> found = match(name);
  return found ? std::optional(full_description(*found->row)) : std::nullopt;
}

std::vector<EventListing> EventTable::list() {
  load();
  std::vector<EventListing> listing;
  listing.reserve(rows_.size());
  for (const EventRow& row : rows_) {
    // Once, however many kinds of core have it.
    if (&rows_[index_.find(row.name)->second] != &row) continue;
    listing.push_back({std::string(row.name), full_description(row)});
  }
  return listing;
}

std::size_t EventTable::most_listed() {
  load();
  return rows_.size();
}

void set_qualifier_fields(Pmus& pmus, Encodings& encodings, std::span<const std::string_view> qualifiers,
                          std::string_view event) {
  for (const std::string_view qualifier : qualifiers) {
    Term term(qualifier);
    // Without a value only libpfm4's short names count: a unit mask called ANY is not the field "any".
    bool names_field = term.value.has_value();
    for (const auto& [libpfm_name, field] : libpfm_field_names) {
      if (term.key != libpfm_name) continue;
      term.key = field;
      names_field = true;
    }
    for (Encoding& encoding : encodings) {
      if (!names_field || !pmus.has_field(encoding.pmu, term.key)) throw bad_qualifier(event, qualifier);
      pmus.set_field(encoding, term, event);
    }
  }
}

}  // namespace countwise::catalog
