// What comes before and after the search for groups.
#include <algorithm>
#include <set>
#include <tuple>

#include "plan/pack.hpp"

namespace countwise {
namespace {

// How many of `sets` include `part`.
std::size_t count_including(const std::vector<EventIndices>& sets,
                            const std::vector<std::vector<std::size_t>>& by_event, const EventIndices& part) {
  const std::size_t rarest = *std::min_element(part.begin(), part.end(), [&](std::size_t a, std::size_t b) {
    return by_event[a].size() < by_event[b].size();
  });
  return std::count_if(by_event[rarest].begin(), by_event[rarest].end(),
                       [&](std::size_t set) { return includes(sets[set], part); });
}

bool try_to_add(const GroupFitter& fitter, const EventIndices& events, EventIndices& group) {
  EventIndices both = union_of(group, events);
  if (both.size() == group.size() || !fitter.fits(both)) return false;
  group = std::move(both);
  return true;
}

}  // namespace

std::vector<std::vector<std::size_t>> sets_by_event(const std::vector<EventIndices>& sets) {
  std::vector<std::vector<std::size_t>> by_event;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const std::size_t event : sets[i]) {
      if (by_event.size() <= event) by_event.resize(event + 1);
      by_event[event].push_back(i);
    }
  }
  return by_event;
}

std::vector<EventIndices> maximal_bundles(const std::vector<EventIndices>& bundles) {
  const std::vector<std::vector<std::size_t>> by_event = sets_by_event(bundles);
  std::vector<EventIndices> maximal;
  for (const EventIndices& bundle : bundles) {
    if (count_including(bundles, by_event, bundle) == 1) maximal.push_back(bundle);
  }
  return maximal;
}

void add_where_always_possible(const GroupFitter& fitter, const std::vector<EventIndices>& sets,
                               std::vector<EventIndices>& groups) {
  for (const EventIndices& events : sets) {
    const auto has_room = [&](const EventIndices& group) { return fitter.fits(union_of(group, events)); };
    if (!std::all_of(groups.begin(), groups.end(), has_room)) continue;
    for (EventIndices& group : groups) group = union_of(group, events);
  }
}

std::vector<EventIndices> in_every_group(std::vector<EventIndices> bundles,
                                         const std::vector<EventIndices>& groups) {
  const std::vector<std::vector<std::size_t>> by_event = sets_by_event(groups);
  std::erase_if(bundles, [&](const EventIndices& bundle) {
    return count_including(groups, by_event, bundle) < groups.size();
  });
  return bundles;
}

void use_spare_counters(const GroupFitter& fitter, const std::vector<EventIndices>& bundles,
                        std::vector<EventIndices>& groups) {
  // Groups only fill up, so a bundle tries each once; and only so many, to keep the work linear.
  constexpr std::size_t max_groups_tried = 128;
  std::vector<std::size_t> tried(bundles.size());
  std::vector<std::vector<std::size_t>> by_event = sets_by_event(groups);
  std::set<std::tuple<std::size_t, std::size_t, std::size_t>> queue;  // coverage, size, bundle
  for (std::size_t i = 0; i < bundles.size(); ++i) queue.emplace(0, bundles[i].size(), i);
  while (!queue.empty()) {
    const auto [believed, size, bundle] = queue.extract(queue.begin()).value();
    // It may have gained groups through the events of other bundles.
    std::size_t coverage = count_including(groups, by_event, bundles[bundle]);
    while (coverage == believed && tried[bundle] < std::min(groups.size(), max_groups_tried)) {
      const std::size_t group = (bundle + tried[bundle]++) % groups.size();
      const EventIndices before = groups[group];
      if (!try_to_add(fitter, bundles[bundle], groups[group])) continue;
      for (const std::size_t event : bundles[bundle]) {
        if (!std::binary_search(before.begin(), before.end(), event)) by_event[event].push_back(group);
      }
      ++coverage;
    }
    if (coverage != believed) queue.emplace(coverage, size, bundle);
  }
}

}  // namespace countwise
