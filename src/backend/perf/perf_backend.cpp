#include "backend/perf/perf_backend.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "backend/perf/diagnosis.hpp"
#include "backend/perf/perf_counters.hpp"
#include "core/format.hpp"
#include "core/text.hpp"

namespace countwise::perf {
namespace {

constexpr std::uint64_t arm_long_counter = 1;  // flags in config1
constexpr std::uint64_t arm_user_read = 2;

Opening dummy_opening(const Target& target, const Machine& machine) {
  Opening opening =
      opening_for({.pmu = "software", .type = software_type, .config = PERF_COUNT_SW_DUMMY}, target, machine);
  opening.attributes.disabled = 1;
  return opening;
}

Opening member_opening(const Group& group, const Member& member, const Target& target, const Machine& machine,
                       bool pinned) {
  Opening opening = opening_for(member.encoding, target, machine);
  if (&member != &group.members.front()) return opening;
  // An exec starts only the events of its own thread.
  opening.attributes.disabled = !(target.start_on_exec && member.encoding.is_shared());
  opening.attributes.enable_on_exec = target.start_on_exec && !member.encoding.is_shared();
  opening.attributes.pinned = pinned;
  opening.attributes.exclusive = std::any_of(group.members.begin(), group.members.end(),
                                             [](const Member& each) { return each.encoding.exclusive; });
  return opening;
}

// Linux has the flag from 5.13 on.
int add_until_exec(OpenGroup& group, const Opening& opening) {
  Opening flagged = opening;
  set_remove_on_exec(flagged.attributes);
  const int failure = group.add(flagged);
  return failure == EINVAL ? group.add(opening) : failure;
}

// Intel's top-down events are fractions that only the kernel turns into counts, and Arm cannot chain a
// counter that user code reads.
bool suits_user_reads(const Group& group, const Machine& machine) {
  return find_core_pmu(machine, group.pmu) != nullptr &&
         std::none_of(group.members.begin(), group.members.end(), [&](const Member& member) {
           const Encoding& encoding = member.encoding;
           if (encoding.cpu >= 0 || encoding.pmu != group.pmu) return true;
           if (machine.architecture == "arm64") return (encoding.config1 & arm_long_counter) != 0;
           return encoding.type == raw_type && (encoding.config & 0xff) == 0 && encoding.config >= 0x400;
         });
}

// Without the counts.
Tally times_of(OpenGroup& group) {
  std::vector<std::uint64_t> reply(Counters::words_per_group + group.size());
  Tally tally;
  group.read(tally, reply.data());
  tally.counts = nullptr;
  return tally;
}

void ask_for_overflows(perf_event_attr& attributes, std::uint64_t period) {
  attributes.sample_period = period;
  attributes.sample_type = PERF_SAMPLE_IP;
  attributes.wakeup_events = 1;
}

bool counts_others(const Target& target) {
  return target.inherit || target.thread > Target::calling_thread;
}

}  // namespace

void PerfBackend::check_target(const Target& target) {
  const Opening opening = dummy_opening(target, machine_);
  const int failure = OpenGroup(kernel_).add(opening);
  if (target.cpu >= 0 && (failure == EINVAL || failure == ENODEV)) {
    throw Error(Cause::bad_request, formatted("There is no CPU {} online.", target.cpu),
                "\"countwise topology\" shows the CPUs.");
  }
  if (failure != 0) throw diagnose(failure, "events", opening, kernel_, machine_);
}

bool PerfBackend::runs(const std::vector<Event>& events, const Group& group, const Target& target) {
  if (is_absent(group, target, machine_)) return true;
  if (group.leader().is_shared())
    return group.leader().type == sensor_type || shared_group_runs(events, group);
  // Not pinned, since on a whole CPU that would displace other programs' pinned groups for good.
  if (target.thread == Target::every_thread) {
    const Trial whole_cpu =
        try_group(events, group, {.thread = target.thread, .cpu = target.cpu, .modes = target.modes}, false);
    if (whole_cpu != Trial::waited) return whole_cpu == Trial::ran;
    // It may only be waiting for its turn among other users. A pinned group of the caller's goes before
    // those.
    return try_group(events, group, {.modes = target.modes}, true) >= Trial::elsewhere;
  }
  // Another thread may be asleep, so the caller stands in for it.
  return try_group(events, group, {.cpu = target.cpu, .modes = target.modes}, true) >= Trial::elsewhere;
}

// Some drivers accept a group that can never run. All the node's users share the counters, so a group that
// does not run at once may only be waiting for its turn.
bool PerfBackend::shared_group_runs(const std::vector<Event>& events, const Group& group) {
  constexpr int most_waits = 20, wait_ms = 4;
  OpenGroup opened(kernel_);
  for (const Member& member : group.members) {
    const Opening opening = member_opening(group, member, {}, machine_, false);
    const int failure = opened.add(opening);
    if (failure == EINVAL && &member != &group.members.front()) return false;
    if (failure != 0)
      throw diagnose_shared(failure, events[member.event].name, member.encoding, opening, kernel_, machine_);
  }
  if (group.members.size() == 1) return true;
  if (const int failure = opened.enable()) throw enable_error(failure);
  for (int waits = 0; waits < most_waits; ++waits) {
    const Tally tally = times_of(opened);
    if (tally.running > 0 || tally.enabled == 0) return true;
    kernel_.poll({}, wait_ms);
  }
  return false;
}

PerfBackend::Trial PerfBackend::try_group(const std::vector<Event>& events, const Group& group,
                                          const Target& trial, bool pinned) {
  OpenGroup opened(kernel_);
  bool runs_wherever_it_is = machine_.core_pmus.size() == 1;
  for (const Member& member : group.members) {
    const Opening opening = member_opening(group, member, trial, machine_, pinned);
    runs_wherever_it_is = runs_wherever_it_is && opening.cpu == Target::any_cpu;
    const int failure = opened.add(opening);
    if (failure == EINVAL && group.members.size() > 1 && &member != &group.members.front())
      return Trial::refused;
    if (failure != 0) throw diagnose(failure, events[member.event].name, opening, kernel_, machine_);
  }
  if (find_core_pmu(machine_, group.pmu) == nullptr) return Trial::ran;

  if (const int failure = opened.enable()) throw enable_error(failure);
  constexpr std::uint64_t long_enough_to_time = 200;
  kernel_.run_loop(long_enough_to_time);
  const Tally tally = times_of(opened);
  if (tally.state == GroupState::unreadable) {
    throw Error(Cause::system, "Linux opened the counters but would not read them.",
                "Run \"countwise doctor\" to look for the cause.");
  }
  if (tally.state != GroupState::counting) return Trial::waited;
  if (tally.enabled == 0 || tally.running > 0) return Trial::ran;
  return pinned && !runs_wherever_it_is ? Trial::elsewhere : Trial::waited;
}

// A monitor that a pinned group has displaced stays off until the next tick, so its counters would look free.
// Enabling a pinned group of that PMU brings it back at once, and this one takes no counter. Before
// Linux 6.2, to open it sleeps for an RCU grace period.
void PerfBackend::bring_others_back(const std::vector<Event>& events, const Member& hardware,
                                    const Target& trial) {
  Opening leader = dummy_opening(trial, machine_);
  Opening member = opening_for(hardware.encoding, trial, machine_);
  leader.cpu = member.cpu;
  leader.attributes.pinned = 1;
  member.attributes.disabled = 1;
  OpenGroup group(kernel_);
  int failure = group.add(leader);
  if (failure == 0) failure = group.add(member);
  if (failure == 0) group.enable(false);
  // The trial that follows tells what else is wrong.
  if (failure == EMFILE || failure == ENFILE)
    throw diagnose(failure, events[hardware.event].name, member, kernel_, machine_);
}

bool PerfBackend::run_beside_others(const std::vector<Event>& events, std::span<const Group> groups,
                                    const Target& target) {
  const Target own{.cpu = target.cpu, .modes = target.modes};
  Target trial = own;
  if (target.thread == Target::every_thread) trial.thread = target.thread;
  std::string_view restored_pmu;
  return std::ranges::all_of(groups, [&](const Group& group) {
    if (is_absent(group, target, machine_)) return true;
    if (std::exchange(restored_pmu, group.pmu) != group.pmu && OpenGroup::may_have_displaced_others(kernel_))
      bring_others_back(events, group.members.front(), {.modes = target.modes});
    const Trial outcome = try_group(events, group, trial, false);
    const bool may_be_elsewhere =
        trial == own && (machine_.core_pmus.size() > 1 || target.cpu >= 0 || group.leader().cpu >= 0);
    if (outcome != Trial::waited || !may_be_elsewhere) return outcome == Trial::ran;
    return try_group(events, group, own, true) == Trial::elsewhere;
  });
}

bool PerfBackend::reads_in_user_space() const {
  if (machine_.core_pmus.size() != 1) return false;
  if (machine_.architecture != "arm64") return machine_.architecture == "x86";
  // Reading it costs as much as opening an event. Should it change, each event's page still tells the truth.
  if (user_access_ == Access::unknown) {
    const bool is_on = kernel_.read_setting("/proc/sys/kernel/perf_user_access") == "1";
    user_access_ = is_on ? Access::on : Access::off;
  }
  return user_access_ == Access::on;
}

// Linux multiplexes the hardware's events apart from the others, and before 6.2 they keep a time of their
// own.
void PerfBackend::open_dummy(OpenGroup& dummy, const Encoding& hardware, const Target& target) {
  Opening host = opening_for(hardware, target, machine_);
  host.attributes.disabled = 1;
  Opening opening = dummy_opening(target, machine_);
  opening.cpu = host.cpu;
  opening.attributes.enable_on_exec = target.start_on_exec;
  // Linux would go on wanting room for the whole of the group that it has left.
  opening.attributes.read_format &= ~std::uint64_t{PERF_FORMAT_GROUP};
  if (const int failure = dummy.add_among_hardware(opening, host))
    throw diagnose(failure, "a clock", opening, kernel_, machine_);
}

bool PerfBackend::has_second_counter(const Plan& plan, const Group& group, const Member& member,
                                     const Target& target) {
  Group both = group;
  both.members.push_back(member);
  return runs(plan.events, both, target);
}

// Whether a pinned copy of the member would keep none of the multiplexed groups from their turns.
bool PerfBackend::leaves_turns(const Plan& plan, const Group& group, const Member& member,
                               const Target& target) {
  std::vector<Group> rivals;
  for (const Group& rival : plan.groups) {
    if (rival.resident || !compete(rival, group)) continue;
    std::vector<Member>& members = rivals.emplace_back(rival).members;
    members.push_back(member);
    for (const Group& resident : plan.groups) {
      if (resident.resident && compete(resident, group))
        members.insert(members.end(), resident.members.begin(), resident.members.end());
    }
  }
  return run_beside_others(plan.events, rivals, target);
}

// Whether the overflows come from a second event, and the first only counts. An heir's overflow would
// interrupt the wrong thread, and Linux cannot limit its signals. And a sampled event stands still once the
// signals that wait have reached their limit, which is soon if they are scarce.
bool PerfBackend::samples_apart(const Plan& plan, const Target& target, const OpenOptions& options) {
  if (target.inherit) return true;
  if (options.periods.empty() || options.is_frugal) return false;
  // A thread's own signals wait only while it blocks them, which is not worth a second counter. Other threads
  // run on while a whole CPU's wait.
  if (target.thread != Target::every_thread) {
    constexpr std::uint64_t low_limit = 1024;
    const auto takes_no_counter = [&](const auto& sampled) {
      return plan.events[sampled.first].best().type == software_type;
    };
    return std::ranges::all_of(options.periods, takes_no_counter) && kernel_.signal_limit() < low_limit;
  }
  if (!OverflowSource::are_signals_scarce(kernel_)) return false;
  return std::ranges::all_of(plan.groups, [&](Group group) {
    for (const auto& [event, period] : options.periods) {
      for (const Group& other : plan.groups) {
        const std::optional<std::size_t> position = other.position_of(event);
        if (position && compete(group, other)) group.members.push_back(Member(other.members[*position]));
      }
    }
    return runs(plan.events, group, target);
  });
}

void PerfBackend::open_own_sampler(PerfCounters& counters, const Plan& plan, const Group& group,
                                   const Member& member, Target target, Scheduling scheduling,
                                   const OpenOptions& options) {
  target.inherit = false;
  const std::string& name = plan.events[member.event].name;
  const bool is_on_core = find_core_pmu(machine_, group.pmu) != nullptr;
  const bool has_counter = has_second_counter(plan, group, member, target);
  if (!has_counter && is_pinned(group, scheduling)) {
    throw Error(
        Cause::conflict,
        formatted("In a set that children inherit, sampling {} takes a second counter, and none is free.",
                  name),
        "Give each thread a set of its own, or use \"countwise record\".");
  }
  Opening opening = opening_for(member.encoding, target, machine_);
  opening.attributes.disabled = 1;
  // Pinned if it can be, or a monitor would come first.
  opening.attributes.pinned = is_on_core && has_counter &&
                              (scheduling == Scheduling::pinned || leaves_turns(plan, group, member, target));
  ask_for_overflows(opening.attributes, options.periods.at(member.event));
  int failure = counters.add_uncounted_group().add(opening);
  if (failure == 0) failure = counters.add_source(member.event, options.signal);
  if (failure != 0) throw diagnose(failure, name, opening, kernel_, machine_);
}

std::uint64_t PerfBackend::open_events() noexcept {
  return Descriptor::kept();
}

void PerfBackend::open_group(PerfCounters& counters, const Plan& plan, std::size_t position,
                             const Target& target, Scheduling scheduling, const OpenOptions& options) {
  const Group& group = plan.groups[position];
  const bool is_on_core = find_core_pmu(machine_, group.pmu) != nullptr;
  const bool pinned = is_on_core && is_pinned(group, scheduling);
  const bool counts_itself =
      !counts_others(target) && target.thread != Target::every_thread && target.cpu == Target::any_cpu;
  const bool mapped = scheduling == Scheduling::pinned && counts_itself && !options.needs_times &&
                      suits_user_reads(group, machine_) && reads_in_user_space();
  OpenGroup& opened = counters.add_group(position, group, is_on_core, pinned);
  for (const Member& member : group.members) {
    Opening opening = member_opening(group, member, target, machine_, pinned);
    if (mapped && machine_.architecture == "arm64") opening.attributes.config1 |= arm_user_read;
    if (options.is_deferred) {
      opened.add_closed(opening);
      continue;
    }
    const bool interrupts = options.periods.contains(member.event);
    if (interrupts) ask_for_overflows(opening.attributes, options.periods.at(member.event));
    int failure = options.ends_on_exec ? add_until_exec(opened, opening) : opened.add(opening);
    if (failure == 0 && interrupts) failure = counters.add_source(member.event, options.signal);
    if (failure != 0) throw diagnose(failure, plan.events[member.event].name, opening, kernel_, machine_);
  }
  if (mapped) opened.map_pages();
}

std::unique_ptr<Counters> PerfBackend::open(const Plan& plan, const Target& target, Scheduling scheduling,
                                            const OpenOptions& options) {
  auto counters = std::make_unique<PerfCounters>(kernel_, plan, options.spares_descriptors);
  const Group* first_pinned = nullptr;
  std::map<std::pair<std::size_t, std::string>, const Group*> sampled;  // by event and PMU
  const bool is_apart = samples_apart(plan, target, options);
  OpenOptions counting = options;
  if (is_apart) counting.periods.clear();
  for (std::size_t position = 0; position < plan.groups.size(); ++position) {
    const Group& group = plan.groups[position];
    if (is_absent(group, target, machine_)) continue;
    if (group.leader().type == sensor_type) {
      counters->add_sensor(position, host_sensors().at(group.leader().config));
      continue;
    }
    open_group(*counters, plan, position, target, scheduling, counting);
    if (first_pinned == nullptr && find_core_pmu(machine_, group.pmu) != nullptr &&
        is_pinned(group, scheduling))
      first_pinned = &group;
    for (const auto& [event, period] : options.periods) {
      if (is_apart && group.position_of(event)) sampled.try_emplace({event, group.pmu}, &group);
    }
  }
  for (const auto& [key, group] : sampled) {
    const auto member = std::ranges::find(group->members, key.first, &Member::event);
    open_own_sampler(*counters, plan, *group, *member, target, scheduling, options);
  }
  if (counts_others(target) && first_pinned != nullptr && !options.is_frugal)
    open_dummy(counters->add_clock(), first_pinned->leader(), target);
  const auto is_multiplexed = [&](const Group& group) {
    return find_core_pmu(machine_, group.pmu) != nullptr && !is_pinned(group, scheduling);
  };
  if (options.delays_rounds)
    open_dummy(counters->add_delay(), std::ranges::find_if(plan.groups, is_multiplexed)->leader(), target);
  counters->finish_opening(counts_others(target) && options.is_frugal);
  return counters;
}

std::vector<int> PerfBackend::relatives_of(int thread) {
  const std::string folder = formatted("/proc/{}/task", thread);
  std::vector<std::string> names = kernel_.list_settings(folder);
  const std::string children = kernel_.read_setting(formatted("{}/{}/children", folder, thread)).value_or("");
  for (const std::string_view child : split(children, ' ')) names.emplace_back(child);
  std::vector<int> relatives;
  for (const std::string& name : names) {
    if (const std::optional<std::uint64_t> id = parse_unsigned(name))
      relatives.push_back(static_cast<int>(*id));
  }
  // A child that has ended may have left children of its own. Its page faults are in the ninth field after
  // the name.
  const std::string status = kernel_.read_setting(formatted("/proc/{}/stat", thread)).value_or("");
  const std::vector<std::string_view> fields =
      split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  if (relatives.empty() || fields.size() < 10) return {};
  relatives.push_back(-1 - static_cast<int>(parse_unsigned(fields[9]).value_or(0) % INT_MAX));
  std::ranges::sort(relatives);
  return relatives;
}

}  // namespace countwise::perf
