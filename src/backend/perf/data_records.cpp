#include "backend/perf/data_records.hpp"

#include <linux/perf_event.h>

#include <bit>
#include <cstring>

#include "backend/perf/data_decoding.hpp"
#include "backend/perf/record_cursor.hpp"

namespace countwise::perf {
namespace {

void read_data_sample(const perf_event_header& header, Cursor cursor, const DataStream& stream,
                      std::vector<DataSample>& samples) {
  const auto has = [&](std::uint64_t field) { return (stream.sample_type & field) != 0; };
  const auto word = [&] { return cursor.read<std::uint64_t>(); };
  DataSample sample = stream.usual;
  sample.instruction = word();
  sample.process = cursor.read<int>();
  sample.thread = cursor.read<int>();
  sample.time = word();
  if (has(PERF_SAMPLE_ADDR)) sample.address = word();
  if (has(PERF_SAMPLE_PERIOD)) sample.period = word();
  if (has(PERF_SAMPLE_REGS_USER) && word() != PERF_SAMPLE_REGS_ABI_NONE) {
    for (int left = std::popcount(stream.register_mask); left > 0; --left) {
      sample.caller = word();
      if (stream.source == DataSource::registers) samples.emplace_back(sample).address = sample.caller;
    }
  }
  if (stream.source == DataSource::registers) return;
  // One word of the stack, and then how much of that could be read.
  if (has(PERF_SAMPLE_STACK_USER) && word() != 0) {
    const std::uint64_t top = word();
    sample.caller = word() == 0 ? 0 : top;
  }
  // In either form, the latency is the lower half.
  if (has(PERF_SAMPLE_WEIGHT | sample_weights)) sample.latency = static_cast<std::uint32_t>(word());
  if (has(PERF_SAMPLE_DATA_SRC)) decode_data_source(word(), stream.source, sample);
  if (has(sample_page_size)) sample.page_bytes = word();
  const bool is_users = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
  // IBS samples every kind of operation, and may interrupt only once the mode has changed.
  if (stream.source == DataSource::ibs && sample.access == Access::other) return;
  if (stream.drops_kernel_mode && (!is_users || sample.instruction >> 63 != 0)) return;
  samples.push_back(sample);
}

std::optional<ProcessChange> change_in(const perf_event_header& header, Cursor cursor) {
  using Kind = ProcessChange::Kind;
  ProcessChange change{.process = cursor.read<int>()};
  if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
    change.kind = header.type == PERF_RECORD_FORK ? Kind::started : Kind::ended;
    change.parent = cursor.read<int>();
    change.thread = cursor.read<int>();
    change.parent_thread = cursor.read<int>();
    return change;
  }
  if (header.type == PERF_RECORD_MMAP2) {
    change.kind = (header.misc & PERF_RECORD_MISC_MMAP_DATA) != 0 ? Kind::data_mapped : Kind::code_mapped;
    change.mapping = read_mapping(header, cursor);
    return change;
  }
  if (header.type != PERF_RECORD_COMM) return std::nullopt;
  change.kind = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 ? Kind::executed : Kind::named;
  change.thread = cursor.read<int>();
  change.mapping.path = cursor.text();
  return change;
}

}  // namespace

void read_data_records(std::span<const std::byte> bytes, DataStream& stream, DataRecords& records,
                       TraceRecords& trace) {
  constexpr std::size_t trailer_bytes = 16;
  for (perf_event_header header{}; bytes.size() >= sizeof header; bytes = bytes.subspan(header.size)) {
    std::memcpy(&header, bytes.data(), sizeof header);
    if (header.size < sizeof header + trailer_bytes || header.size > bytes.size()) return;
    const std::span<const std::byte> body = bytes.subspan(sizeof header, header.size - sizeof header);
    Cursor cursor(body);
    if (header.type == PERF_RECORD_SAMPLE) {
      read_data_sample(header, cursor, stream, records.samples);
      continue;
    }
    Cursor trailer(body.last(trailer_bytes));
    const TraceRecords::Running running{trailer.read<int>(), trailer.read<int>()};
    const auto time = trailer.read<std::uint64_t>();
    const auto word = [&] { return cursor.read<std::uint64_t>(); };
    if (header.type == PERF_RECORD_THROTTLE) {
      ++stream.throttles;
    } else if (header.type == PERF_RECORD_LOST) {
      word();  // the event's id
      stream.lost += word();
    } else if (header.type == PERF_RECORD_LOST_SAMPLES) {
      stream.lost_by_hardware += word();
    } else if (header.type == PERF_RECORD_AUX) {
      trace.chunks.push_back({word(), word(), word()});
    } else if (header.type == PERF_RECORD_SWITCH) {
      if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) trace.switches[time] = running;
    } else if (std::optional<ProcessChange> change = change_in(header, cursor)) {
      change->time = time;
      // A command is on its CPU already when exec starts the events.
      if (change->kind == ProcessChange::Kind::executed) trace.switches[time] = running;
      records.changes.push_back(std::move(*change));
    }
  }
}

}  // namespace countwise::perf
