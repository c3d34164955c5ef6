#pragma once

#include <linux/perf_event.h>

#include <functional>
#include <optional>
#include <span>

#include "backend/sampling.hpp"

namespace countwise::perf {

// What every event is opened with. Records other than samples end with the thread and the time.
inline constexpr std::uint64_t basic_sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

// For sample_regs_user: those that unwinding can need. 0 on a CPU whose stacks cannot be unwound.
std::uint64_t register_mask();

// One ring buffer: that of one event on one CPU.
struct Stream {
  std::optional<std::size_t> event{};  // nothing for the one that follows processes and their mappings
  std::uint64_t period = 0;            // unless each sample has its own
  std::uint64_t sample_type = basic_sample_type;
  // As its records have said so far.
  std::uint64_t lost = 0;          // for want of room
  std::uint64_t lost_samples = 0;  // by the hardware
  std::uint64_t throttles = 0;
};

// Decodes Linux's records for a sink. A sample means something only beside the mappings of its moment, and
// those may be in another CPU's buffer, so records wait here until all the earlier ones must have come.
class RecordReader {
 public:
  explicit RecordReader(SampleSink& sink) : sink_(sink) {}

  // `records` are whole.
  void read(Stream& stream, std::span<const std::byte> records);
  // After every stream has been read once more. `now` is on the records' clock.
  void end_round(std::uint64_t now);
  void finish(std::uint64_t now);

 private:
  struct WaitingSample {
    std::uint64_t time;
    Sample sample;
  };
  // A mapping, an exec, a name, a fork or an exit.
  struct WaitingChange {
    std::uint64_t time;
    std::function<void(std::uint64_t age)> tell;
  };

  void read_change(Stream& stream, const perf_event_header& header, std::span<const std::byte> body);
  void tell_until(std::uint64_t horizon, std::uint64_t now);

  SampleSink& sink_;
  std::vector<WaitingSample> samples_;
  std::vector<WaitingChange> changes_;
  std::uint64_t latest_ = 0;
  std::uint64_t latest_of_last_round_ = 0;
};

}  // namespace countwise::perf
