#include "analysis/breakdown.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/matched_functions.hpp"
#include "analysis/serial_rank.hpp"
#include "core/format.hpp"
#include "core/text.hpp"
#include "estimate/statistics.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_parts = 10;

// One run, divided in one way.
struct DividedRun {
  double elapsed = 0;
  SecondsByName parts{};
  double sample_seconds = 0;  // that one sample adds to a part
  std::optional<SerialWork> serial{};
  std::function<SecondsByName(int rank)> parts_of_rank{};  // set wherever `serial` may be
};
using Divider = std::function<DividedRun(std::size_t side, const Report& run)>;

// A thread's time adds up to the elapsed time, and that of many does not. The first thread is the one that
// has the serial parts, so it leads unless another did much more.
const SecondsByName& leading_thread(const std::map<int, SecondsByName>& threads) {
  const auto sum_of = [](const auto& thread) {
    double sum = 0;
    for (const auto& [name, seconds] : thread.second) sum += seconds;
    return sum;
  };
  const double most = sum_of(*std::ranges::max_element(threads, {}, sum_of));
  return std::ranges::find_if(threads, [&](const auto& thread) { return sum_of(thread) >= 0.75 * most; })
      ->second;
}

DividedRun by_region(std::size_t /*side*/, const Report& run) {
  const Job& job = run.regions.job;
  if (run.regions.regions.empty() || !job.facts.has_thread_seconds || job.facts.seconds <= 0) return {};
  std::map<int, std::map<int, SecondsByName>> members;
  for (const Region& region : run.regions.regions) {
    for (const Row* const row : region.by_thread) {
      if (region.name == others_name) continue;
      const int thread = run.dataset->locations[row->location].number;
      members[job.member_with(*run.dataset, *row)->number][thread][region.name] +=
          row->number(Role::own_seconds);
    }
  }
  SharesByPart shares;
  for (const auto& [member, threads] : members) {
    for (const auto& [name, seconds] : leading_thread(threads))
      shares[name][member] = seconds / job.facts.seconds;
  }
  DividedRun divided{.elapsed = job.facts.seconds, .serial = serial_work_in(job, run.time, shares)};
  divided.parts_of_rank = [members = std::move(members)](int rank) {
    return members.contains(rank) ? leading_thread(members.at(rank)) : SecondsByName();
  };
  for (const auto& [name, by_rank] : shares) {
    for (const auto& [rank, share] : by_rank)
      divided.parts[name] += share * job.facts.seconds / static_cast<double>(job.members.size());
  }
  return divided;
}

DividedRun by_activity(std::size_t /*side*/, const Report& run) {
  constexpr std::array names{"computing", "MPI", "OpenMP waiting", "idle threads", "I/O"};
  static_assert(names.size() == TimeSplit::names.size());
  const JobTime& time = run.time;
  if (!time || time.threads == 0) return {};
  DividedRun divided{time.job.facts.seconds};
  for (std::size_t part = 0; part < names.size(); ++part) {
    if (const std::optional<double> seconds = run.time.number(TimeSplit::names.at(part)))
      divided.parts[names.at(part)] = *seconds / time.threads;
  }
  return divided;
}

// Gives each of a run's sites with its seconds.
using SiteVisitor = std::function<void(const std::string& call, const CodeSite& site, double seconds)>;
using SiteSource = void (*)(const JobTime& time, const SiteVisitor& visit);

void mpi_sites_in(const JobTime& time, const SiteVisitor& visit) {
  for (const MpiSite& site : time.mpi_sites) visit(site.function, site.site, site.seconds / time.threads);
}

void openmp_regions_in(const JobTime& time, const SiteVisitor& visit) {
  for (const ParallelRegion& region : time.parallel_regions)
    visit("parallel", region.site, (region.busy + region.imbalance + region.scheduling) / time.threads);
}

// An edit moves the lines below it, so if each side has a site that the other lacks, they go by function.
Divider by_site(const std::array<const Study*, 2>& studies, SiteSource sites_in) {
  std::array<std::set<std::string>, 2> sites;
  for (std::size_t side = 0; side < sites.size(); ++side) {
    for (const Report& run : studies[side]->runs) {
      sites_in(run.time, [&](const std::string& call, const CodeSite& site, double /*seconds*/) {
        sites[side].insert(call + site.text());
      });
    }
  }
  const bool keeps_lines = studies[0]->ranks() != studies[1]->ranks() ||
                           std::ranges::includes(sites[0], sites[1]) ||
                           std::ranges::includes(sites[1], sites[0]);
  return [=](std::size_t /*side*/, const Report& run) -> DividedRun {
    if (!run.time || run.time.threads == 0) return {};
    DividedRun divided{run.time.job.facts.seconds};
    sites_in(run.time, [&](const std::string& call, const CodeSite& site, double seconds) {
      const std::string place = keeps_lines ? site.text() : without_clone_suffixes(site.function);
      const char* const link = keeps_lines && !site.file.empty() ? "at" : "in";
      divided.parts[place.empty() ? call : formatted("{} {} {}", call, link, place)] += seconds;
    });
    return divided;
  };
}

