#include "backend/perf/perf_counters.hpp"

#include <algorithm>
#include <cstring>

#include "core/format.hpp"

namespace countwise::perf {

namespace {

// hv_24x7 takes a failed call of the hypervisor for a count of 0, so its total goes below zero until the
// next.
bool has_leapt(const Tally& tally, std::size_t members) noexcept {
  return tally.state == GroupState::counting &&
         std::any_of(tally.counts, tally.counts + members,
                     [](std::uint64_t count) { return count >> 63 != 0; });
}

}  // namespace

Error enable_error(int number) {
  return {Cause::system, formatted("Linux could not start the counters: {}.", std::strerror(number)),
          "Run \"countwise doctor\" to look for the cause."};
}

PerfCounters::PerfCounters(Kernel& kernel, const Plan& plan)
    : kernel_(kernel), descriptor_limit_(kernel.descriptor_limit()), tallies_(plan.groups.size()) {
  std::size_t widest = 0;
  for (const Group& group : plan.groups) widest = std::max(widest, group.members.size());
  zeros_.resize(widest);
  for (Tally& tally : tallies_) tally.counts = zeros_.data();
  nested_tallies_ = tallies_;
}

OpenGroup& PerfCounters::add_group(std::size_t position, const Group& group, bool pinned) {
  groups_.push_back({.group = std::make_unique<OpenGroup>(kernel_, descriptor_limit_, tallies_.size()),
                     .position = position,
                     .pinned = pinned,
                     .is_shared = group.leader().is_shared(),
                     .is_software = group.pmu == "software",
                     .members = group.members.size()});
  return *groups_.back().group;
}

void PerfCounters::add_sensor(std::size_t position, Sensor sensor) {
  sensors_.emplace_back(position, SensorReader(kernel_, std::move(sensor)));
}

void PerfCounters::hand_over() {
  read();
  std::erase_if(groups_, [&](const Entry& entry) {
    if (entry.is_software || entry.is_shared) return false;
    Tally& tally = tallies_[entry.position];
    tally.counts = final_counts_.emplace_back(tally.counts, tally.counts + entry.members).data();
    return true;
  });
}

void PerfCounters::add_source(OpenGroup& group, std::size_t event) {
  sources_[group.last_descriptor()] = {.group = &group, .event = event};
}

OpenGroup& PerfCounters::add_clock() {
  clock_.group = std::make_unique<OpenGroup>(kernel_, descriptor_limit_);
  return *clock_.group;
}

void PerfCounters::enable() {
  for (auto& [position, sensor] : sensors_) sensor.enable();
  for (const Entry& entry : groups_) {
    if (const int failure = entry.group->enable()) throw enable_error(failure);
  }
  if (const int failure = clock_.group ? clock_.group->enable(false) : 0) throw enable_error(failure);
}

// The last first, so that no waiting group gets a moment on the counters.
void PerfCounters::disable() noexcept {
  if (clock_.group) clock_.group->disable();
  for (auto entry = groups_.rbegin(); entry != groups_.rend(); ++entry) entry->group->disable();
  for (auto& [position, sensor] : sensors_) sensor.disable();
}

std::vector<Tally>& PerfCounters::read_groups(OpenGroup::Reply reply) noexcept {
  std::vector<Tally>& tallies = reply == OpenGroup::nested_reply ? nested_tallies_ : tallies_;
  for (const Entry& entry : groups_) {
    Tally& tally = tallies[entry.position];
    entry.group->read(tally, reply);
    for (int retries = 2; entry.is_shared && has_leapt(tally, entry.members); --retries) {
      if (retries > 0) entry.group->read(tally, reply);
      if (retries == 0) tally.state = GroupState::unreadable;
    }
  }
  for (auto& [position, sensor] : sensors_) sensor.read(tallies[position]);
  return tallies;
}

// The clock is read after the groups here and before them later, so its interval lies inside theirs.
std::span<const Tally> PerfCounters::read_baseline() noexcept {
  read_groups(OpenGroup::usual_reply);
  if (!clock_.group) return tallies_;
  for (Entry& entry : groups_) entry.first_enabled = tallies_[entry.position].enabled;
  Tally clock;
  clock_.group->read(clock);
  clock_.first_enabled = clock.enabled;
  return tallies_;
}

std::span<const Tally> PerfCounters::read_into(OpenGroup::Reply reply) noexcept {
  if (!clock_.group) return read_groups(reply);
  // Before Linux 5.13, a child that is ending can be added up twice for a moment.
  if (has_fallen_behind(reply)) has_fallen_behind(reply);
  return reply == OpenGroup::nested_reply ? nested_tallies_ : tallies_;
}

// Reads the groups, and marks the pinned ones whose time has not kept up with the clock's as lost.
bool PerfCounters::has_fallen_behind(OpenGroup::Reply reply) noexcept {
  constexpr std::int64_t slack_ns = 10'000;
  Tally clock;
  clock_.group->read(clock, reply);
  const auto elapsed = static_cast<std::int64_t>(clock.enabled - clock_.first_enabled);
  std::vector<Tally>& tallies = read_groups(reply);
  bool has_fallen = false;
  for (const Entry& entry : groups_) {
    Tally& tally = tallies[entry.position];
    if (!entry.pinned || tally.state != GroupState::counting) continue;
    const bool is_behind =
        static_cast<std::int64_t>(tally.enabled - entry.first_enabled) + slack_ns < elapsed;
    tally.state = is_behind ? GroupState::lost : clock.state;
    has_fallen = has_fallen || is_behind;
  }
  return has_fallen;
}

bool PerfCounters::is_intact() noexcept {
  return std::all_of(groups_.begin(), groups_.end(),
                     [](const Entry& entry) { return entry.group->seems_intact(); }) &&
         (!clock_.group || clock_.group->seems_intact());
}

bool PerfCounters::is_known_to_count() noexcept {
  return std::all_of(groups_.begin(), groups_.end(),
                     [](const Entry& entry) { return entry.group->is_on_this_cpu(); });
}

Shortcut PerfCounters::shortcut() noexcept {
  return clock_.group || groups_.empty() ? Shortcut() : groups_.front().group->shortcut();
}

std::optional<std::size_t> PerfCounters::pause(int source) noexcept {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return std::nullopt;
  // Or the pause would look like a loss of the counters.
  if (clock_.group) clock_.group->disable();
  found->second.group->disable();
  return found->second.event;
}

void PerfCounters::resume(int source) noexcept {
  const auto found = sources_.find(source);
  if (found == sources_.end()) return;
  found->second.group->enable(false);
  if (clock_.group) clock_.group->enable(false);
}

}  // namespace countwise::perf
