#include "count/pause_detector.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/error.hpp"
#include "core/stack_array.hpp"

namespace countwise {
namespace {

// All sentinels together take at most a sixteenth of the descriptors, since counters need them more.
constexpr std::uint64_t sentinel_share = 16;
std::atomic<std::uint64_t> sentinel_count = 0;

std::uint64_t longest_enabled(std::span<const Tally> tallies) noexcept {
  std::uint64_t longest = 0;
  for (const Tally& tally : tallies) longest = std::max(longest, tally.enabled);
  return longest;
}

Plan sentinel_plan() {
  constexpr std::uint64_t dummy_event = 9;
  const Encoding dummy{.pmu = "software", .type = software_type, .config = dummy_event};
  Plan plan;
  plan.events = {{"dummy", {dummy}}};
  plan.groups = {{.pmu = dummy.pmu, .members = {{0, dummy, ""}}, .resident = true}};
  return plan;
}

}  // namespace

class PauseDetector::Sentinel {
 public:
  explicit Sentinel(Backend& backend) : counters_(backend.open(sentinel_plan(), {}, Scheduling::pinned)) {
    ++sentinel_count;
  }
  ~Sentinel() { close(); }

  void close() noexcept {
    counters_->close();
    if (is_open_.exchange(false)) --sentinel_count;
  }

  void switch_on() noexcept {
    try {
      counters_->enable();
    } catch (...) {
      close();
    }
  }

  // For how long it has been on. Nothing if it cannot be read.
  std::optional<std::uint64_t> time() noexcept {
    std::array<Tally, 1> tallies;
    std::array<std::uint64_t, Counters::words_per_group + 1> words{};
    counters_->read_into(tallies, words.data(), false);
    return tallies[0].state == GroupState::counting ? std::optional(tallies[0].enabled) : std::nullopt;
  }

  // The same, and leaves it off.
  std::optional<std::uint64_t> time_at_rest() noexcept {
    std::optional<std::uint64_t> latest = time();
    if (!latest || *latest == time_at_rest_) return latest;
    counters_->disable();
    latest = time();
    time_at_rest_ = latest.value_or(0);
    return latest;
  }

