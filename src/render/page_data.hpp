#pragma once

#include <nlohmann/json.hpp>

#include "analysis/report.hpp"
#include "core/json.hpp"

// The parts of a report's page, as web/src/data.d.ts describes them.
namespace countwise {

// Gives each distinct item a position in a list, so that what repeats is written once.
class JsonList {
 public:
  std::size_t position_of(const std::string& key, const std::function<Json()>& make) {
    const auto [entry, is_new] = positions_.try_emplace(key, items_.size());
    if (is_new) items_.push_back(make());
    return entry->second;
  }
  std::size_t position_of(const std::string& text) {
    return position_of(text, [&] { return Json(text); });
  }
  const Json& items() const { return items_; }

 private:
  std::map<std::string, std::size_t> positions_;
  Json items_ = Json::array();
};

class PageReadings {
 public:
  Json amount(const ValueDefinition& definition, const Value& value);
  // In the order of their tree.
  Json of(const NamedValues& values);
  // Its times, calls and readings.
  Json of(const Region& region, bool has_readings = true);
  // What the readings refer to by position.
  void add_lists(Json& page) const;

 private:
  JsonList definitions_;
  JsonList reasons_;
};

template <typename Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

// Null unless there are ranks, runs or subtotals.
Json page_ranks(const Report& report, PageReadings& readings);
// The sections that are not made of readings: the time, the roofline, the timeline, the samples and the data.
Json page_sections(const Report& report, PageReadings& readings, bool is_brief = false);
// The same for each of the members and hosts that there is room for. They are tried in that order.
Json page_own_sections(const Report& report, PageReadings& readings,
                       const std::vector<const JobMember*>& by_interest);
// The page of one rank or host is `brief`, since there are many.
Json page_profile(const Report& report, bool is_brief);
// Null unless "countwise profile" made the result.
Json page_time(const Report& report, PageReadings& readings, bool is_brief);
Json page_splits(const std::vector<TimeSplit>& splits);

}  // namespace countwise
