#include "backend/perf/perf_backend.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "backend/perf/diagnosis.hpp"
#include "backend/perf/open_group.hpp"
#include "core/format.hpp"

namespace countwise::perf {
namespace {

constexpr std::uint64_t arm_long_counter = 1;  // flags in config1
constexpr std::uint64_t arm_user_read = 2;

Error enable_error(int number) {
  return {Cause::system, formatted("Linux could not start the counters: {}.", std::strerror(number)),
          "Run \"countwise doctor\" to look for the cause."};
}

class PerfCounters final : public Counters {
 public:
  explicit PerfCounters(const Plan& plan) : tallies_(plan.groups.size()) {
    std::size_t widest = 0;
    for (const Group& group : plan.groups) widest = std::max(widest, group.members.size());
    zeros_.resize(widest);
    for (Tally& tally : tallies_) tally.counts = zeros_.data();
  }

  OpenGroup& add(std::size_t position, Kernel& kernel) {
    groups_.push_back({std::make_unique<OpenGroup>(kernel), &tallies_[position]});
    return *groups_.back().group;
  }

  void enable() override {
    for (const Entry& entry : groups_) {
      if (const int failure = entry.group->enable()) throw enable_error(failure);
    }
  }

  // The last first, so that no waiting group gets a moment on the counters.
  void disable() noexcept override {
    for (auto entry = groups_.rbegin(); entry != groups_.rend(); ++entry) entry->group->disable();
  }

  std::span<const Tally> read() noexcept override {
    for (const Entry& entry : groups_) entry.group->read(*entry.tally);
    return tallies_;
  }

  Shortcut shortcut() noexcept override { return groups_.front().group->shortcut(); }

  void add_source(OpenGroup& group, std::size_t event) {
    sources_[group.last_descriptor()] = {&group, event};
  }

  std::optional<std::size_t> pause(int source) noexcept override {
    const auto found = sources_.find(source);
    if (found == sources_.end()) return std::nullopt;
    found->second.group->disable();
    return found->second.event;
  }

  void resume(int source) noexcept override {
    if (const auto found = sources_.find(source); found != sources_.end()) found->second.group->enable();
  }

