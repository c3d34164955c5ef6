#include "fakes/memory_kernel.hpp"

#include <bit>
#include <cstring>
#include <stdexcept>

namespace countwise::test {
namespace {

constexpr std::uint32_t ibs_type = 41, spe_type = 42;
constexpr std::uint64_t data_page_size = 1 << 22, weight_struct = 1 << 24, lost_format = 16;

std::uint64_t ids_of(int thread) {
  return FakeKernel::first_thread | static_cast<std::uint64_t>(thread) << 32;
}

}  // namespace

Machine machine_with_ibs(bool has_software_filter) {
  Machine machine = builtin_machine("zen4");
  machine.other_pmus.push_back({"ibs_op", ibs_type});
  PmuFiles& files =
      machine.pmu_files["ibs_op"] = {{{"cnt_ctl", "config:19"}, {"l3missonly", "config:16"}}, {}, {}};
  if (has_software_filter) files.formats["swfilt"] = "config2:0";
  return machine;
}

Machine machine_with_spe() {
  Machine machine = builtin_machine("neoverse-n1");
  machine.other_pmus.push_back({"arm_spe_0", spe_type, Scope::core, {0, 1}});
  machine.pmu_files["arm_spe_0"].formats = {{"ts_enable", "config:0"},     {"pa_enable", "config:1"},
                                            {"jitter", "config:16"},       {"load_filter", "config:33"},
                                            {"store_filter", "config:34"}, {"event_filter", "config1:0-63"}};
  return machine;
}

int MemoryKernel::refusal_of(const perf_event_attr& attributes, int leader) const {
  const std::uint64_t fields = attributes.sample_type;
  if (is_old_ &&
      ((fields & (data_page_size | weight_struct)) != 0 || (attributes.read_format & lost_format) != 0))
    return EINVAL;
  if ((fields & PERF_SAMPLE_WEIGHT) != 0 && (fields & weight_struct) != 0) return EINVAL;
  if (attributes.type == spe_type) return attributes.freq != 0 ? EINVAL : 0;
  if (attributes.type == ibs_type) {
    const bool filters = (attributes.exclude_kernel | attributes.exclude_hv | attributes.exclude_user) != 0;
    return attributes.exclude_guest != 0 || (filters && attributes.config2 != 1) ? EINVAL : 0;
  }
  const auto files = machine().pmu_files.find("cpu");
  const bool needs_helper =
      machine().name == "sapphirerapids" ||
      (files != machine().pmu_files.end() && files->second.events.contains("mem-loads-aux"));
  const bool has_helper = buffers_.contains(leader) && buffers_.at(leader).attributes.config == 0x8203;
  return needs_helper && attributes.config == 0x1cd && (fields & PERF_SAMPLE_DATA_SRC) != 0 && !has_helper
             ? ENODATA
             : 0;
}

int MemoryKernel::open(const perf_event_attr& attributes, int thread, int cpu, int leader) noexcept {
  if (const int refusal = refusal_of(attributes, leader)) return -refusal;
  perf_event_attr counted = attributes;
  counted.read_format &= ~lost_format;
  // Neither takes a counter of the core's.
  if (attributes.type == ibs_type || attributes.type == spe_type) {
    counted.type = PERF_TYPE_SOFTWARE;
    counted.config = PERF_COUNT_SW_DUMMY;
  }
  const int descriptor = FakeKernel::open(counted, thread, cpu, leader);
  if (descriptor >= 0) buffers_.insert({descriptor, {attributes, cpu}});
  return descriptor;
}

void MemoryKernel::close(int descriptor) noexcept {
  buffers_.erase(descriptor);
  FakeKernel::close(descriptor);
}

int MemoryKernel::map_ring(int descriptor, std::size_t bytes, perf_event_mmap_page*& page) noexcept {
  if (!std::has_single_bit(bytes) || bytes < page_bytes()) return -EINVAL;
  Buffer& buffer = buffers_.at(descriptor);
  buffer.ring.assign((page_bytes() + bytes) / 8, 0);
  page = &buffer.page();
  return 0;
}

std::span<std::byte> MemoryKernel::map_trace(int descriptor, std::size_t offset, std::size_t bytes) {
  Buffer& buffer = buffers_.at(descriptor);
  if (offset != buffer.page().aux_offset || bytes != buffer.page().aux_size ||
      offset < 8 * buffer.ring.size() || !std::has_single_bit(bytes) || bytes < 2 * page_bytes())
    return {};
  buffer.trace.resize(bytes);
  // So that the first records wrap around.
  buffer.page().aux_head = buffer.page().aux_tail = bytes - 16;
  return buffer.trace;
}

const perf_event_attr* MemoryKernel::attributes_of(std::uint64_t config, int cpu) const {
  for (const auto& [descriptor, buffer] : buffers_) {
    if (buffer.cpu == cpu && buffer.attributes.config == config && buffer.attributes.sample_period != 0)
      return &buffer.attributes;
  }
  return nullptr;
}

MemoryKernel::Buffer& MemoryKernel::buffer_where(
    int cpu, const std::function<bool(const perf_event_attr&)>& is_wanted) {
  for (auto& [descriptor, buffer] : buffers_) {
    if (buffer.cpu == cpu && !buffer.ring.empty() && is_wanted(buffer.attributes)) return buffer;
  }
  throw std::invalid_argument("No such event has a buffer.");
}

void MemoryKernel::write(Buffer& buffer, std::uint32_t type, std::uint16_t misc,
                         const std::vector<std::uint64_t>& words) {
  const std::size_t first = page_bytes() / 8;
  const auto put = [&](std::uint64_t word) {
    buffer.ring[first + buffer.page().data_head / 8 % (buffer.ring.size() - first)] = word;
    buffer.page().data_head += 8;
  };
  put(std::bit_cast<std::uint64_t>(
      perf_event_header{type, misc, static_cast<std::uint16_t>(8 + 8 * words.size())}));
  for (const std::uint64_t word : words) put(word);
}

// In the order of the comment on PERF_RECORD_SAMPLE in linux/perf_event.h.
void MemoryKernel::sample(std::uint64_t config, const Happening& happening) {
  Buffer& buffer =
      buffer_where(happening.cpu, [&](const perf_event_attr& each) { return each.config == config; });
  const perf_event_attr& attributes = buffer.attributes;
  if (happening.is_in_kernel && attributes.exclude_kernel != 0) return;
  // Intel's counters give these only by PEBS.
  const bool is_blind =
      machine().architecture == "x86" && attributes.type == PERF_TYPE_RAW && attributes.precise_ip == 0;
  std::vector<std::uint64_t> words;
  const auto put = [&](std::uint64_t field, std::uint64_t word) {
    if ((attributes.sample_type & field) != 0) words.push_back(word);
  };
  put(PERF_SAMPLE_IP, instruction);
  put(PERF_SAMPLE_TID, ids_of(happening.thread));
  put(PERF_SAMPLE_TIME, nanoseconds());
  put(PERF_SAMPLE_ADDR, is_blind ? 0 : happening.address);
  put(PERF_SAMPLE_CPU, static_cast<std::uint64_t>(happening.cpu));
  put(PERF_SAMPLE_PERIOD, period);
  put(PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
  put(PERF_SAMPLE_STACK_USER, 0);
  put(PERF_SAMPLE_WEIGHT, happening.latency);
  put(weight_struct, happening.latency | std::uint64_t{0x0007'0009} << 32);
  put(PERF_SAMPLE_DATA_SRC, is_blind ? 0 : happening.source);
  put(data_page_size, page_bytes());
  write(buffer, PERF_RECORD_SAMPLE, happening.is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
        words);
}

void MemoryKernel::switch_in(int thread, int cpu) {
  write(buffer_where(cpu, [](const perf_event_attr& each) { return each.context_switch != 0; }),
        PERF_RECORD_SWITCH, 0, {ids_of(thread), nanoseconds()});
}

void MemoryKernel::trace(const std::vector<std::uint8_t>& packets, std::uint64_t flags) {
  Buffer& buffer = buffer_where(0, [](const perf_event_attr& each) { return each.type == spe_type; });
  const std::uint64_t offset = buffer.page().aux_head;
  for (const std::uint8_t byte : packets)
    buffer.trace[buffer.page().aux_head++ % buffer.trace.size()] = std::byte{byte};
  write(buffer, PERF_RECORD_AUX, 0, {offset, packets.size(), flags, ids_of(first_thread), nanoseconds()});
}

}  // namespace countwise::test
