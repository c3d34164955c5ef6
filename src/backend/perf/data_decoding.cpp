#include "backend/perf/data_decoding.hpp"

#include <cstring>

namespace countwise::perf {
namespace {

// The fields of union perf_mem_data_src, some of which older headers lack.
struct SourceFields {
  explicit SourceFields(std::uint64_t bits)
      : operation(bits & 0x1f),
        old_level(bits >> 5 & 0x3fff),
        snoop(bits >> 19 & 0x1f),
        level(bits >> 33 & 0xf),
        is_remote((bits >> 37 & 1) != 0),
        is_from_peer((bits >> 38 & 2) != 0),
        hops(bits >> 43 & 7) {}

  std::uint64_t operation, old_level, snoop, level;
  bool is_remote, is_from_peer;
  std::uint64_t hops;
};

constexpr std::uint64_t load_bit = 2, store_bit = 4;
constexpr std::uint64_t miss_bit = 4, l1_bit = 8, fill_buffer_bit = 0x10, l2_bit = 0x20, l3_bit = 0x40,
                        memory_bit = 0x80, remote_memory_bits = 0x300, remote_cache_bits = 0xc00,
                        near_cache_bit = 0x400;
constexpr std::uint64_t snoop_hit_bit = 4, modified_bit = 0x10;
constexpr std::uint64_t l2_miss_buffer = 5, memory_side_cache = 6, cxl = 9, any_cache = 11, fill_buffer = 12,
                        ram = 13, persistent = 14;
constexpr std::uint64_t same_node = 1;

// 0 if it is unknown.
std::uint64_t level_number(const SourceFields& fields) {
  if (fields.level != 0 && fields.level != 15) return fields.level;
  constexpr std::array<std::pair<std::uint64_t, std::uint64_t>, 6> numbers{
      {{l1_bit, 1},
       {fill_buffer_bit, fill_buffer},
       {l2_bit, 2},
       {l3_bit, 3},
       {memory_bit | remote_memory_bits, ram},
       {remote_cache_bits, any_cache}}};
  for (const auto& [bits, number] : numbers) {
    if ((fields.old_level & bits) != 0) return number;
  }
  return 0;
}

Level level_in(const SourceFields& fields, DataSource source) {
  const std::uint64_t number = level_number(fields);
  // Intel reports a source that it does not know as a miss in L3.
  if ((fields.old_level & miss_bit) != 0) return number == 1 ? Level::beyond_l1 : Level::unknown;
  const bool is_elsewhere =
      fields.is_remote || (fields.old_level & (remote_memory_bits | remote_cache_bits)) != 0;
  // Before IBS's driver gave hops, its first remote cache was any on the same node.
  const bool is_near =
      source == DataSource::ibs && fields.hops == 0 && (fields.old_level & near_cache_bit) != 0;
  const bool is_other_node = is_elsewhere && fields.hops != same_node && !is_near;
  if (number == ram || number == persistent || number == cxl)
    return is_other_node ? Level::remote_memory : Level::memory;
  if (number == fill_buffer || number == l2_miss_buffer) return Level::fill_buffer;
  if (number == 0 || (number > memory_side_cache && number != any_cache)) return Level::unknown;
  // Before Linux 5.16, Power10 called a neighbouring core's cache remote too.
  if (is_other_node)
    return source == DataSource::marked && fields.hops == 0 ? Level::beyond_l1 : Level::remote_cache;
  if (is_elsewhere || number > 3) return Level::other_cache;
  // Power marks every hit as snooped, and its neighbours' as remote.
  const bool is_snooped =
      source != DataSource::marked && (fields.snoop & (snoop_hit_bit | modified_bit)) != 0;
  if (number == 3) return is_snooped ? Level::other_cache : Level::l3;
  return number == 1 ? Level::l1 : Level::l2;
}

}  // namespace

void decode_data_source(std::uint64_t bits, DataSource source, DataSample& sample) {
  const SourceFields fields(bits);
  if ((fields.operation & (load_bit | store_bit)) != 0 && sample.access == Access::other)
    sample.access = (fields.operation & store_bit) != 0 ? Access::store : Access::load;
  sample.level = level_in(fields, source);
  sample.is_contended = (fields.snoop & modified_bit) != 0 || fields.is_from_peer;
}

struct SpeDecoder::Record {
  DataSample sample;
  std::optional<std::uint64_t> events, source;
};

DataSample SpeDecoder::sample_of(const Record& record) const {
  constexpr std::uint64_t l1_refill = 1 << 3, last_level_miss = 1 << 9, other_socket = 1 << 10;
  static const std::map<std::uint64_t, Level> neoverse_sources{
      {0, Level::l1},  {8, Level::l2},           {9, Level::other_cache}, {10, Level::other_cache},
      {11, Level::l3}, {12, Level::other_cache}, {13, Level::remote},     {14, Level::memory}};
  DataSample sample = record.sample;
  const bool has_source = is_neoverse_ && record.source && sample.access == Access::load;
  if (const auto known = neoverse_sources.find(record.source.value_or(0));
      has_source && known != neoverse_sources.end()) {
    sample.level = known->second;
    sample.is_contended = sample.level == Level::other_cache;
  } else if (record.events && sample.access == Access::load) {
    // A miss in what the core takes for its last level may still be served by the system's cache.
    sample.level = (*record.events & other_socket) != 0                    ? Level::remote
                   : (*record.events & (l1_refill | last_level_miss)) != 0 ? Level::beyond_l1
                                                                           : Level::l1;
  }
  return sample;
}

std::vector<DataSample> SpeDecoder::decode(std::span<const std::byte> packets) const {
  constexpr std::uint64_t address_mask = (std::uint64_t{1} << 56) - 1;
  constexpr unsigned padding = 0, end = 1, timestamp = 0x71, instruction = 0xb0, data = 0xb2,
                     total_latency = 0x98, load_or_store = 0x49;
  std::vector<DataSample> samples;
  Record record;
  for (std::size_t at = 0; at < packets.size();) {
    unsigned header = std::to_integer<unsigned>(packets[at++]);
    if (header == padding) continue;
    // A prefix other than 0x20 makes it an address or a counter beyond those that are read here.
    bool is_known = true;
    if ((header & 0xfc) == 0x20 && at < packets.size()) {
      is_known = header == 0x20;
      header = std::to_integer<unsigned>(packets[at++]);
    }
    const std::size_t bytes = header < 0x40 ? 0 : std::size_t{1} << (header >> 4 & 3);
    if (bytes > packets.size() - at) break;
    std::uint64_t payload = 0;
    std::memcpy(&payload, packets.data() + at, bytes);
    at += bytes;
    if (!is_known) continue;
    DataSample& sample = record.sample;
    if (header == instruction) sample.instruction = payload & address_mask;
    if (header == data) sample.address = payload & address_mask;
    if (header == total_latency) sample.latency = static_cast<std::uint32_t>(payload);
    if (header == load_or_store) sample.access = (payload & 1) != 0 ? Access::store : Access::load;
    if ((header & 0xcf) == 0x42) record.events = payload;
    if ((header & 0xcf) == 0x43) record.source = payload;
    if (header == timestamp) sample.time = payload;
    if (header != timestamp && header != end) continue;
    if (sample.access != Access::other) samples.push_back(sample_of(record));
    record = {};
  }
  return samples;
}

}  // namespace countwise::perf
