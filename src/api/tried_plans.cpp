#include "api/tried_plans.hpp"

namespace countwise {

// Neither waits for the lock, which a fork may have left held for good.
std::shared_ptr<const Plan> TriedPlans::find(const Key& key, std::uint64_t now_ns) {
  constexpr std::uint64_t trusted_ns = 100'000'000;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  const auto found = entries_.find(key);
  return found != entries_.end() && now_ns - found->second.tried_at < trusted_ns ? found->second.plan
                                                                                 : nullptr;
}

void TriedPlans::add(Key key, std::shared_ptr<const Plan> plan, std::uint64_t now_ns) {
  constexpr std::size_t most_plans = 64;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (entries_.size() == most_plans) entries_.clear();
  entries_[std::move(key)] = {.plan = std::move(plan), .tried_at = now_ns};
}

}  // namespace countwise
