// The fake kernel as the backend sees it.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "fakes/fake_kernel.hpp"

namespace countwise::test {
namespace {

using State = PerfEvent::State;

constexpr int first_descriptor = 3;
constexpr int breakpoint_slots = 4;

// The driver's test of a group against an empty PMU.
bool fits_empty_pmu(const PerfEvent& event) {
  const PmuModel& model = *event.pmu->model;
  Lineup lineup;
  const auto add = [&](const PerfEvent& member, bool is_on) {
    const bool is_seen = model.overlooks_every_disabled_event()
                             ? is_on || member.attributes.enable_on_exec != 0
                             : is_on || &member == event.leader || &member == &event;
    return member.pmu == nullptr || !is_seen || lineup.add(member.hardware);
  };
  for (const PerfEvent* const member : event.leader->members) {
    if (!add(*member, member->state == State::on)) return false;
  }
  return add(event, event.attributes.disabled == 0) && model.place(lineup, 0);
}

// Power's event-based branches need a pinned, exclusive leader that uses them too.
bool breaks_ebb_rule(const PerfEvent& event) {
  const perf_event_attr& leader = event.leader->attributes;
  const bool uses_ebb = event.hardware.config >> 63 != 0;
  if (uses_ebb != (event.leader->hardware.config >> 63 != 0)) return true;
  return uses_ebb && (leader.pinned == 0 || leader.exclusive == 0);
}

bool may_join(const PerfEvent& event, bool is_power) {
  const PerfEvent& leader = *event.leader;
  if (&leader != &event) {
    if (leader.leader != &leader || leader.cpu != event.cpu) return false;
    if (leader.threads.empty() != event.threads.empty()) return false;
    if (!event.threads.empty() && leader.threads[0] != event.threads[0]) return false;
    if (event.attributes.pinned != 0 || event.attributes.exclusive != 0) return false;
  }
  if (event.pmu == nullptr) return true;
  if (leader.group_pmu != nullptr && leader.group_pmu != event.pmu) return false;
  if (event.hardware.needs_slots_leader &&
      (!leader.hardware.is_slots || leader.attributes.sample_period != 0)) {
    return false;
  }
  return !(is_power && breaks_ebb_rule(event)) && fits_empty_pmu(event);
}

// Writes what fits, and counts all of it.
struct Output {
  char* buffer;
  std::size_t capacity;
  std::uint64_t format;
  std::size_t size = 0;

