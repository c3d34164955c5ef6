#include "render/breakdown_report.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

Table breakdown_table(const Breakdown& breakdown, const BreakdownTitles& titles) {
  TimePart whole{.name = "the whole run"};
  for (const TimePart& part : breakdown.parts) {
    whole.before += part.before;
    whole.after += part.after;
  }
  // One unit and one precision for all, so that the columns can be added up by eye.
  const double longest = std::max(whole.before, whole.after), scale = longest < 1 ? 1000 : 1;
  const int digits = longest * scale >= 100 ? 1 : longest * scale >= 10 ? 2 : 3;
  const auto title = [&](const char* word) {
    return Column{formatted("{} ({})", word, longest < 1 ? "ms" : "s"), Content::number};
  };
  const std::string_view noun = noun_of(breakdown.kind);
  Table table{{title(titles.before),
               title(titles.after),
               title(titles.difference),
               {"Interval", Content::number},
               {upper_case(noun.substr(0, 1)) + std::string(noun.substr(1))}},
              {}};
  const auto add = [&](const TimePart& part, Style style) {
    table.rows.push_back(
        {formatted("{:.{}f}", scale * part.before, digits),
         formatted("{:.{}f}", scale * part.after, digits),
         formatted("{:+.{}f}", scale * part.difference(), digits),
         {part.error ? formatted("+-{:.{}f}", scale * *part.error, digits) : "", Style::faint},
         {part.is_rest ? formatted("({})", part.name)
          : part.rank  ? formatted("{}, in rank {}", part.name, *part.rank)
                       : part.name,
          style}});
  };
  for (const TimePart& part : breakdown.parts) add(part, part.is_rest ? Style::faint : Style::plain);
  add(whole, Style::heading);
  if (breakdown.parts.front().error) return table;
  table.columns.erase(table.columns.begin() + 3);
  for (std::vector<TableCell>& row : table.rows) row.erase(row.begin() + 3);
  return table;
}

Json breakdowns_json(const std::vector<Breakdown>& breakdowns, const BreakdownTitles& titles) {
  constexpr std::array codes{"activity", "region", "mpi-site", "openmp-region", "function"};
  Json all = Json::array();
  for (const Breakdown& breakdown : breakdowns) {
    Json parts = Json::array();
    for (const TimePart& part : breakdown.parts) {
      parts.push_back({{"name", as_utf8(part.name)},
                       {lower_case(titles.before), part.before},
                       {lower_case(titles.after), part.after},
                       {lower_case(titles.difference), part.difference()},
                       {"error", json_if_known(part.error)},
                       {"rank", part.rank ? Json(*part.rank) : Json()},
                       {"rest", part.is_rest}});
    }
    all.push_back({{"by", codes.at(static_cast<std::size_t>(breakdown.kind))},

                   {"parts", std::move(parts)}});
  }
  return all;
}

Json study_findings_json(const std::vector<Finding>& findings) {
  Json all = Json::array();
  for (const Finding& finding : findings) {
    all.push_back({{"code", finding.code},
                   {"text", as_utf8(finding.text)},
                   {"seconds", json_if_known(finding.seconds)},
                   {"next", text_or_null(finding.next)}});
  }
  return all;
}

Json json_if_known(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

}  // namespace countwise
