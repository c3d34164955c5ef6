#include "backend/perf/records.hpp"

#include <algorithm>
#include <cstring>

#include "backend/perf/record_cursor.hpp"

namespace countwise::perf {
namespace {

// Linux's number for each register that is asked for, ascending, and where it goes in Registers::values.
struct RegisterPlace {
  int linux_number;
  int position;
};
constexpr int instruction_pointer = -1;

std::vector<RegisterPlace> register_places() {
  std::vector<RegisterPlace> places;
#if defined(__x86_64__)
  places = {{0, 0}, {1, 3}, {2, 2}, {3, 1}, {4, 4}, {5, 5}, {6, 6}, {7, 7}, {8, instruction_pointer}};
  for (int number = 8; number < 16; ++number) places.push_back({number + 8, number});
#elif defined(__aarch64__) || defined(__powerpc64__)
  for (int number = 0; number < 32; ++number) places.push_back({number, number});
  places.push_back({32, instruction_pointer});
#if defined(__powerpc64__)
  places.push_back({36, Registers::count - 1});
#endif
#endif
  return places;
}

void read_chain(Cursor& cursor, Sample& sample) {
  std::vector<std::uint64_t>* chain = nullptr;
  for (auto entries = cursor.read<std::uint64_t>(); entries > 0 && !cursor.is_at_end(); --entries) {
    const auto entry = cursor.read<std::uint64_t>();
    if (entry < PERF_CONTEXT_MAX) {
      if (chain != nullptr && entry != 0) chain->push_back(entry);
      continue;
    }
    // Power begins the user's chain again at a signal frame.
    if (chain == &sample.user_chain && entry == PERF_CONTEXT_USER) chain->push_back(0);
    chain = entry == PERF_CONTEXT_KERNEL ? &sample.kernel_chain
            : entry == PERF_CONTEXT_USER ? &sample.user_chain
                                         : nullptr;
  }
}

void read_registers(Cursor& cursor, Sample& sample) {
  static const auto& places = *new std::vector<RegisterPlace>(register_places());
  const auto abi = cursor.read<std::uint64_t>();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return;
  Registers registers;
  for (const RegisterPlace& place : places) {
    (place.position == instruction_pointer ? registers.instruction : registers.values[place.position]) =
        cursor.read<std::uint64_t>();
  }
  if (abi == PERF_SAMPLE_REGS_ABI_64) sample.registers = {registers};
}

void read_stack(Cursor& cursor, Sample& sample) {
  const std::span<const std::byte> room = cursor.take(cursor.read<std::uint64_t>());
  const std::uint64_t used =
      room.empty() ? 0 : std::min<std::uint64_t>(cursor.read<std::uint64_t>(), room.size());
  sample.stack.assign(room.begin(), room.begin() + static_cast<std::ptrdiff_t>(used));
}

// Returns its time.
std::uint64_t read_sample(const Stream& stream, const perf_event_header& header, Cursor cursor,
                          Sample& sample) {
  const std::uint64_t type = stream.sample_type;
  const int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  sample.mode = mode == PERF_RECORD_MISC_USER     ? Sample::Mode::user
                : mode == PERF_RECORD_MISC_KERNEL ? Sample::Mode::kernel
                                                  : Sample::Mode::other;
  if (type & PERF_SAMPLE_IP) sample.address = cursor.read<std::uint64_t>();
  if (type & PERF_SAMPLE_TID) {
    sample.process = cursor.read<int>();
    sample.thread = cursor.read<int>();
  }
  const std::uint64_t time = type & PERF_SAMPLE_TIME ? cursor.read<std::uint64_t>() : 0;
  sample.period = type & PERF_SAMPLE_PERIOD ? cursor.read<std::uint64_t>() : stream.period;
  if (type & PERF_SAMPLE_CALLCHAIN) read_chain(cursor, sample);
  if (type & PERF_SAMPLE_REGS_USER) read_registers(cursor, sample);
  if (type & PERF_SAMPLE_STACK_USER) read_stack(cursor, sample);
  return time;
}

}  // namespace

std::uint64_t register_mask() {
  std::uint64_t mask = 0;
  for (const RegisterPlace& place : register_places()) mask |= std::uint64_t{1} << place.linux_number;
  return mask;
}

void RecordReader::read(Stream& stream, std::span<const std::byte> records) {
  for (perf_event_header header{}; records.size() >= sizeof header; records = records.subspan(header.size)) {
    std::memcpy(&header, records.data(), sizeof header);
    if (header.size < sizeof header + sizeof(std::uint64_t) || header.size > records.size()) return;
    const std::span<const std::byte> body = records.subspan(sizeof header, header.size - sizeof header);
    if (header.type != PERF_RECORD_SAMPLE) {
      read_change(stream, header, body);
    } else if (stream.event) {
      WaitingSample& waiting = samples_.emplace_back();
      waiting.sample.event = *stream.event;
      waiting.time = read_sample(stream, header, Cursor(body), waiting.sample);
      latest_ = std::max(latest_, waiting.time);
    }
  }
}

void RecordReader::read_change(Stream& stream, const perf_event_header& header,
                               std::span<const std::byte> body) {
  const auto time = Cursor(body.last(sizeof(std::uint64_t))).read<std::uint64_t>();
  latest_ = std::max(latest_, time);
  Cursor cursor(body);
  if (header.type == PERF_RECORD_THROTTLE) ++stream.throttles;
  if (header.type == PERF_RECORD_LOST_SAMPLES) stream.lost_samples += cursor.read<std::uint64_t>();
  if (header.type == PERF_RECORD_LOST) {
    cursor.take(sizeof(std::uint64_t));  // the event's id
    stream.lost += cursor.read<std::uint64_t>();
  }
  const int process = cursor.read<int>();
  if (header.type == PERF_RECORD_MMAP2) {
    CodeMapping mapping = read_mapping(header, cursor);
    changes_.push_back({time, [this, process, mapping](std::uint64_t age) mutable {
                          mapping.age = age;
                          sink_.mapped(process, mapping);
                        }});
  } else if (header.type == PERF_RECORD_COMM) {
    const int thread = cursor.read<int>();
    const bool is_exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    changes_.push_back({time, [this, process, thread, is_exec, name = cursor.text()](std::uint64_t) {
                          if (is_exec) sink_.executed(process);
                          sink_.named(thread, name);
                        }});
  } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
    const int parent = cursor.read<int>();
    const int thread = cursor.read<int>();
    const int parent_thread = cursor.read<int>();
    changes_.push_back({time, [=, this, type = header.type](std::uint64_t) {
                          type == PERF_RECORD_FORK ? sink_.started(process, thread, parent, parent_thread)
                                                   : sink_.ended(process, thread);
                        }});
  }
}