 private:
  struct Source {
    OpenGroup* group;
    std::size_t event;
  };
  struct Entry {
    std::unique_ptr<OpenGroup> group;
    Tally* tally;
  };
  std::vector<Entry> groups_;  // less those that the target's CPU lacks, whose tallies stay at zero
  std::vector<Tally> tallies_;
  std::vector<std::uint64_t> zeros_;
  std::map<int, Source> sources_;  // by descriptor
};

Opening member_opening(const Group& group, const Member& member, const Target& target, const Machine& machine,
                       bool pinned) {
  Opening opening = opening_for(member.encoding, target, machine);
  if (&member != &group.members.front()) return opening;
  opening.attributes.disabled = 1;
  opening.attributes.enable_on_exec = target.start_on_exec;
  opening.attributes.pinned = pinned;
  opening.attributes.exclusive = std::any_of(group.members.begin(), group.members.end(),
                                             [](const Member& each) { return each.encoding.exclusive; });
  return opening;
}

// Intel's top-down events are fractions that only the kernel turns into counts, and Arm cannot chain a
// counter that user code reads.
bool suits_user_reads(const Group& group, const Machine& machine) {
  return find_core_pmu(machine, group.pmu) != nullptr &&
         std::none_of(group.members.begin(), group.members.end(), [&](const Member& member) {
           const Encoding& encoding = member.encoding;
           if (encoding.cpu >= 0) return true;
           if (machine.architecture == "arm64") return (encoding.config1 & arm_long_counter) != 0;
           return encoding.type == raw_type && (encoding.config & 0xff) == 0 && encoding.config >= 0x400;
         });
}

}  // namespace

void PerfBackend::check_target(const Target& target) {
  Encoding nothing;
  nothing.type = software_type;
  nothing.config = PERF_COUNT_SW_DUMMY;
  Opening opening = opening_for(nothing, target, machine_);
  opening.attributes.disabled = 1;
  const int failure = OpenGroup(kernel_).add(opening);
  if (target.cpu >= 0 && (failure == EINVAL || failure == ENODEV)) {
    throw Error(Cause::bad_request, formatted("There is no CPU {} online.", target.cpu),
                "\"countwise topology\" shows the CPUs.");
  }
  if (failure != 0) throw diagnose(failure, "events", opening, kernel_, machine_);
}

bool PerfBackend::runs(const std::vector<Event>& events, const Group& group, const Target& target) {
  if (is_absent(group, target, machine_)) return true;
  // Another thread may be asleep, so the caller stands in for it.
  Target trial = target;
  trial.inherit = trial.start_on_exec = false;
  if (trial.thread != Target::every_thread) trial.thread = Target::calling_thread;
  // Pinned, so that other users' turns do not hide the answer. Not for a whole CPU, where that would
  // displace other programs' pinned groups for good.
  const bool pinned = trial.thread != Target::every_thread;

  OpenGroup opened(kernel_);
  bool runs_wherever_it_is = machine_.core_pmus.size() == 1;
  for (const Member& member : group.members) {
    const Opening opening = member_opening(group, member, trial, machine_, pinned);
    runs_wherever_it_is = runs_wherever_it_is && opening.cpu == Target::any_cpu;
    const int failure = opened.add(opening);
    if (failure == EINVAL && group.members.size() > 1 && &member != &group.members.front()) return false;
    if (failure != 0) throw diagnose(failure, events[member.event].name, opening, kernel_, machine_);
  }
  if (find_core_pmu(machine_, group.pmu) == nullptr) return true;

  if (const int failure = opened.enable()) throw enable_error(failure);
  constexpr std::uint64_t long_enough_to_time = 200;
  kernel_.run_loop(long_enough_to_time);
  Tally tally;
  opened.read(tally);
  if (tally.state == GroupState::unreadable) {
    throw Error(Cause::system, "Linux opened the counters but would not read them.",
                "Run \"countwise doctor\" to look for the cause.");
  }
  const bool left_waiting = tally.enabled > 0 && tally.running == 0 && (runs_wherever_it_is || !pinned);
  return tally.state == GroupState::counting && !left_waiting;
}

bool PerfBackend::allows_user_reads() const {
  if (machine_.core_pmus.size() != 1) return false;
  if (machine_.architecture == "arm64")
    return kernel_.read_setting("/proc/sys/kernel/perf_user_access") == "1";
  return machine_.architecture == "x86";
}

std::unique_ptr<Counters> PerfBackend::open(const Plan& plan, const Target& target, Scheduling scheduling,
                                            const Interrupts& interrupts) {
  const bool counts_itself =
      target.thread == Target::calling_thread && target.cpu == Target::any_cpu && !target.inherit;
  const bool user_reads = scheduling == Scheduling::pinned && counts_itself && allows_user_reads();
  auto counters = std::make_unique<PerfCounters>(plan);
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    if (is_absent(group, target, machine_)) continue;
    const bool on_core = find_core_pmu(machine_, group.pmu) != nullptr;
    const bool pinned =
        on_core && target.may_be_pinned() && (scheduling == Scheduling::pinned || group.resident);
    const bool mapped = user_reads && suits_user_reads(group, machine_);
    OpenGroup& opened = counters->add(position, kernel_);
    for (const Member& member : group.members) {
      Opening opening = member_opening(group, member, target, machine_, pinned);
      if (mapped && machine_.architecture == "arm64") opening.attributes.config1 |= arm_user_read;
      const auto period = interrupts.periods.find(member.event);
      const bool interrupting = period != interrupts.periods.end();
      if (interrupting) opening.attributes.sample_period = period->second;
      int failure = opened.add(opening);
      if (failure == 0 && interrupting)
        failure = -kernel_.send_signal(opened.last_descriptor(), interrupts.signal);
      if (failure != 0) throw diagnose(failure, plan.events[member.event].name, opening, kernel_, machine_);
      if (interrupting) counters->add_source(opened, member.event);
    }
    if (mapped) opened.map_pages();
  }
  return counters;
}

}  // namespace countwise::perf
