#include "render/page_data.hpp"

namespace countwise {
namespace {

// These keep the page small, and quick to make.
constexpr std::size_t most_own_members = 64, most_own_hosts = 8, most_ranks_of_hosts = 1024;
constexpr std::size_t most_own_bytes = 2'500'000;

struct OwnGroup {
  Json key;
  MemberGroup members{};
};

// A host comes just after the first of its ranks.
std::vector<OwnGroup> own_groups(const Job& job, const std::vector<const JobMember*>& by_interest) {
  std::map<std::string_view, MemberGroup> hosts;
  if (job.has_ranks() && job.hosts() > 1) {
    for (const JobMember& member : job.members) hosts[member.process->host].push_back(&member);
  }
  std::vector<OwnGroup> groups;
  std::set<int> members;
  std::size_t hosts_taken = 0, their_ranks = 0;
  for (const JobMember* const member : by_interest) {
    if (members.size() < most_own_members && members.insert(member->number).second)
      groups.push_back({Json{{"member", member->number}}, {member}});
    const auto host = hosts.extract(member->process->host);
    if (host && ++hosts_taken <= most_own_hosts &&
        (their_ranks += host.mapped().size()) <= most_ranks_of_hosts)
      groups.push_back({Json{{"host", host.key()}}, host.mapped()});
  }
  return groups;
}

}  // namespace

Json page_own_sections(const Report& report, PageReadings& readings,
                       const std::vector<const JobMember*>& by_interest) {
  Json list = Json::array();
  if (!report.time && !report.roofline && !report.timeline && report.profile.empty()) return list;
  const std::vector<OwnGroup> groups = own_groups(report.job, by_interest);
  std::vector<MemberGroup> members;
  std::ranges::transform(groups, std::back_inserter(members), &OwnGroup::members);
  const std::vector<std::optional<Report>> reports = reports_on(report, members);
  std::size_t bytes = 0;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::optional<Report>& own = reports[group];
    if (!own) continue;
    Json sections = page_sections(*own, readings, true);
    if ((bytes += json_line(sections).size()) > most_own_bytes) break;
    sections.update(groups[group].key);
    list.push_back(std::move(sections));
  }
  return list;
}

}  // namespace countwise