 private:
  const std::unique_ptr<Counters> counters_;
  std::atomic<bool> is_open_ = true;
  std::atomic<std::uint64_t> time_at_rest_ = 0;
};

PauseDetector::PauseDetector(Backend& backend, const Target& target, bool is_sampled, bool is_coarse)
    : backend_(backend),
      target_(target),
      opening_thread_(backend.thread_id()),
      is_sampled_(is_sampled),
      is_coarse_(is_coarse) {}

PauseDetector::~PauseDetector() = default;

void PauseDetector::watch(Counters& counters, std::size_t members) {
  counters_ = &counters;
  members_ = members;
}

void PauseDetector::open_sentinels() {
  if (target_.thread == Target::every_thread || sentinel_count >= backend_.event_limit() / sentinel_share)
    return;
  try {
    kept_off_ = std::make_unique<Sentinel>(backend_);
    if (!can_time_counters()) kept_on_ = std::make_unique<Sentinel>(backend_);
  } catch (const Error&) {
    kept_on_ = nullptr;
  }
}

void PauseDetector::close() noexcept {
  if (kept_off_) kept_off_->close();
  if (kept_on_) kept_on_->close();
}

void PauseDetector::expect_counting(bool is_expected) noexcept {
  if (is_expected && kept_on_) kept_on_->switch_on();
  expects_counting_ = is_expected;
}

bool PauseDetector::is_in_counted_thread() const noexcept {
  return backend_.thread_id() ==
         (target_.thread == Target::calling_thread ? opening_thread_ : target_.thread);
}

// Whether their times must be advancing as the caller runs.
bool PauseDetector::can_time_counters() const noexcept {
  return !is_sampled_ && (target_.thread == Target::every_thread || is_in_counted_thread());
}

PauseDetector::Start PauseDetector::prepare() const noexcept {
  Start start;
  if (expects_counting_ && is_in_counted_thread()) start.cpu_time = backend_.thread_nanoseconds();
  if (kept_off_) start.sentinel_time = kept_off_->time_at_rest();
  return start;
}

PauseDetector::Start PauseDetector::begin(Start start, std::span<const Tally> tallies) const noexcept {
  start.enabled = longest_enabled(tallies);
  start.wall_time = backend_.nanoseconds();
  return start;
}

// Whether a second read finds no more time, although the wall clock has moved.
bool PauseDetector::stand_still(std::span<const Tally> tallies) const noexcept {
  const std::uint64_t before = backend_.nanoseconds();
  if (!can_time_counters()) {
    const std::optional<std::uint64_t> first =
        kept_on_ && backend_.thread_id() == opening_thread_ ? kept_on_->time() : std::nullopt;
    return first && kept_on_->time() == first && backend_.nanoseconds() > before;
  }
  COUNTWISE_STACK_ARRAY(Tally, later, tallies.size());
  COUNTWISE_STACK_ARRAY(std::uint64_t, words, members_ + Counters::words_per_group * tallies.size());
  counters_->read_into(later, words.data(), false);
  const auto stands = [](const Tally& first, const Tally& second) {
    return second.state == GroupState::counting && second.enabled == first.enabled;
  };
  return backend_.nanoseconds() > before && std::ranges::equal(tallies, later, stands);
}

std::uint64_t PauseDetector::time_switched_off(const Start& start, std::span<const Tally> tallies,
                                               std::uint64_t now) const noexcept {
  constexpr std::uint64_t shortest_pause_ns = 500;
  constexpr std::uint64_t clear_pause_ns = 200'000;
  constexpr std::uint64_t long_pause_ns = 100'000'000;
  const std::uint64_t enabled = longest_enabled(tallies) - start.enabled;
  const std::uint64_t wall_time = std::max(now, start.wall_time) - start.wall_time;
  // The kernel's clock for events is not slewed with the wall clock.
  const std::uint64_t drift = wall_time / 500;
  if (target_.thread == Target::every_thread) {
    // With no time at all, the CPU is of another kind than the events'.
    if (longest_enabled(tallies) == 0 || is_sampled_) return 0;
    if (wall_time > enabled + (is_coarse_ ? long_pause_ns : clear_pause_ns) + drift)
      return wall_time - enabled;
    return !is_coarse_ && expects_counting_ && stand_still(tallies) && expects_counting_
               ? std::max(wall_time, enabled + 1) - enabled
               : 0;
  }
  // An inherited event's time is that of all its threads together.
  if (!target_.inherit && wall_time + drift <= enabled + shortest_pause_ns) return 0;

  const std::uint64_t cpu_time = start.cpu_time && expects_counting_ && is_in_counted_thread()
                                     ? std::min(backend_.thread_nanoseconds() - *start.cpu_time, wall_time)
                                     : 0;
  // A thread is charged for more of each context switch than its events see.
  const std::uint64_t switching = std::min(2 * (wall_time - cpu_time), cpu_time / 2);
  const bool stands = expects_counting_ && stand_still(tallies);
  // Another thread may have stopped the set meanwhile.
  const bool is_still_off = stands && expects_counting_;
  const bool has_paused =
      (!is_sampled_ && cpu_time > enabled + clear_pause_ns + cpu_time / 100 + switching) ||
      (start.sentinel_time && kept_off_->time() > start.sentinel_time) || is_still_off;
  return has_paused ? std::max(cpu_time, enabled + 1) - enabled : 0;
}

void separate_software_pmus(Plan& plan) {
  std::vector<Group> groups;
  for (Group& group : plan.groups) {
    if (group.pmu != "software") {
      groups.push_back(std::move(group));
      continue;
    }
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::vector<Member>> by_pmu;
    for (const Member& member : group.members) {
      const Encoding& encoding = member.encoding;
      by_pmu[{encoding.type, is_clock(encoding) ? encoding.config : UINT64_MAX}].push_back(member);
    }
    for (auto& [pmu, members] : by_pmu) groups.push_back({group.pmu, std::move(members), group.resident});
  }
  plan.groups = std::move(groups);
}

}  // namespace countwise
