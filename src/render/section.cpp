#include "render/section.hpp"

#include <algorithm>
#include <cmath>

#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise {

std::vector<std::string> reasons_in(const NamedValues& values) {
  std::map<std::pair<Status, std::string>, std::vector<std::string>> names;
  for (const NamedValue& named : values) {
    const Value& value = named.value;
    if (value.reason == Reason::none) continue;
    // So that one cause takes one line.
    std::string reason = value.explanation();
    if (reason.starts_with(named.definition->name + " needs "))
      reason.replace(0, named.definition->name.size(), "it");
    names[{value.status, reason}].push_back(named.definition->name);
  }
  std::vector<std::string> reasons;
  for (const auto& [key, those] : names) {
    const auto& [status, reason] = key;
    const std::string_view verdict = status == Status::not_measured ? "not measured" : name_of(status);
    reasons.push_back(
        formatted("{}: {}: {}{}", first_few(those), verdict, reason, reason.ends_with('.') ? "" : "."));
  }
  return reasons;
}

std::string outliers_text(const Range& range) {
  std::vector<std::string> outliers;
  outliers.reserve(range.outliers.size());
  for (const int rank : range.outliers) outliers.push_back(std::to_string(rank));
  return first_few(outliers);
}

Style style_of(const Value& value) {
  if (value.is_elsewhere()) return Style::faint;
  if (value.status == Status::exact) return Style::good;
  return value.status == Status::estimated ? Style::warning : Style::bad;
}

std::string exclusive_mark(const Value& inclusive, const Value& own) {
  if (own.status <= inclusive.status || own.status == Status::not_measured) return {};
  return formatted("({}) ", name_of(own.status));
}

std::string headline_of(const Job& job) {
  const Process& facts = job.facts;
  std::string where;
  if (job.is_merged) {
    where = formatted("{}{}{}, ", job.missing.empty() ? "" : formatted("{} of ", job.members.size()),
                      counted(job.members.size() + job.missing.size(), job.noun()),
                      job.hosts() == 0 ? "" : " on " + counted(job.hosts(), "host"));
  } else if (facts.rank) {
    const std::string size = facts.rank->size > 0 ? formatted(" of {}", facts.rank->size) : "";
    where = formatted("rank {}{} on {}, ", facts.rank->number, size, facts.host);
  } else if (job.member_of.size() > 1) {
    where = formatted("{} processes, ", job.member_of.size());
  }
  std::string headline =
      formatted("{}{}{}{}", facts.subject, facts.subject.empty() ? "" : ": ", where,
                job.has_seconds() ? formatted("{:.3f} s", facts.seconds) : "time not measured");
  if (facts.user_seconds && facts.system_seconds)
    headline += formatted(" ({:.3f} user, {:.3f} system)", *facts.user_seconds, *facts.system_seconds);
  return headline;
}

std::string whole_of_regions(const RegionTree& tree) {
  return formatted(
      "Shares are of the {:.3f} thread-seconds in regions, which is the time of all threads added up.{}",
      tree.thread_seconds, tree.job.caveat());
}

Table roofline_table(const Roofline& roofline) {
  Table table{{{"Roofline"},
               {"GFLOP/s", Content::number},
               {"FLOP/B", Content::number},
               {"Cores", Content::number},
               {"Attainable", Content::number},
               {"Share", Content::number},
               {"Roof"},
               {"Status"}},
              {}};
  for (const RooflinePoint& point : roofline.points) {
    table.rows.push_back({point.name(), number_text(point.gflops, false),
                          std::isinf(point.intensity) ? "no traffic" : number_text(point.intensity, false),
                          std::to_string(point.cores), number_text(point.attainable(), false),
                          share_text(point.share()), point.roof(),
                          point.is_estimated ? "estimated" : "exact"});
  }
  return table;
}

}  // namespace countwise