// Whatever happened before the last round's latest record was in its buffer when this round began.
void RecordReader::end_round(std::uint64_t now) {
  tell_until(latest_of_last_round_, now);
  latest_of_last_round_ = latest_;
}

void RecordReader::finish(std::uint64_t now) {
  tell_until(latest_, now);
}

void RecordReader::tell_until(std::uint64_t horizon, std::uint64_t now) {
  const auto is_earlier = [](const auto& left, const auto& right) { return left.time < right.time; };
  const auto is_due = [&](const auto& record) { return record.time <= horizon; };
  std::stable_sort(changes_.begin(), changes_.end(), is_earlier);
  const auto changes_end = std::partition_point(changes_.begin(), changes_.end(), is_due);
  const auto samples_end = std::partition(samples_.begin(), samples_.end(), is_due);
  // Between changes, the samples' order makes no difference.
  if (changes_end != changes_.begin()) std::sort(samples_.begin(), samples_end, is_earlier);

  auto change = changes_.begin();
  const auto tell_changes_until = [&](std::uint64_t time) {
    for (; change != changes_end && change->time <= time; ++change)
      change->tell(now - std::min(now, change->time));
  };
  for (auto waiting = samples_.begin(); waiting != samples_end; ++waiting) {
    tell_changes_until(waiting->time);
    sink_.sampled(waiting->sample);
  }
  tell_changes_until(horizon);
  changes_.erase(changes_.begin(), changes_end);
  samples_.erase(samples_.begin(), samples_end);
}

}  // namespace countwise::perf
