#pragma once

#include <deque>
#include <functional>
#include <span>
#include <unordered_map>

#include "catalog/provider.hpp"

namespace countwise::catalog {

// The views point into a built-in table, or into text that the EventTable keeps.
struct EventRow {
  std::string_view name;
  std::string_view codes;  // alternatives separated by spaces, each as Pmus::encode() takes it
  std::string_view description;
  const Pmu* pmu = nullptr;
  double factor = 1;
};

// Events by name, in any letter case. It is filled on first use, and an event is encoded only when asked for.
class EventTable : public EventProvider {
 public:
  using Loader = std::function<void(EventTable&)>;

  EventTable(Pmus& pmus, Loader loader, std::vector<std::string> prefixes = {});

  std::optional<Codes> find(const EventName& name) override;
  std::optional<std::string> description_of(const EventName& name) override;
  std::vector<EventListing> list() override;
  std::size_t most_listed() override;
  std::vector<std::string> prefixes() override { return prefixes_; }

  // Those of exactly that name, on every PMU. None if it is unknown.
  Encodings encodings_of(std::string_view name);

  // For loaders. add() is false, and changes nothing, if that PMU already has the name.
  bool add(const EventRow& row);
  void set_factor(std::string_view name, double factor);
  // NAME_ALT is then an alternative to NAME even if it is described otherwise.
  void trust_suffixes() { trusts_suffixes_ = true; }
  std::string_view keep(std::string text);
  const Pmu* keep(const Pmu& pmu);

 private:
  struct AnyCase {
    std::size_t operator()(std::string_view name) const;
    bool operator()(std::string_view left, std::string_view right) const;
  };
  struct Match {
    const EventRow* row;
    std::span<const std::string_view> qualifiers;
  };

  void load();
  std::optional<Match> match(const EventName& name);

  Pmus& pmus_;
  Loader loader_;
  bool loaded_ = false;
  bool trusts_suffixes_ = false;
  std::vector<std::string> prefixes_;
  std::vector<EventRow> rows_;
  std::unordered_multimap<std::string_view, std::size_t, AnyCase, AnyCase> index_;
  std::deque<std::string> texts_;
  std::deque<Pmu> other_pmus_;
};

// Sets the fields that qualifiers such as libpfm4's "c=1" or perf's "cmask=1" name.
void set_qualifier_fields(Pmus& pmus, Encodings& encodings, std::span<const std::string_view> qualifiers,
                          std::string_view event);

// The codes in the CPU's file, which come before those of any other table.
EventTable preferred_codes(Pmus& pmus);
// libpfm4's Power and Arm events, with our additions. Empty for any other CPU.
EventTable native_table(Pmus& pmus);
// Arm's architectural events, for a core that has no table of its own.
EventTable architectural_table(Pmus& pmus);
// The core PMUs' events in sysfs.
EventTable sysfs_table(Pmus& pmus);
EventTable pmu_events_table(Pmus& pmus, const std::string& folder);
// The events in those files of PMUs outside the cores.
EventTable shared_pmu_events_table(Pmus& pmus, const std::string& folder);
EventTable user_table(Pmus& pmus, const std::vector<std::string>& files);

// Every PMU's events in sysfs, as "pmu/event/".
std::vector<EventListing> list_sysfs_events(Pmus& pmus, const std::vector<Pmu>& which);
std::string sysfs_description(const Pmu& pmu, std::string_view terms);

}  // namespace countwise::catalog