  void put(std::uint64_t value) {
    if (size + sizeof value <= capacity) std::memcpy(buffer + size, &value, sizeof value);
    size += sizeof value;
  }
  void put_if(std::uint64_t flag, std::uint64_t value) {
    if ((format & flag) != 0) put(value);
  }
};

}  // namespace

// Returns the errno with which the call is to fail, or 0.
int FakeKernel::enter(Call call) {
  run_in_kernel(call_time_);
  const std::uint64_t number = ++calls_[static_cast<int>(call)];
  const Fault& fault = faults_[static_cast<int>(call)];
  if (number < fault.first || number > fault.last) return 0;
  ++injected_failures_;
  return fault.error;
}

PerfEvent* FakeKernel::event_of(int descriptor) {
  const int slot = descriptor - first_descriptor;
  PerfEvent* const event = slot >= 0 && slot < std::ssize(descriptors_) ? descriptors_[slot] : nullptr;
  if (event == nullptr) ++misuses_;
  return event;
}

void FakeKernel::release_if_unused(PerfEvent& event) {
  if (event.is_open || event.mappings > 0) return;
  scheduler_.remove(event);
  std::erase_if(events_, [&](const std::unique_ptr<PerfEvent>& owner) { return owner.get() == &event; });
}

int FakeKernel::check_permission(const perf_event_attr& attributes, int thread, int cpu) const {
  if (seccomp_) return EPERM;
  if (attributes.size != 0 && attributes.size < PERF_ATTR_SIZE_VER0) return E2BIG;
  if (attributes.read_format >= PERF_FORMAT_MAX) return EINVAL;
  const int highest_level = thread == -1 ? 0 : attributes.exclude_kernel == 0 ? 1 : 2;
  if (!privileged_ && paranoid_ > highest_level) return EACCES;
  if (thread != 0 && thread != -1 && !cpu_of_thread_.contains(thread)) return ESRCH;
  return cpu < -1 || cpu >= scheduler_.cpus() || (thread == -1 && cpu == -1) ? EINVAL : 0;
}

bool FakeKernel::has_breakpoint_slot(const PerfEvent& event) const {
  const auto competes = [&](const std::unique_ptr<PerfEvent>& other) {
    return other->attributes.type == PERF_TYPE_BREAKPOINT &&
           (event.threads.empty() || other->threads.empty() || other->follows(event.threads[0]));
  };
  return std::ranges::count_if(events_, competes) < breakpoint_slots;
}

int FakeKernel::open(const perf_event_attr& attributes, int thread, int cpu, int leader) noexcept {
  if (const int error = enter(Call::open)) return -error;
  if (const int error = check_permission(attributes, thread, cpu)) return -error;
  const auto slot = std::ranges::find(descriptors_, nullptr) - descriptors_.begin();
  if (static_cast<std::uint64_t>(slot) + first_descriptor >= descriptor_limit_) return -EMFILE;

  auto event = std::make_unique<PerfEvent>();
  event->attributes = attributes;
  event->cpu = cpu;
  if (thread != -1) event->threads = {thread == 0 ? thread_ : thread};
  if (leader != -1) event->leader = event_of(leader);
  if (event->leader == nullptr) return -EBADF;
  if (const int error = identify(*event)) return -error;
  if (attributes.type == PERF_TYPE_BREAKPOINT && !has_breakpoint_slot(*event)) return -ENOSPC;
  if (!may_join(*event, machine_.architecture == "powerpc")) return -EINVAL;

  event->id = next_id_++;
  if (slot == std::ssize(descriptors_)) descriptors_.push_back(nullptr);
  descriptors_[slot] = event.get();
  scheduler_.add(*event);
  events_.push_back(std::move(event));
  return static_cast<int>(slot) + first_descriptor;
}

long FakeKernel::read(int descriptor, void* buffer, std::size_t bytes) noexcept {
  const PerfEvent* const event = event_of(descriptor);
  if (const int error = enter(Call::read)) return -error;
  if (event == nullptr) return -EBADF;
  if (event->state == State::error) return 0;

  constexpr std::uint64_t format_lost = 1 << 4;
  Output output{static_cast<char*>(buffer), bytes, event->attributes.read_format};
  const bool whole_group = (output.format & PERF_FORMAT_GROUP) != 0;
  const PerfEvent& first = whole_group ? *event->leader : *event;
  output.put(whole_group ? first.members.size() : first.count);
  output.put_if(PERF_FORMAT_TOTAL_TIME_ENABLED, first.enabled);
  output.put_if(PERF_FORMAT_TOTAL_TIME_RUNNING, first.running);
  for (const PerfEvent* const member : event->leader->members) {
    if (!whole_group && member != event) continue;
    output.put_if(PERF_FORMAT_GROUP, member->count);
    output.put_if(PERF_FORMAT_ID, member->id);
    output.put_if(format_lost, 0);
  }
  return output.size <= bytes ? static_cast<long>(output.size) : -ENOSPC;
}

int FakeKernel::ioctl(int descriptor, unsigned long request, unsigned long argument) noexcept {
  PerfEvent* const event = event_of(descriptor);
  if (const int error = enter(Call::ioctl)) return -error;
  if (event == nullptr) return -EBADF;
  if (request != PERF_EVENT_IOC_ENABLE && request != PERF_EVENT_IOC_DISABLE &&
      request != PERF_EVENT_IOC_RESET) {
    return -ENOTTY;
  }
  for (PerfEvent* const member : event->leader->members) {
    if (member != event && (argument & PERF_IOC_FLAG_GROUP) == 0) continue;
    if (request == PERF_EVENT_IOC_ENABLE) scheduler_.enable(*member);
    if (request == PERF_EVENT_IOC_DISABLE) scheduler_.disable(*member);
    if (request == PERF_EVENT_IOC_RESET) {
      member->count = 0;
      scheduler_.publish(*member);
    }
  }
  return 0;
}

void FakeKernel::close(int descriptor) noexcept {
  enter(Call::close);
  PerfEvent* const event = event_of(descriptor);
  if (event == nullptr) return;
  descriptors_[descriptor - first_descriptor] = nullptr;
  event->is_open = false;
  release_if_unused(*event);
}

// It never fails for an event, and may be asked of any number.
std::optional<std::uint64_t> FakeKernel::event_id(int descriptor) noexcept {
  ++id_queries_;
  const int slot = descriptor - first_descriptor;
  if (slot < 0 || slot >= std::ssize(descriptors_) || descriptors_[slot] == nullptr) return std::nullopt;
  return descriptors_[slot]->id;
}

const perf_event_mmap_page* FakeKernel::map_page(int descriptor) noexcept {
  PerfEvent* const event = event_of(descriptor);
  if (enter(Call::map) != 0 || event == nullptr) return nullptr;
  if (event->attributes.inherit != 0 && event->cpu == -1) return nullptr;
  if (event->mappings++ == 0) event->page = std::make_unique<perf_event_mmap_page>();
  scheduler_.publish(*event);
  return event->page.get();
}

void FakeKernel::unmap_page(const perf_event_mmap_page* page) noexcept {
  enter(Call::unmap);
  for (const std::unique_ptr<PerfEvent>& event : events_) {
    if (event->mappings == 0 || event->page.get() != page) continue;
    if (--event->mappings == 0) event->page.reset();
    release_if_unused(*event);
    return;
  }
  ++misuses_;
}

std::uint64_t FakeKernel::read_counter(std::uint32_t number) noexcept {
  ++counter_reads_;
  if (interruption_) std::exchange(interruption_, nullptr)();
  const std::optional<std::uint64_t> value = scheduler_.read_counter(number);
  if (!value) ++misuses_;
  return value.value_or(0);
}

std::optional<std::string> FakeKernel::read_setting(const std::string& path) {
  if (const auto found = settings_.find(path); found != settings_.end()) return found->second;
  if (path == "/proc/sys/kernel/perf_event_paranoid") return std::to_string(paranoid_);
  if (path == "/proc/self/status") {
    return std::string("Name:\ttest\nCapEff:\t") + (privileged_ ? "000001ffffffffff" : "0000000000000000") +
           "\nSeccomp:\t" + (seccomp_ ? "2\nSeccomp_filters:\t1" : "0\nSeccomp_filters:\t0");
  }
  return std::nullopt;
}

}  // namespace countwise::test