// A clock, or cycles, which the CPU time turns into seconds. Other events say nothing of time.
const EventProfile* timed_event_of(const Report& run) {
  const auto found = std::ranges::find_if(run.profile, [&](const EventProfile& event) {
    const std::string name = lower_case(event.name.substr(0, event.name.find(':')));
    const bool is_cycles = has_word("cycles cpu-cycles cpu_cycles papi_tot_cyc pm_cyc pm_run_cyc", name);
    return event.total.weight > 0 &&
           (event.unit == "ns" || (is_cycles && run.profile_job.facts.user_seconds));
  });
  return found == run.profile.end() ? nullptr : &*found;
}

DividedRun functions_of(const Report& run, const MatchedFunctions& matched, std::size_t side) {
  const EventProfile* const event = timed_event_of(run);
  if (event == nullptr) return {};
  const Process& facts = run.profile_job.facts;
  const double sampled_seconds =
      facts.user_seconds.value_or(0) + (facts.modes == "uk" ? facts.system_seconds.value_or(0) : 0);
  const double scale = (event->unit == "ns" ? 1e-9 : sampled_seconds / event->total.weight) /
                       static_cast<double>(std::max<std::size_t>(event->members, 1));
  std::map<int, SecondsByName> threads;
  const auto add = [&](int thread, const FunctionName& function, const Hits& hits) {
    threads[thread][matched.host_of(matched.name_of(side, function))] += scale * hits.weight;
  };
  int number = 0;
  for (const auto& [thread, functions] : event->threads) {
    for (const auto& [function, hits] : functions) add(number, function, hits);
    ++number;
  }
  for (const auto& [function, profile] : event->functions) {
    if (event->threads.empty()) add(0, function, profile.hits);
  }
  if (threads.empty()) return {};
  return {.elapsed = facts.seconds,
          .parts = leading_thread(threads),
          .sample_seconds = scale * event->total.weight /
                            static_cast<double>(std::max<std::uint64_t>(event->total.samples, 1))};
}

std::optional<SerialWork> serial_functions_in(const Report& run, const MatchedFunctions& matched,
                                              std::size_t side) {
  // With fewer, another rank may lack a function by chance.
  constexpr std::uint64_t fewest_own_samples = 8;
  const EventProfile* const event = timed_event_of(run);
  if (event == nullptr) return std::nullopt;
  const Job& job = run.profile_job;
  SharesByPart shares;
  for (const auto& [name, function] : event->functions) {
    if (function.spread.most < fewest_own_samples) continue;
    for (const auto& [process, share] : function.large_shares)
      shares[matched.host_of(matched.name_of(side, name))][job.members[job.member_of.at(process)].number] +=
          share;
  }
  return serial_work_in(job, run.time, shares);
}

Divider by_function(const std::array<const Study*, 2>& studies) {
  MatchedFunctions::Sides sides;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (const Report& run : studies[side]->runs) {
      if (const EventProfile* const event = timed_event_of(run)) sides[side].push_back(event);
    }
  }
  return [matched = MatchedFunctions(sides)](std::size_t side, const Report& run) {
    DividedRun divided = functions_of(run, matched, side);
    divided.serial = serial_functions_in(run, matched, side);
    divided.parts_of_rank = [&run, &matched, side](int rank) {
      const auto member = std::ranges::find(run.profile_job.members, rank, &JobMember::number);
      if (member == run.profile_job.members.end()) return SecondsByName();
      const std::optional<Report> own = reports_on(run, {{&*member}}).front();
      return own ? functions_of(*own, matched, side).parts : SecondsByName();
    };
    return divided;
  };
}

using DividedSides = std::array<std::vector<DividedRun>, 2>;

// The same rank's in every run, or the sides would differ in how they were divided.
std::optional<SerialWork> serial_work_of(const DividedSides& sides) {
  std::map<int, std::pair<int, std::set<std::string>>> runs_and_parts;
  for (const std::vector<DividedRun>& runs : sides) {
    for (const DividedRun& run : runs) {
      if (!run.serial) continue;
      auto& [count, parts] = runs_and_parts[run.serial->rank];
      ++count;
      parts.insert(run.serial->parts.begin(), run.serial->parts.end());
    }
  }
  const auto commonest =
      std::ranges::max_element(runs_and_parts, {}, [](const auto& each) { return each.second.first; });
  if (commonest == runs_and_parts.end()) return std::nullopt;
  return SerialWork{commonest->first, commonest->second.second};
}

// Each part's seconds in each run. The counts and the profile may be of different runs, so the parts are
// brought to the time that is compared.
std::map<std::string, std::vector<double>> series_by_part(const std::vector<DividedRun>& runs,
                                                          double elapsed) {
  double own_elapsed = 0;
  for (const DividedRun& run : runs) own_elapsed += run.elapsed / static_cast<double>(runs.size());
  std::map<std::string, std::vector<double>> series;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const auto& [name, seconds] : runs[run].parts)
      series.try_emplace(name, runs.size()).first->second[run] = seconds * elapsed / own_elapsed;
  }
  return series;
}

