#include "profile/perf_records.hpp"

#include <algorithm>
#include <cstring>

namespace countwise::perf {
namespace {

// 0 past the end.
template <typename Number>
Number number_at(std::span<const std::byte> body, std::size_t offset) {
  Number number = 0;
  if (offset <= body.size() && sizeof number <= body.size() - offset)
    std::memcpy(&number, body.data() + offset, sizeof number);
  return number;
}

std::string text_at(std::span<const std::byte> body, std::size_t offset) {
  const std::string_view rest = std::string_view(reinterpret_cast<const char*>(body.data()), body.size())
                                    .substr(std::min(offset, body.size()));
  return std::string(rest.substr(0, rest.find('\0')));
}

// Code that a program made while it ran, or that it moved onto huge pages.
bool is_anonymous(const std::string& path) {
  return path != "[vdso]" &&
         (!path.starts_with('/') || path.starts_with("//") || path.starts_with("/memfd:") ||
          path.starts_with("/dev/zero") || path.starts_with("/anon_hugepage"));
}

}  // namespace

RecordReader::RecordReader(Recording& recording, int process)
    : recording_(recording),
      kernel_(recording.module(kernel_module)),
      anonymous_(recording.module(anonymous_module)),
      unknown_(recording.module(unknown_module)) {
  processes_.try_emplace(static_cast<std::uint32_t>(process));
}

void RecordReader::read(Stream& stream, std::span<const std::byte> records) {
  for (perf_event_header header{}; records.size() >= sizeof header; records = records.subspan(header.size)) {
    std::memcpy(&header, records.data(), sizeof header);
    if (header.size < sizeof header || header.size > records.size()) return;
    read_record(stream, header, records.subspan(sizeof header, header.size - sizeof header));
  }
}

// The layouts are those in linux/perf_event.h. Every record but a sample ends with its time.
void RecordReader::read_record(Stream& stream, const perf_event_header& header,
                               std::span<const std::byte> body) {
  const auto word = [&](std::size_t index) { return number_at<std::uint64_t>(body, 8 * index); };
  const auto half_word = [&](std::size_t index) { return number_at<std::uint32_t>(body, 4 * index); };
  const std::uint64_t time = word(header.type == PERF_RECORD_SAMPLE ? 2 : body.size() / 8 - 1);
  latest_ = std::max(latest_, time);
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      if (!stream.event) break;
      samples_.push_back({time, word(0), stream.period != 0 ? stream.period : word(3), half_word(2),
                          static_cast<std::uint16_t>(*stream.event),
                          static_cast<std::uint16_t>(header.misc & PERF_RECORD_MISC_CPUMODE_MASK)});
      break;
    case PERF_RECORD_MMAP:
      changes_.push_back({time, header.type, half_word(0), 0, word(1), word(2), word(3), text_at(body, 32)});
      break;
    case PERF_RECORD_COMM:
      if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0)
        changes_.push_back({time, header.type, half_word(0)});
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      changes_.push_back({time, header.type, half_word(0), half_word(1)});
      break;
    case PERF_RECORD_LOST:
      stream.lost += word(1);
      break;
    case PERF_RECORD_LOST_SAMPLES:
      if (stream.event) recording_.events[*stream.event].losses.lost += word(0);
      break;
    case PERF_RECORD_THROTTLE:
      if (stream.event) ++recording_.events[*stream.event].losses.throttles;
      break;
    default:
      break;
  }
}

// Whatever happened before the last round's latest record was in its buffer when this round began.
void RecordReader::end_round(std::uint64_t now) {
  apply_until(latest_of_last_round_, now);
  latest_of_last_round_ = latest_;
}

void RecordReader::finish(std::uint64_t now) {
  apply_until(latest_, now);
}

void RecordReader::apply_until(std::uint64_t horizon, std::uint64_t now) {
  const auto is_earlier = [](const auto& left, const auto& right) { return left.time < right.time; };
  const auto is_due = [&](const auto& record) { return record.time <= horizon; };
  std::stable_sort(changes_.begin(), changes_.end(), is_earlier);
  const auto changes_end = std::partition_point(changes_.begin(), changes_.end(), is_due);
  const auto samples_end = std::partition(samples_.begin(), samples_.end(), is_due);
  // Between changes, the samples' order makes no difference.
  if (changes_end != changes_.begin()) std::sort(samples_.begin(), samples_end, is_earlier);

  auto change = changes_.begin();
  for (auto sample = samples_.begin(); sample != samples_end; ++sample) {
    while (change != changes_end && change->time <= sample->time) apply(*change++, now);
    recording_.add(sample->event, address_of(*sample), sample->period);
  }
  while (change != changes_end) apply(*change++, now);
  changes_.erase(changes_.begin(), changes_end);
  samples_.erase(samples_.begin(), samples_end);
}

void RecordReader::apply(const Change& change, std::uint64_t now) {
  Process& process = processes_[change.process];
  if (change.type == PERF_RECORD_MMAP) {
    // A file that was written after it was mapped is no longer the one that ran.
    const Module* const module =
        is_anonymous(change.path)
            ? anonymous_
            : recording_.module(change.path, file_version(change.path, now - std::min(now, change.time)));
    process.space.map(change.start, change.bytes, {module, module->is_file() ? change.offset : 0});
  } else if (change.type == PERF_RECORD_COMM) {
    process = Process();
  } else if (change.type == PERF_RECORD_EXIT) {
    if (--process.threads == 0) processes_.erase(change.process);
  } else if (change.parent == change.process) {
    ++process.threads;
  } else {
    const auto parent = processes_.find(change.parent);
    process = {parent == processes_.end() ? AddressSpace() : parent->second.space};
  }
}

// Power10 sometimes mistakes user mode for kernel mode and the reverse, so between those the address decides.
Address RecordReader::address_of(const Sample& sample) const {
  if (sample.mode != PERF_RECORD_MISC_USER && sample.mode != PERF_RECORD_MISC_KERNEL) return {unknown_, 0};
  const auto process = processes_.find(sample.process);
  const Address address =
      process == processes_.end() ? Address() : process->second.space.find(sample.address);
  if (address.module != nullptr) return address.module == anonymous_ ? Address{anonymous_, 0} : address;
  const bool is_in_kernel = sample.mode == PERF_RECORD_MISC_KERNEL || sample.address >= first_kernel_address;
  return is_in_kernel ? Address{kernel_, sample.address} : Address{unknown_, 0};
}

}  // namespace countwise::perf
