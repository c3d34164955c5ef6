#include "backend/perf/perf_counters.hpp"

#include <algorithm>
#include <cstring>

#include "core/format.hpp"
#include "core/process.hpp"
#include "core/stack_array.hpp"

namespace countwise::perf {

namespace {

// hv_24x7 takes a failed call of the hypervisor for a count of 0, so its total goes below zero until the
// next.
bool has_leapt(const Tally& tally, std::size_t members) noexcept {
  return tally.state == GroupState::counting &&
         std::any_of(tally.counts, tally.counts + members,
                     [](std::uint64_t count) { return count >> 63 != 0; });
}

// Linux gives out the lowest free number, so those from here on stay free for the program.
std::uint64_t first_spared_descriptor(Kernel& kernel) {
  const std::uint64_t limit = kernel.descriptor_limit();
  return limit - std::min<std::uint64_t>(limit / 16, 64);
}

}  // namespace

Error enable_error(int number) {
  return {Cause::system, formatted("Linux could not start the counters: {}.", std::strerror(number)),
          "Run \"countwise doctor\" to look for the cause."};
}

PerfCounters::PerfCounters(Kernel& kernel, const Plan& plan, bool spares_descriptors)
    : kernel_(kernel),
      ceiling_(spares_descriptors ? first_spared_descriptor(kernel) : UINT64_MAX),
      tallies_(plan.groups.size()) {
  std::size_t words = 0;
  for (const Group& group : plan.groups) {
    first_words_.push_back(words);
    words += words_per_group + group.members.size();
  }
  words_.resize(words);
}

OpenGroup& PerfCounters::add_group(std::size_t position, const Group& group, bool is_on_core, bool pinned) {
  Entry& entry = groups_.emplace_back(kernel_, ceiling_, tallies_.size());
  entry.position = position;
  entry.is_on_core = is_on_core;
  entry.follows_clock = pinned;
  entry.is_shared = group.leader().is_shared();
  entry.is_software = group.pmu == "software";
  return entry.group;
}

OpenGroup& PerfCounters::add_uncounted_group() {
  return groups_.emplace_back(kernel_, ceiling_, tallies_.size()).group;
}

void PerfCounters::add_sensor(std::size_t position, Sensor sensor) {
  sensors_.emplace_back(position, SensorReader(kernel_, std::move(sensor)));
}

int PerfCounters::add_source(std::size_t event, int signal) {
  return sources_.emplace_back(kernel_, groups_.back().group, event, signal).connect();
}

OpenGroup& PerfCounters::add_clock() {
  clock_ = std::make_unique<OpenGroup>(kernel_, ceiling_);
  return *clock_;
}

OpenGroup& PerfCounters::add_delay() {
  delay_ = std::make_unique<OpenGroup>(kernel_, ceiling_);
  return *delay_;
}

void PerfCounters::delay_round(bool is_on) noexcept {
  if (is_delaying_.load(std::memory_order_relaxed) == is_on || !delay_) return;
  is_delaying_ = is_on;
  is_on ? delay_->enable(false) : delay_->disable();
}

void PerfCounters::give_up_delays() noexcept {
  if (delay_) delay_->close();
}

void PerfCounters::finish_opening(bool lacks_clock) {
  // The core's groups are enabled last and disabled first, so that they count the least of this.
  groups_.sort([](const Entry& one, const Entry& other) { return one.is_on_core < other.is_on_core; });
  if (!sources_.empty() || lacks_clock) flaws_.resize(tallies_.size());
  std::size_t open_groups = 0;
  for (Entry& entry : groups_) {
    if (entry.position == no_tally) continue;
    const Reason flaw = lacks_clock && entry.follows_clock ? Reason::unwatched : Reason::none;
    // A leader's time stops while its overflow is handled, which would look like a loss of the counters.
    const auto leads = [&](const OverflowSource& source) {
      return &source.group() == &entry.group && source.member() == 0;
    };
    entry.follows_clock = entry.follows_clock && std::ranges::none_of(sources_, leads);
    ++open_groups;
    if (!flaws_.empty()) flaws_[entry.position].resize(entry.group.size(), flaw);
  }
  if (open_groups < tallies_.size())
    resting_tallies_.resize(tallies_.size(), {.counts = resting_counts_.emplace_back(words_.size()).data()});
}

void PerfCounters::hand_over() {
  read();
  resting_tallies_ = tallies_;
  groups_.remove_if([&](const Entry& entry) {
    if (entry.is_software || entry.is_shared) return false;
    Tally& tally = resting_tallies_[entry.position];
    tally.counts = resting_counts_.emplace_back(tally.counts, tally.counts + entry.group.size()).data();
    return true;
  });
}

void PerfCounters::close() noexcept {
  if (clock_) clock_->close();
  if (delay_) delay_->close();
  for (Entry& entry : groups_) entry.group.close();
  for (OverflowSource& source : sources_) source.close();
}

bool PerfCounters::open_now() noexcept {
  for (Entry& entry : groups_) {
    entry.enabled_in_trials = entry.running_in_trials = 0;
    if (entry.group.open_again() != 0) return false;
  }
  if (delay_ && delay_->open_again() != 0) return false;
  if (!std::ranges::all_of(sources_, [](OverflowSource& source) { return source.connect() == 0; }))
    return false;
  for (Entry& entry : groups_) entry.group.map_pages_again();
  return true;
}

bool PerfCounters::move_to_calling_thread() noexcept {
  const auto can_move = [](const Entry& entry) {
    return entry.group.opening(0).thread <= Target::calling_thread;
  };
  return !clock_ && std::ranges::all_of(groups_, can_move) && open_now();
}

bool PerfCounters::try_group(Entry& entry) noexcept {
  constexpr std::uint64_t long_enough_to_time = 200;
  COUNTWISE_STACK_ARRAY(std::uint64_t, reply, words_per_group + entry.group.size());
  Tally before;
  Tally after;
  entry.group.read(before, reply.data());
  entry.group.enable();
  kernel_.run_loop(long_enough_to_time);
  entry.group.disable();
  entry.group.read(after, reply.data());
  if (before.state != GroupState::counting || after.state != GroupState::counting) return false;
  // The shortcut reads a lone group's times as they are.
  if (groups_.size() > 1) {
    entry.enabled_in_trials += after.enabled - before.enabled;
    entry.running_in_trials += after.running - before.running;
  }
  // With no time at all, the counted thread is asleep.
  return after.running > before.running || after.enabled == before.enabled;
}

bool PerfCounters::try_each_group() noexcept {
  const BlockedSignals until_disabled;
  return std::ranges::all_of(groups_, [&](Entry& entry) {
    const auto is_in_it = [&](const OverflowSource& source) { return &source.group() == &entry.group; };
    // A sampled event would come a little nearer to its overflow.
    return !entry.is_on_core || entry.follows_clock || entry.group.size() == 1 ||
           std::ranges::any_of(sources_, is_in_it) || try_group(entry);
  });
}

void PerfCounters::enable() {
  for (auto& [position, sensor] : sensors_) sensor.enable();
  if (!sources_.empty() && !is_intact()) throw enable_error(EBADF);
  for (OverflowSource& source : sources_) source.prepare();
  for (Entry& entry : groups_) {
    if (const int failure = entry.group.enable()) throw enable_error(failure);
  }
  if (const int failure = clock_ ? clock_->enable(false) : 0) throw enable_error(failure);
}

// The last first, so that no waiting group gets a moment on the counters.
void PerfCounters::disable() noexcept {
  if (clock_) clock_->disable();
  for (auto entry = groups_.rbegin(); entry != groups_.rend(); ++entry) entry->group.disable();
  for (auto& [position, sensor] : sensors_) sensor.disable();
  delay_round(false);
}

std::span<const Tally> PerfCounters::read() noexcept {
  read_into(tallies_, words_.data(), false);
  return tallies_;
}

std::span<const Tally> PerfCounters::read_baseline() noexcept {
  read_into(tallies_, words_.data(), true);
  return tallies_;
}

void PerfCounters::read_into(std::span<Tally> tallies, std::uint64_t* words, bool is_baseline) noexcept {
  if (is_baseline) {
    for (Entry& entry : groups_) entry.group.check_early();
  }
  clock_ ? read_beside_clock(tallies, words, is_baseline) : read_groups(tallies, words);
  if (!sources_.empty()) mark_stopped_sources(is_baseline);
}

void PerfCounters::read_groups(std::span<Tally> tallies, std::uint64_t* words) noexcept {
  std::ranges::copy(resting_tallies_, tallies.begin());
  for (auto& [position, sensor] : sensors_) sensor.read(tallies[position]);
  for (Entry& entry : groups_) {
    if (entry.position == no_tally) continue;
    Tally& tally = tallies[entry.position];
    std::uint64_t* const reply = words + first_words_[entry.position];
    entry.group.read(tally, reply);
    tally.enabled -= std::min(tally.enabled, entry.enabled_in_trials.load(std::memory_order_relaxed));
    tally.running -= std::min(tally.running, entry.running_in_trials.load(std::memory_order_relaxed));
    if (!flaws_.empty()) tally.flaws = flaws_[entry.position].data();
    for (int retries = 2; entry.is_shared && has_leapt(tally, entry.group.size()); --retries) {
      if (retries > 0) entry.group.read(tally, reply);
      if (retries == 0) tally.state = GroupState::unreadable;
    }
  }
}

// Without its count.
Tally PerfCounters::read_clock() noexcept {
  std::array<std::uint64_t, words_per_group + 1> reply{};
  Tally clock;
  clock_->read(clock, reply.data());
  clock.counts = nullptr;
  return clock;
}

// The clock is read after the groups for a baseline and before them later, so its interval lies inside
// theirs.
void PerfCounters::read_beside_clock(std::span<Tally> tallies, std::uint64_t* words,
                                     bool is_baseline) noexcept {
  if (!is_baseline) {
    // Before Linux 5.13, a child that is ending can be added up twice for a moment.
    if (has_fallen_behind(tallies, words)) has_fallen_behind(tallies, words);
    return;
  }
  read_groups(tallies, words);
  const Tally clock = read_clock();
  for (Entry& entry : groups_) {
    if (entry.follows_clock) entry.first_lag = clock.enabled - tallies[entry.position].enabled;
  }
}

// Reads the groups, and marks the pinned ones whose time has not kept up with the clock's as lost.
bool PerfCounters::has_fallen_behind(std::span<Tally> tallies, std::uint64_t* words) noexcept {
  constexpr std::int64_t slack_ns = 10'000;
  const Tally clock = read_clock();
  read_groups(tallies, words);
  bool has_fallen = false;
  for (const Entry& entry : groups_) {
    if (!entry.follows_clock || tallies[entry.position].state != GroupState::counting) continue;
    Tally& tally = tallies[entry.position];
    const bool is_behind =
        static_cast<std::int64_t>(clock.enabled - tally.enabled - entry.first_lag) > slack_ns;
    tally.state = is_behind ? GroupState::lost : clock.state;
    has_fallen = has_fallen || is_behind;
  }
  return has_fallen;
}

std::size_t PerfCounters::position_of(const OverflowSource& source) const noexcept {
  return std::ranges::find_if(groups_, [&](const Entry& each) { return &each.group == &source.group(); })
      ->position;
}

void PerfCounters::mark_stopped_sources(bool is_baseline) noexcept {
  for (OverflowSource& source : sources_) {
    if (is_baseline) source.begin_interval();
    const std::size_t position = position_of(source);
    if (position == no_tally) continue;
    std::vector<Reason>& flaws = flaws_[position];
    const Reason flaw = source.has_stopped() ? Reason::overflows_unhandled : Reason::none;
    if (flaws[source.member()] != flaw) flaws[source.member()] = flaw;
  }
}

bool PerfCounters::is_intact() noexcept {
  return std::ranges::all_of(groups_, [](Entry& entry) { return entry.group.seems_intact(); }) &&
         (!clock_ || clock_->seems_intact());
}

bool PerfCounters::is_known_to_count() noexcept {
  return std::ranges::all_of(groups_, [](Entry& entry) { return entry.group.is_on_this_cpu(); });
}

Shortcut PerfCounters::shortcut() noexcept {
  Shortcut shortcut = clock_ || groups_.size() != 1 ? Shortcut() : groups_.front().group.shortcut();
  if (!sources_.empty()) shortcut.switch_to = nullptr;
  return shortcut;
}

OverflowSource* PerfCounters::find_source(int descriptor) noexcept {
  const auto found = std::ranges::find(sources_, descriptor, &OverflowSource::descriptor);
  return found == sources_.end() ? nullptr : &*found;
}

bool PerfCounters::pause(int source, Overflow& overflow) noexcept {
  OverflowSource* const found = find_source(source);
  return found != nullptr && is_intact() && found->pause(overflow);
}

void PerfCounters::resume(int source, bool is_enabled) noexcept {
  OverflowSource* const found = find_source(source);
  if (found == nullptr || !is_intact()) return;
  found->resume(is_enabled);
  for (OverflowSource& other : sources_) {
    if (&other != found) other.note_handler();
  }
}

bool PerfCounters::take_unhandled(Overflow& overflow) noexcept {
  return std::ranges::any_of(sources_, [&](OverflowSource& source) { return source.take(overflow); });
}

void PerfCounters::set_period(std::size_t event, std::uint64_t period) noexcept {
  for (OverflowSource& source : sources_) {
    if (source.event() == event && is_intact()) source.set_period(period);
  }
}

bool PerfCounters::has_stopped_event() noexcept {
  return std::ranges::any_of(sources_, [&](OverflowSource& source) {
    return source.has_stopped() && position_of(source) != no_tally;
  });
}

}  // namespace countwise::perf