void keep_the_largest(Breakdown& breakdown) {
  std::vector<TimePart>& parts = breakdown.parts;
  std::ranges::stable_sort(parts, std::greater(),
                           [](const TimePart& part) { return std::abs(part.difference()); });
  if (parts.size() <= most_parts + 1) return;
  TimePart others{.name = formatted("{} more", parts.size() - most_parts), .is_rest = true};
  for (const TimePart& part : std::span(parts).subspan(most_parts)) {
    others.before += part.before;
    others.after += part.after;
  }
  parts.resize(most_parts);
  parts.push_back(std::move(others));
}

std::optional<Breakdown> breakdown_by(Breakdown::Kind kind, const Divider& divide, const char* rest_name,
                                      const std::array<const Study*, 2>& studies, double factor) {
  DividedSides sides;
  std::array<double, 2> elapsed{}, sample_seconds{};
  for (std::size_t side = 0; side < studies.size(); ++side) {
    for (const Report& run : studies[side]->runs) {
      DividedRun divided = flaw_of(run).empty() ? divide(side, run) : DividedRun();
      if (ranks_of(run) == 1) divided.parts_of_rank = nullptr;
      if (divided.elapsed > 0) sides[side].push_back(std::move(divided));
    }
    elapsed[side] = series_of(elapsed_times_of(*studies[side])).mean * (side == 0 ? factor : 1);
    if (sides[side].empty() || elapsed[side] <= 0) return std::nullopt;
  }
  const std::optional<SerialWork> serial = serial_work_of(sides);
  const std::array sizes{sides[0].size(), sides[1].size()};
  std::array<std::map<std::string, std::vector<double>>, 2> series;
  for (std::size_t side = 0; side < sides.size(); ++side) {
    for (DividedRun& run : sides[side]) {
      const SecondsByName own =
          serial && run.parts_of_rank ? run.parts_of_rank(serial->rank) : SecondsByName();
      if (serial && !own.empty()) give_serial_parts_their_time(run.parts, own, serial->parts);
      sample_seconds[side] += run.sample_seconds * (side == 0 ? factor : 1) / std::pow(sizes[side], 2);
    }
    series[side] = series_by_part(sides[side], elapsed[side]);
  }
  Breakdown breakdown{kind, {}};
  for (const auto& [name, runs] : series[1]) series[0].try_emplace(name, sizes[0]);
  TimePart rest{.name = rest_name, .before = elapsed[0], .after = elapsed[1], .is_rest = true};
  const double limit = t_limit(0.05, sizes[0] + sizes[1] - 2), normal_limit = t_limit(0.05, SIZE_MAX);
  for (const auto& [name, before] : series[0]) {
    const std::vector<double>& after = series[1].try_emplace(name, sizes[1]).first->second;
    TimePart part{name, series_of(before).mean, series_of(after).mean};
    if (part.before == 0 && part.after == 0) continue;
    if (serial && serial->parts.contains(name)) part.rank = serial->rank;
    // A few runs can have the same few samples by chance.
    const auto variance_on = [&](std::size_t side, double seconds) {
      return seconds * sample_seconds[side] * static_cast<double>(part.rank ? studies[side]->ranks() : 1);
    };
    const double sampling_variance = variance_on(0, part.before) + variance_on(1, part.after);
    if (const Scatter scatter = pooled_scatter(before, after); scatter.freedom > 0)
      part.error = std::max(limit * std::sqrt(scatter.variance), normal_limit * std::sqrt(sampling_variance));
    rest.before -= part.before;
    rest.after -= part.after;
    breakdown.parts.push_back(std::move(part));
  }
  if (breakdown.parts.empty()) return std::nullopt;
  keep_the_largest(breakdown);
  breakdown.parts.push_back(std::move(rest));
  return breakdown;
}

}  // namespace

std::string_view noun_of(Breakdown::Kind kind) {
  constexpr std::array nouns{"activity", "region", "MPI site", "OpenMP region", "function"};
  return nouns.at(static_cast<std::size_t>(kind));
}

std::vector<double> elapsed_times_of(const Study& study) {
  std::vector<double> times;
  for (const Report* const run : study.timed_runs()) {
    if (flaw_of(*run).empty() && !run->elapsed.by_member.empty()) times.push_back(run->job.facts.seconds);
  }
  return times;
}

std::vector<Breakdown> breakdowns_of(const Study& before, const Study& after, double factor) {
  using enum Breakdown::Kind;
  const std::array studies{&before, &after};
  std::vector<Breakdown> breakdowns;
  const auto add = [&](Breakdown::Kind kind, const Divider& divide, const char* rest_name) {
    if (auto breakdown = breakdown_by(kind, divide, rest_name, studies, factor))
      breakdowns.push_back(std::move(*breakdown));
  };
  add(activity, by_activity, "starting and ending");
  add(region, by_region, "outside these regions");
  add(mpi_site, by_site(studies, mpi_sites_in), "outside these calls");
  add(openmp_region, by_site(studies, openmp_regions_in), "outside these regions");
  add(function, by_function(studies), "not on a CPU, or not sampled");
  return breakdowns;
}

}  // namespace countwise
