// The search for few groups: best fit first, and then one group after another is dissolved. Its bundles push
// their way into the other groups, and those they push out do the same. A bundle gains weight each time that
// it finds no room, and the lightest are pushed out, so that the awkward ones settle first.
#include "plan/pack.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>

namespace countwise {
namespace {

// The search gives up after trying this many sets for each bundle.
constexpr std::size_t attempts_per_bundle = 4000;
// A bundle looks at about this many groups, so that a step costs the same in a plan of any size.
constexpr std::size_t window = 40;
constexpr std::size_t nowhere = std::numeric_limits<std::size_t>::max();

// SplitMix64. The standard library's distributions differ from one platform to the next.
class Random {
 public:
  std::size_t below(std::size_t limit) {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed ^ mixed >> 31) % limit;
  }

 private:
  std::uint64_t state_ = 0;
};

struct Bin {
  std::vector<std::size_t> bundles;  // the heaviest first
  EventIndices events;
};

class Packer {
 public:
  Packer(const GroupFitter& fitter, const std::vector<EventIndices>& bundles)
      : fitter_(fitter),
        bundles_(bundles),
        by_event_(sets_by_event(bundles)),
        bin_of_(bundles.size(), nowhere),
        weight_(bundles.size(), 1) {}

  std::vector<EventIndices> pack(std::size_t enough) {
    pack_greedily();
    std::vector<EventIndices> best = groups();
    const std::size_t last_attempt = fitter_.attempts() + attempts_per_bundle * bundles_.size();
    while (bins_.size() > std::max<std::size_t>(enough, 1) && fitter_.attempts() < last_attempt) {
      dissolve_smallest();
      while (!homeless_.empty() && fitter_.attempts() < last_attempt) house_next();
      if (homeless_.empty()) best = groups();
    }
    return best;
  }

 private:
  std::vector<EventIndices> groups() const {
    std::vector<EventIndices> groups;
    groups.reserve(bins_.size());
    for (const Bin& bin : bins_) groups.push_back(bin.events);
    return groups;
  }

  void pack_greedily() {
    std::vector<std::size_t> order(bundles_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return bundles_[a].size() > bundles_[b].size(); });
    for (const std::size_t bundle : order) {
      find_candidates(bundle, bins_.size() - std::min(window, bins_.size()));
      std::size_t bin = best_fit(bundle);
      if (bin == nowhere) {
        bin = bins_.size();
        bins_.emplace_back();
      }
      put(bundle, bin);
    }
  }

  // A window of bins from `first` on, and in a large plan, bins that have some of the bundle's events.
  void find_candidates(std::size_t bundle, std::size_t first) {
    candidates_.clear();
    for (std::size_t i = 0; i < std::min(window, bins_.size()); ++i) {
      candidates_.push_back((first + i) % bins_.size());
    }
    if (bins_.size() <= window) return;
    for (const std::size_t event : bundles_[bundle]) {
      const std::vector<std::size_t>& sharers = by_event_[event];
      const std::size_t start = random_.below(sharers.size());
      for (std::size_t i = 0; i < std::min(sharers.size(), window / 8); ++i) {
        const std::size_t bin = bin_of_[sharers[(start + i) % sharers.size()]];
        if (bin != nowhere) candidates_.push_back(bin);
      }
    }
  }

  // Leaves the union in `merged_`.
  void merge(const EventIndices& events, std::size_t bundle) {
    const EventIndices& more = bundles_[bundle];
    merged_.resize(events.size() + more.size());
    merged_.resize(std::set_union(events.data(), events.data() + events.size(), more.data(),
                                  more.data() + more.size(), merged_.data()) -
                   merged_.data());
  }

  // The candidate with room that already has most of the bundle's events.
  std::size_t best_fit(std::size_t bundle) {
    std::size_t best = nowhere;
    std::size_t fewest = nowhere;
    for (const std::size_t bin : candidates_) {
      merge(bins_[bin].events, bundle);
      const std::size_t added = merged_.size() - bins_[bin].events.size();
      if (added < fewest && fitter_.fits(merged_)) {
        best = bin;
        fewest = added;
      }
    }
    return best;
  }

  void put(std::size_t bundle, std::size_t bin) {
    std::vector<std::size_t>& members = bins_[bin].bundles;
    const auto is_lighter = [&](std::size_t other) { return weight_[other] <= weight_[bundle]; };
    members.insert(std::find_if(members.begin(), members.end(), is_lighter), bundle);
    bins_[bin].events = union_of(bins_[bin].events, bundles_[bundle]);
    bin_of_[bundle] = bin;
  }

  void evict(std::size_t bundle) {
    bin_of_[bundle] = nowhere;
    homeless_.push_back(bundle);
  }

  void dissolve_smallest() {
    const auto smallest = std::min_element(bins_.begin(), bins_.end(), [](const Bin& a, const Bin& b) {
      return a.events.size() < b.events.size();
    });
    std::iter_swap(smallest, bins_.end() - 1);
    for (const std::size_t bundle : smallest->bundles) bin_of_[bundle] = smallest - bins_.begin();
    for (const std::size_t bundle : bins_.back().bundles) evict(bundle);
    bins_.pop_back();
  }

  // The weight of the bundles that have to leave the bin for this one, which it lists in `leaving_`.
  // Stops counting at `limit`.
  std::size_t eviction_cost(std::size_t bundle, std::size_t bin, std::size_t limit) {
    std::size_t cost = 0;
    leaving_.clear();
    staying_ = bundles_[bundle];
    for (const std::size_t other : bins_[bin].bundles) {
      merge(staying_, other);
      if (merged_.size() == staying_.size() || fitter_.fits(merged_)) {
        staying_.swap(merged_);
        continue;
      }
      leaving_.push_back(other);
      cost += weight_[other];
      if (cost >= limit) break;
    }
    return cost;
  }

  void house_next() {
    std::swap(homeless_[random_.below(homeless_.size())], homeless_.back());
    const std::size_t bundle = homeless_.back();
    homeless_.pop_back();
    find_candidates(bundle, random_.below(bins_.size()));
    std::size_t bin = best_fit(bundle);
    if (bin == nowhere) {
      ++weight_[bundle];
      bin = make_room(bundle);
    }
    put(bundle, bin);
  }

  // Pushes the lightest bundles that will do out of one candidate, and returns it.
  std::size_t make_room(std::size_t bundle) {
    std::size_t best = nowhere;
    std::size_t lowest = nowhere;
    for (const std::size_t bin : candidates_) {
      const std::size_t cost = eviction_cost(bundle, bin, lowest);
      if (cost >= lowest) continue;
      best = bin;
      lowest = cost;
    }
    eviction_cost(bundle, best, nowhere);
    for (const std::size_t other : leaving_) {
      std::erase(bins_[best].bundles, other);
      evict(other);
    }
    bins_[best].events = staying_;
    return best;
  }

  const GroupFitter& fitter_;
  const std::vector<EventIndices>& bundles_;
  std::vector<std::vector<std::size_t>> by_event_;
  std::vector<std::size_t> bin_of_;
  std::vector<std::size_t> weight_;
  std::vector<Bin> bins_;
  std::vector<std::size_t> homeless_;
  Random random_;

  // Kept to save allocations.
  std::vector<std::size_t> candidates_;
  std::vector<std::size_t> leaving_;
  EventIndices staying_;
  EventIndices merged_;
};

}  // namespace

std::vector<EventIndices> pack(const GroupFitter& fitter, const std::vector<EventIndices>& bundles,
                               std::size_t enough) {
  return Packer(fitter, bundles).pack(enough);
}

}  // namespace countwise
