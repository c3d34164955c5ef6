#include "backend/perf/attributes.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

namespace countwise::perf {
namespace {

// The PMUs outside the core, such as msr, cannot tell modes apart, and refuse any filter.
bool filters_by_mode(const Encoding& encoding, const Machine& machine) {
  return encoding.type <= breakpoint_type || find_core_pmu(machine, encoding.pmu) != nullptr;
}

// By its place in Linux's interface, so that a build with older headers has it too. An older kernel refuses
// it.
void set_config3(Opening& opening, std::uint64_t value) {
  constexpr std::size_t offset = 128, size = offset + sizeof value;
  static_assert(offsetof(Opening, attributes) == 0 &&
                offsetof(Opening, newer_attributes) == sizeof opening.attributes &&
                sizeof opening.attributes + sizeof opening.newer_attributes >= size);
  std::memcpy(reinterpret_cast<char*>(&opening) + offset, &value, sizeof value);
  opening.attributes.size = std::max<std::uint32_t>(opening.attributes.size, size);
}

// The flags are bit fields in the word after read_format, so their order follows that of the bytes.
void set_newer_flag(perf_event_attr& attributes, int position) {
  const int flag = std::endian::native == std::endian::little ? position : 63 - position;
  char* const word = reinterpret_cast<char*>(&attributes) + offsetof(perf_event_attr, read_format) +
                     sizeof attributes.read_format;
  std::uint64_t flags = 0;
  std::memcpy(&flags, word, sizeof flags);
  flags |= std::uint64_t{1} << flag;
  std::memcpy(word, &flags, sizeof flags);
}

}  // namespace

void set_build_id(perf_event_attr& attributes) {
  set_newer_flag(attributes, 34);
}

void set_remove_on_exec(perf_event_attr& attributes) {
  set_newer_flag(attributes, 36);
}

Opening opening_for(const Encoding& encoding, const Target& target, const Machine& machine) {
  Opening opening{{}, {}, target.thread, encoding.cpu >= 0 ? encoding.cpu : target.cpu};
  // No thread or cgroup can own the events of a shared PMU.
  if (encoding.is_shared()) opening.thread = Target::every_thread;
  if (!encoding.is_shared()) opening.cgroup = target.cgroup;

  perf_event_attr& attributes = opening.attributes;
  attributes.size = sizeof attributes;
  attributes.type = encoding.type;
  attributes.config = encoding.config;
  attributes.config1 = encoding.config1;
  attributes.config2 = encoding.config2;
  if (encoding.config3 != 0) set_config3(opening, encoding.config3);
  attributes.bp_type = encoding.bp_type;
  attributes.exclude_host = encoding.exclude_host;
  attributes.exclude_guest = encoding.exclude_guest;
  attributes.inherit = target.inherit && opening.thread != Target::every_thread;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  // Linux refuses to read a group whole while a child's copy of it is being made or taken apart.
  if (attributes.inherit == 0) attributes.read_format |= PERF_FORMAT_GROUP;
  if (encoding.modes != 0 || filters_by_mode(encoding, machine)) {
    const Modes modes = encoding.modes != 0 ? encoding.modes : target.modes;
    attributes.exclude_user = (modes & user_mode) == 0;
    attributes.exclude_kernel = (modes & kernel_mode) == 0;
    attributes.exclude_hv = (modes & hypervisor_mode) == 0;
  }
  return opening;
}

bool is_absent(const Group& group, const Target& target, const Machine& machine) {
  const int own_cpu = group.members.front().encoding.cpu;
  const int cpu = own_cpu >= 0 ? own_cpu : target.cpu;
  const Pmu* const pmu = find_core_pmu(machine, group.pmu);
  return cpu >= 0 && pmu != nullptr && machine.core_pmus.size() > 1 &&
         !std::binary_search(pmu->cpus.begin(), pmu->cpus.end(), cpu);
}

}  // namespace countwise::perf
