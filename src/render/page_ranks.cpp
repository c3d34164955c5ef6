#include <bit>
#include <cmath>

#include "analysis/member_series.hpp"
#include "analysis/slices.hpp"
#include "render/page_data.hpp"
#include "store/members.hpp"

namespace countwise {
namespace {

// These keep the page of 100,000 ranks under 10 MB.
constexpr std::size_t most_series_numbers = 800'000;
constexpr std::size_t most_slice_readings = 30'000;
constexpr std::size_t series_numbers_as_large_as_a_reading = 32;
constexpr std::size_t fewest_series = 3;
constexpr std::size_t most_functions_of_a_slice = 10;
constexpr std::size_t most_marked_outliers = 200;
constexpr std::size_t most_missing_tiles = 100'000;

// Base64 of little-endian floats, which is a third of the size of their decimals, and is read only when used.
std::string packed_floats(const std::vector<float>& numbers) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  std::uint32_t waiting = 0;
  int bits = 0;
  for (const float number : numbers) {
    for (int shift = 0; shift < 32; shift += 8) {
      waiting = waiting << 8 | (std::bit_cast<std::uint32_t>(number) >> shift & 0xff);
      for (bits += 8; bits >= 6; bits -= 6) text += digits[waiting >> (bits - 6) & 0x3f];
    }
  }
  if (bits > 0) text += digits[waiting << (6 - bits) & 0x3f];
  return text;
}

// The ranks, runs or subtotals, as columns.
class PageMembers {
 public:
  void add(int number, const std::string& host, const std::string& place, const std::string& fault) {
    if (!fault.empty()) faults_.push_back({numbers_.size(), fault_texts_.position_of(fault)});
    position_of_[number] = numbers_.size();
    numbers_.push_back(number);
    host_of_.push_back(hosts_.position_of(host));
    place_of_.push_back(places_.position_of(place));
  }

  std::size_t size() const { return numbers_.size(); }

  Json columns() const {
    return {{"numbers", numbers_},       {"hosts", hosts_.items()}, {"hostOf", host_of_},
            {"places", places_.items()}, {"placeOf", place_of_},    {"faults", fault_texts_.items()},
            {"faultOf", faults_}};
  }

  Json series_json(const Report& report, const MemberSeries& series) const {
    constexpr std::array kinds{"elapsed", "computing", "waiting", "io", "cpu", "region", "value"};
    const ValueDefinition& definition = series.definition;
    const Range& range = *series.range;
    const std::vector<Status> statuses = statuses_in(report, series);
    std::vector<float> numbers(size(), NAN);
    std::string codes(size(), '0');
    for (std::size_t index = 0; index < statuses.size(); ++index) {
      const auto found = position_of_.find(range.by_member[index].first);
      if (found == position_of_.end()) continue;
      numbers[found->second] = static_cast<float>(range.by_member[index].second * definition.scale);
      codes[found->second] = static_cast<char>('0' + static_cast<int>(statuses[index]));
    }
    if (std::ranges::count(statuses, statuses.front()) == std::ssize(statuses))
      codes = std::to_string(static_cast<int>(statuses.front()));
    const std::span outliers(range.outliers);
    return {{"name", definition.name},
            {"unit", definition.unit},
            {"isWhole", definition.is_count && definition.scale == 1},
            {"kind", kinds.at(static_cast<std::size_t>(series.kind))},
            {"region", series.region == nullptr ? Json() : Json(series.region->label)},
            {"differs", series.differs()},
            {"lowest", range.minimum * definition.scale},
            {"mean", range.mean * definition.scale},
            {"highest", range.maximum * definition.scale},
            {"outliers", outliers.first(std::min(outliers.size(), most_marked_outliers))},
            {"statuses", codes},
            {"numbers", packed_floats(numbers)}};
  }

