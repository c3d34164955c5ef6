#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <span>

#include "profile/recording.hpp"

namespace countwise::perf {

// What every event is opened with, and so what the records hold. One with a frequency adds
// PERF_SAMPLE_PERIOD.
inline constexpr std::uint64_t sample_fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

// One ring buffer: that of one event on one CPU.
struct Stream {
  std::optional<std::size_t> event;  // nothing for the one that follows processes and their mappings
  std::uint64_t period = 0;          // 0 if each sample has its own
  std::uint64_t lost = 0;            // as its records have said so far
};

// Turns Linux's records into a Recording. A sample means something only beside the mappings of its moment,
// and those may be in another CPU's buffer, so records wait here until all the earlier ones must have come.
class RecordReader {
 public:
  // `process` is the command, which has mapped nothing yet.
  RecordReader(Recording& recording, int process);

  // `records` are whole.
  void read(Stream& stream, std::span<const std::byte> records);
  // After every stream has been read once more. `now` is on the records' clock.
  void end_round(std::uint64_t now);
  void finish(std::uint64_t now);

  std::size_t living_processes() const { return processes_.size(); }

 private:
  struct Sample {
    std::uint64_t time;
    std::uint64_t address;
    std::uint64_t period;
    std::uint32_t process;
    std::uint16_t event;
    std::uint16_t mode;
  };
  // A mapping, an exec, a fork or an exit.
  struct Change {
    std::uint64_t time;
    std::uint32_t type;
    std::uint32_t process;
    std::uint32_t parent = 0;
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::uint64_t offset = 0;
    std::string path{};
  };
  struct Process {
    AddressSpace space;
    int threads = 1;
  };

  void read_record(Stream& stream, const perf_event_header& header, std::span<const std::byte> body);
  void apply_until(std::uint64_t horizon, std::uint64_t now);
  void apply(const Change& change, std::uint64_t now);
  Address address_of(const Sample& sample) const;

  Recording& recording_;
  const Module* kernel_;
  const Module* anonymous_;
  const Module* unknown_;
  std::vector<Sample> samples_;
  std::vector<Change> changes_;
  std::unordered_map<std::uint32_t, Process> processes_;
  std::uint64_t latest_ = 0;
  std::uint64_t latest_of_last_round_ = 0;
};

}  // namespace countwise::perf
