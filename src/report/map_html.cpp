#include "report/map_html.hpp"

#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "report/html.hpp"

namespace countwise {
namespace {

// These keep the page of a huge job to a size that a browser opens.
constexpr std::size_t max_map_numbers = 1'000'000;
constexpr std::size_t max_missing_tiles = 1024;

// With each run of digits widened, so that node9 comes before node10.
std::string in_natural_order(const std::string& host) {
  constexpr std::size_t widest = 20;
  std::string key;
  for (std::size_t at = 0; at < host.size();) {
    const std::size_t digits = std::min(host.find_first_not_of("0123456789", at), host.size()) - at;
    if (digits > 0) key.append(widest - std::min(digits, widest), '0');
    key.append(host, at, std::max<std::size_t>(digits, 1));
    at += std::max<std::size_t>(digits, 1);
  }
  return key;
}

// Ranks or CPUs, in boxes for their hosts and packages, to be coloured by one value at a time.
class Map {
 public:
  void add_tile(const std::string& host, std::optional<int> package, std::string_view label,
                std::string_view name, bool is_cut_off) {
    boxes_[{in_natural_order(host), host}][package] +=
        formatted("<span class=\"tile{}\" data-index=\"{}\" data-name=\"{}\">{}</span>\n",
                  is_cut_off ? " cut" : "", tiles_++, escaped(name), escaped(label));
  }

  // `numbers` are in the order of the tiles.
  void add_choice(const std::string& prefix, const ValueDefinition& definition,
                  const std::vector<double>& numbers, const std::vector<int>& outliers) {
    numbers_ += numbers.size();
    if (numbers_ > max_map_numbers && !choices_.empty()) return;
    choices_ += "<option data-values=\"";
    for (const double number : numbers)
      choices_ += std::isnan(number) ? "," : formatted("{:.6g},", number * definition.scale);
    choices_ += "\" data-outliers=\"";
    for (const int rank : outliers) choices_ += formatted("{},", rank);
    choices_ += formatted("\">{}{}</option>\n", escaped(prefix + definition.name),
                          definition.unit.empty() ? "" : escaped(" (" + definition.unit + ")"));
  }

  std::string html(std::string_view title) const {
    if (tiles_ == 0 || choices_.empty()) return {};
    std::string hosts;
    for (const auto& [host, packages] : boxes_) {
      hosts += formatted("<fieldset class=\"host\"><legend>{}</legend>\n", escaped(host.second));
      for (const auto& [package, tiles] : packages) {
        hosts += package
                     ? formatted("<fieldset class=\"package\"><legend>package {}</legend>\n{}</fieldset>\n",
                                 *package, tiles)
                     : formatted("<div class=\"package\">\n{}</div>\n", tiles);
      }
      hosts += "</fieldset>\n";
    }
    return formatted(R"(<h2>{}</h2>
<label>Colour by <select id="choice">
{}</select></label>
<span id="low"></span> <span class="scale"></span> <span id="high"></span>
<span class="faint">&nbsp; Outlined: an outlier. Dashed: cut off. Hatched: not measured.{}</span>
<div id="map">
{}</div>
)",
                     title, choices_, numbers_ > max_map_numbers ? " Only the first values are offered." : "",
                     hosts);
  }

 private:
  std::map<std::pair<std::string, std::string>, std::map<std::optional<int>, std::string>> boxes_;
  std::string choices_;
  std::size_t tiles_ = 0;
  std::size_t numbers_ = 0;
};

Map map_of_ranks(const Report& report) {
  Map map;
  for (const RankSummary& rank : report.ranks) {
    const std::string binding = rank.cpus.empty() ? "" : " on CPU " + rank.cpus;
    map.add_tile(rank.host, rank.package, std::to_string(rank.number),
                 formatted("{} {}{}", report.noun, rank.number, binding), !rank.cut_off.empty());
  }
  for (std::size_t index = 0; index < std::min(report.missing.size(), max_missing_tiles); ++index) {
    const std::string number = std::to_string(report.missing[index]);
    map.add_tile("(missing)", std::nullopt, number, "rank " + number, true);
  }
  const auto add_choices = [&](const std::string& prefix, const std::vector<Range>& ranges) {
    for (std::size_t index = 0; index < ranges.size(); ++index) {
      map.add_choice(prefix, report.result.definitions[index], ranges[index].by_rank, ranges[index].outliers);
    }
  };
  add_choices("", report.ranges);
  for (std::size_t index = 0; index < report.region_ranges.size(); ++index) {
    const std::string prefix = report.result.regions[index].name + ": ";
    map.add_choice(prefix, {.name = "time", .unit = "s"}, report.region_times[index].by_rank,
                   report.region_times[index].outliers);
    add_choices(prefix, report.region_ranges[index]);
  }
  return map;
}

std::vector<double> numbers_in(const std::vector<Subtotal>& subtotals, std::size_t index) {
  std::vector<double> numbers;
  for (const Subtotal& subtotal : subtotals) {
    const Value& value = subtotal.values[index];
    numbers.push_back(value.status == Status::not_measured ? NAN : value.value);
  }
  return numbers;
}

Map map_of_subtotals(const Result& result) {
  Map map;
  for (const Subtotal& subtotal : result.subtotals) {
    const std::string_view name = subtotal.name;
    map.add_tile(result.host, subtotal.package, name.substr(name.find(' ') + 1), name, false);
  }
  for (std::size_t index = 0; index < result.values.size(); ++index) {
    map.add_choice("", result.definitions[index], numbers_in(result.subtotals, index), {});
  }
  return map;
}

}  // namespace

std::string map_html(const Report& report) {
  return report.is_merged() ? map_of_ranks(report).html(report.is_mean() ? "Runs" : "Ranks")
                            : map_of_subtotals(report.result).html("Map");
}

}  // namespace countwise