 private:
  std::vector<int> numbers_;
  std::map<int, std::size_t> position_of_;
  JsonList hosts_, places_, fault_texts_;
  std::vector<std::size_t> host_of_, place_of_;
  std::vector<std::array<std::size_t, 2>> faults_;
};

PageMembers page_members(const Report& report) {
  PageMembers members;
  const Job& job = report.job;
  if (!job.is_merged) {
    for (const Part& part : report.subtotals) {
      const std::optional<int> package = part.location->package;
      members.add(static_cast<int>(members.size()),
                  package ? "package " + std::to_string(*package) : job.facts.host, name_of(*part.location),
                  "");
    }
    return members;
  }
  for (const JobMember& member : job.members) {
    const Process& process = *member.process;
    std::string place = process.rank && !process.rank->cpus.empty() ? "CPU " + process.rank->cpus : "";
    if (process.rank && process.rank->package && process.platform.packages > 1)
      place += " in package " + std::to_string(*process.rank->package);
    const std::string fault = !member.cut_off.empty() ? "cut off: " + member.cut_off
                              : process.has_failed()
                                  ? "failed with status " + std::to_string(process.exit_status.value_or(0))
                                  : "";
    members.add(member.number, process.host, place, fault);
  }
  for (const int number : std::span(job.missing).first(std::min(job.missing.size(), most_missing_tiles)))
    members.add(number, "(missing)", "", "missing");
  return members;
}

Json slice_functions(const Report& report, const Slice& slice) {
  constexpr std::size_t longest_name = 300;
  Json events = Json::array();
  for (auto functions : slice.functions) {
    const Hits all = report.profile[events.size()].total;
    std::ranges::stable_sort(functions, std::greater(), [](const auto& each) { return each.second; });
    functions.resize(std::min(functions.size(), most_functions_of_a_slice));
    Json& list = events.emplace_back(Json::array());
    for (const auto& [function, share] : functions) {
      list.push_back({{"name", frame_name(function->first).substr(0, longest_name)},
                      {"share", share},
                      {"overall", function->second.hits.share_of(all)}});
    }
  }
  return events;
}

// The first `most` of the distinct keys, each with its slice.
Json keyed_slices(const Report& report, PageReadings& readings, std::size_t most,
                  const std::vector<const JobMember*>& by_interest,
                  const std::function<std::string(const JobMember&)>& key_of) {
  std::map<std::string, std::size_t> position_of;
  for (const JobMember* const member : by_interest) {
    if (position_of.size() < most) position_of.try_emplace(key_of(*member), position_of.size());
  }
  const std::vector<Slice> slices = slices_of(report, position_of.size(), [&](const JobMember& member) {
    const auto found = position_of.find(key_of(member));
    return found == position_of.end() ? std::nullopt : std::optional(found->second);
  });
  Json list = Json::array();
  for (const auto& [key, position] : position_of) {
    Json regions = Json::array();
    for (const Region& region : slices[position].regions) regions.push_back(readings.of(region));
    const Slice& slice = slices[position];
    list.push_back({{"key", key},
                    {"readings", readings.of(slice.values)},
                    {"regions", std::move(regions)},
                    {"functions", slice_functions(report, slice)},
                    {"split", slice.split.parts()},
                    {"byThread", page_splits(slice.by_thread)}});
  }
  return list;
}

// Those that a reader is likeliest to choose come first: each series' extremes, and then its outliers.
std::vector<const JobMember*> members_by_interest(const Job& job, std::span<const MemberSeries> all) {
  std::vector<const JobMember*> order;
  const auto add = [&](int number) {
    const auto found = std::ranges::lower_bound(job.members, number, {}, &JobMember::number);
    if (found != job.members.end() && found->number == number) order.push_back(&*found);
  };
  for (const MemberSeries& series : all) {
    add(series.range->highest_member);
    add(series.range->lowest_member);
  }
  for (const MemberSeries& series : all) std::ranges::for_each(series.range->outliers, add);
  for (const JobMember& member : job.members) order.push_back(&member);
  return order;
}

void add_slices(Json& ranks, const Report& report, PageReadings& readings,
                std::span<const MemberSeries> series, std::size_t room) {
  std::size_t in_each = 2 + report.values.size() + report.resources.size() +
                        2 * most_functions_of_a_slice * report.profile.size();
  if (!report.time.ranks.empty()) in_each += report.time.ranks.front().threads.size();
  for (const Region& region : report.regions.regions) in_each += 1 + region.values.size();
  const std::vector<const JobMember*> order = members_by_interest(report.job, series);
  ranks["own"] = page_own_sections(report, readings, order);
  // A host's readings have ranges, which make them twice as large.
  const std::size_t hosts = report.job.has_ranks() ? report.job.hosts() : 0;
  const std::size_t most_hosts = hosts > 1 ? std::min(hosts, room / in_each / 4) : 0;
  ranks["hostSlices"] = keyed_slices(report, readings, most_hosts, order,
                                     [](const JobMember& member) { return member.process->host; });
  ranks["slices"] = keyed_slices(report, readings, room / in_each - 2 * most_hosts, order,
                                 [](const JobMember& member) { return std::to_string(member.number); });
}

}  // namespace

Json page_ranks(const Report& report, PageReadings& readings) {
  const PageMembers members = page_members(report);
  if (members.size() == 0) return {};
  const std::vector<MemberSeries> all = member_series_of(report);
  const auto kept = std::span(all).first(
      std::min(all.size(), std::max(fewest_series, most_series_numbers / members.size())));
  Json ranks = members.columns();
  ranks["noun"] = report.job.is_merged ? report.job.noun() : "part";
  ranks["seriesLeftOut"] = all.size() - kept.size();
  Json series = Json::array();
  for (const MemberSeries& each : kept) series.push_back(members.series_json(report, each));
  ranks["series"] = std::move(series);
  const std::size_t room = most_slice_readings - std::min(kept.size() * members.size(), most_series_numbers) /
                                                     series_numbers_as_large_as_a_reading;
  if (report.job.is_merged) {
    add_slices(ranks, report, readings, kept, room);
    return ranks;
  }
  ranks["own"] = ranks["hostSlices"] = ranks["slices"] = Json::array();
  const std::size_t most_parts = room / (1 + report.subtotals.front().values.size());
  for (std::size_t part = 0; part < std::min(report.subtotals.size(), most_parts); ++part) {
    ranks["slices"].push_back({{"key", std::to_string(part)},
                               {"readings", readings.of(report.subtotals[part].values)},
                               {"regions", nullptr}});
  }
  return ranks;
}

}  // namespace countwise
