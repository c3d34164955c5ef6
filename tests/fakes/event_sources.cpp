// Which PMU takes an event in the fake kernel, and what it counts there.
#include <linux/hw_breakpoint.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <stdexcept>

#include "fakes/fake_kernel.hpp"

namespace countwise::test {
namespace {

constexpr double cycle_rate = 3;
constexpr double instruction_rate = 2;
constexpr double slot_rate = 12;
constexpr int pmu_type_shift = 32;

double arbitrary_rate(Identity identity) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = ((identity.config + 1) * golden_ratio + identity.config1) * golden_ratio;
  return 0.05 + 0.9 * std::ldexp(static_cast<double>(hash >> 32), -32);
}

double software_rate(std::uint64_t id) {
  if (id == PERF_COUNT_SW_CPU_CLOCK || id == PERF_COUNT_SW_TASK_CLOCK) return 1;
  return id == PERF_COUNT_SW_PAGE_FAULTS || id == PERF_COUNT_SW_PAGE_FAULTS_MIN ? 1e-5 : 0;
}

bool is_generic(std::uint32_t type) {
  return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

bool is_valid_breakpoint(const perf_event_attr& attributes) {
  const std::uint64_t length = attributes.bp_len;
  if (attributes.bp_type == HW_BREAKPOINT_X) return length == sizeof(long);
  return (attributes.bp_type == HW_BREAKPOINT_W || attributes.bp_type == HW_BREAKPOINT_RW) &&
         std::has_single_bit(length) && length <= 8 && attributes.bp_addr % length == 0;
}

}  // namespace

Source& FakeKernel::source_at(CorePmu* pmu, std::uint32_t type, Identity identity, double first_rate) {
  const auto [entry, is_new] = sources_.try_emplace({type, identity.config, identity.config1});
  if (is_new) {
    entry->second.clock = pmu != nullptr ? &pmu->clock : &scheduler_.clock();
    entry->second.rate = first_rate;
  }
  return entry->second;
}

void FakeKernel::prepare_sources(CorePmu& pmu) {
  const auto kind = static_cast<int>(&pmu - scheduler_.pmus().data());
  const auto source = [&](perf_hw_id id) { return &source_of(generic_encoding(machine_, id, kind)); };
  source(PERF_COUNT_HW_CPU_CYCLES)->rate = cycle_rate;
  source(PERF_COUNT_HW_INSTRUCTIONS)->rate = instruction_rate;
  loop_sources_[&pmu] = {source(PERF_COUNT_HW_INSTRUCTIONS), source(PERF_COUNT_HW_BRANCH_INSTRUCTIONS)};
}

// Sets the event's PMU and source. Returns 0 or an errno.
int FakeKernel::identify(PerfEvent& event) {
  const perf_event_attr& attributes = event.attributes;
  std::uint64_t type = attributes.type;
  if (is_generic(attributes.type)) type = attributes.config >> pmu_type_shift;
  for (CorePmu& pmu : scheduler_.pmus()) {
    const bool is_default = event.pmu == nullptr && (type == 0 || type == PERF_TYPE_RAW);
    if (is_default || pmu.description.type == type) event.pmu = &pmu;
  }
  return event.pmu != nullptr ? identify_hardware(event) : identify_other(event);
}

int FakeKernel::identify_hardware(PerfEvent& event) {
  const perf_event_attr& attributes = event.attributes;
  const PmuModel& model = *event.pmu->model;
  if (event.cpu >= 0 && scheduler_.pmu_of_cpu(event.cpu) != event.pmu) return ENOENT;
  event.hardware.config = attributes.config;
  event.hardware.config1 = attributes.config1;
  if (is_generic(attributes.type)) {
    const std::span<const GenericEvent> known = model.generic_events();
    const auto found = std::ranges::find_if(known, [&](const GenericEvent& generic) {
      return generic.type == attributes.type && generic.config == bit_field(attributes.config, 0, 31);
    });
    if (found == known.end()) return machine_.architecture == "powerpc" ? EOPNOTSUPP : ENOENT;
    event.hardware.config = found->code;
    event.hardware.config1 |= found->code1;
  }
  if (const int error = model.prepare(attributes, !event.threads.empty(), event.hardware)) return error;
  const Identity identity = model.identity(event.hardware);
  event.source = &source_at(event.pmu, event.pmu->description.type, identity,
                            event.hardware.is_slots ? slot_rate : arbitrary_rate(identity));
  return 0;
}

int FakeKernel::identify_other(PerfEvent& event) {
  const perf_event_attr& attributes = event.attributes;
  const Identity identity{attributes.config, attributes.config1};
  double rate = arbitrary_rate(identity);
  if (attributes.type == PERF_TYPE_SOFTWARE) {
    if (attributes.config >= PERF_COUNT_SW_MAX) return ENOENT;
    rate = software_rate(attributes.config);
    event.ignores_privilege = attributes.config <= PERF_COUNT_SW_TASK_CLOCK;
  } else if (attributes.type == PERF_TYPE_BREAKPOINT) {
    if (!is_valid_breakpoint(attributes)) return EINVAL;
  } else if (attributes.type != PERF_TYPE_TRACEPOINT) {
    if (std::ranges::count(machine_.other_pmus, attributes.type, &Pmu::type) == 0) return ENOENT;
    // Such PMUs cannot filter.
    if ((attributes.exclude_user | attributes.exclude_kernel | attributes.exclude_hv |
         attributes.exclude_idle | attributes.exclude_host | attributes.exclude_guest) != 0) {
      return EINVAL;
    }
    event.ignores_privilege = true;
  }
  event.source = &source_at(nullptr, attributes.type, identity, rate);
  return 0;
}

// Only its PMU, its hardware event and its source mean anything.
PerfEvent FakeKernel::event_for(const Encoding& encoding) {
  PerfEvent event;
  event.threads = {thread_};
  event.attributes.type = encoding.type;
  event.attributes.config = encoding.config;
  event.attributes.config1 = encoding.config1;
  event.attributes.config2 = encoding.config2;
  event.attributes.bp_type = encoding.bp_type;
  if (const Pmu* const pmu = find_core_pmu(machine_, encoding.pmu)) {
    if (is_generic(encoding.type)) event.attributes.config |= std::uint64_t{pmu->type} << pmu_type_shift;
    if (encoding.type == raw_type) event.attributes.type = pmu->type;
  }
  if (identify(event) != 0) throw std::invalid_argument("The fake machine has no such event.");
  return event;
}

void FakeKernel::set_rate(const Event& event, double rate) {
  for (const EventPart& part : event.parts) {
    for (const Encoding& encoding : part.alternatives) set_rate(encoding, rate);
  }
}

void FakeKernel::alias(const Encoding& encoding, const Encoding& other) {
  Source& original = source_of(encoding);
  Source& copy = source_of(other);
  if (&copy != &original) copy.same_as = &original;
}

void FakeKernel::alias(const Event& event) {
  for (const EventPart& part : event.parts) {
    for (const Encoding& encoding : part.alternatives) alias(part.alternatives.front(), encoding);
  }
}

std::uint64_t FakeKernel::truth(const Encoding& encoding) {
  const PerfEvent event = event_for(encoding);
  const Source& source = event.source->original();
  Modes modes = encoding.modes == 0 ? user_mode : encoding.modes;
  if (event.ignores_privilege) modes = user_mode | kernel_mode;
  return ((modes & user_mode) != 0 ? source.total(in_user) : 0) +
         ((modes & kernel_mode) != 0 ? source.total(in_kernel) : 0);
}

std::uint64_t FakeKernel::truth(const Event& event) {
  std::uint64_t sum = 0;
  for (const EventPart& part : event.parts) sum += truth(part.alternatives.front());
  return sum;
}

Encoding raw_encoding(const Machine& machine, std::uint64_t config, std::uint64_t config1, int pmu) {
  Encoding encoding;
  encoding.pmu = machine.core_pmus.at(pmu).name;
  encoding.type = machine.core_pmus.size() > 1 ? machine.core_pmus[pmu].type : raw_type;
  encoding.config = config;
  encoding.config1 = config1;
  return encoding;
}

Encoding generic_encoding(const Machine& machine, perf_hw_id id, int pmu) {
  Encoding encoding;
  encoding.type = generic_type;
  encoding.config = id;
  if (!machine.core_pmus.empty()) encoding.pmu = machine.core_pmus.at(pmu).name;
  if (machine.core_pmus.size() > 1)
    encoding.config |= std::uint64_t{machine.core_pmus[pmu].type} << pmu_type_shift;
  return encoding;
}

Encoding software_encoding(perf_sw_ids id) {
  Encoding encoding;
  encoding.pmu = "software";
  encoding.type = software_type;
  encoding.config = id;
  return encoding;
}

}  // namespace countwise::test
