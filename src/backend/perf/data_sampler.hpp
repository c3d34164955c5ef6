#pragma once

#include <deque>

#include "backend/perf/data_records.hpp"
#include "backend/perf/descriptor.hpp"
#include "backend/perf/ring.hpp"

namespace countwise::perf {

// The system calls and instructions that only the sampling of data needs. Like Kernel, it has no logic.
class MemorySystem {
 public:
  struct Timer {
    std::uint64_t ticks = 0;
    std::uint64_t ticks_a_second = 0;
  };

  virtual ~MemorySystem() = default;

  // An event's AUX buffer, at that offset in its file. Empty if it is refused.
  virtual std::span<std::byte> map_trace(int descriptor, std::size_t offset, std::size_t bytes) = 0;
  virtual void unmap_trace(std::span<std::byte> trace) = 0;
  // Arm's generic timer.
  virtual Timer timer() = 0;
  // The NUMA node of each page, or a negative number.
  virtual std::vector<int> nodes_of(int process, const std::vector<std::uint64_t>& pages) = 0;
};

MemorySystem& linux_memory_system();

// Samples data addresses in a thread, and in all that it starts.
class DataSampler {
 public:
  // Throws if an event that is not optional cannot be opened. The arguments must outlive it.
  DataSampler(Kernel& kernel, MemorySystem& system, const Machine& machine, const DataJob& job);
  DataSampler(const DataSampler&) = delete;
  ~DataSampler();

  // Unless the job starts on exec.
  void start() { control(PERF_EVENT_IOC_ENABLE); }
  // Waits for about that long at most, and adds what has come. Returns a time up to which all has.
  std::uint64_t collect(std::chrono::milliseconds longest, DataRecords& records);
  // Adds the rest. Gives an outcome for each of the job's events.
  std::vector<DataOutcome> finish(DataRecords& records);
  // Of processes and their mappings. For after finish().
  std::uint64_t lost_changes() const { return lost_changes_; }
  // Whether the limit on locked memory kept the buffers small.
  bool is_short_of_memory() const { return is_short_of_memory_; }

 private:
  static constexpr std::size_t tracker = SIZE_MAX;

  // One event on one CPU.
  struct Buffer {
    explicit Buffer(Kernel& kernel) : ring(kernel) {}

    std::size_t event = tracker;
    std::optional<Descriptor> leader, descriptor;
    Ring ring;
    std::span<std::byte> trace;
    DataStream stream;
    std::uint64_t trace_flaws = 0;
  };

  Opening opening_of(const Encoding& encoding, int cpu) const;
  Opening sampling_of(const DataEvent& event, const Encoding& encoding, int cpu) const;
  int try_open(Buffer& buffer, Opening& opening);
  void open_part(std::size_t event, const DataEventPart& part, int cpu);
  void open_event(std::size_t event);
  void open_tracker(int cpu);
  bool try_buffers(std::size_t bytes);
  void map_buffers();
  void unmap_buffers();
  void control(unsigned long request);
  void read_buffers(DataRecords& records);
  void read_trace(Buffer& buffer, TraceRecords& trace, DataRecords& records);

  Kernel& kernel_;
  MemorySystem& system_;
  const Machine& machine_;
  const DataJob& job_;
  std::vector<int> cpus_;
  std::deque<Buffer> buffers_;
  std::vector<DataOutcome> outcomes_;
  std::map<int, TraceRecords> traces_;  // by CPU
  std::vector<pollfd> watched_;
  std::vector<std::byte> bytes_;
  std::uint64_t budget_ = 0;  // of locked memory
  bool leaves_out_cpus_ = false;
  bool has_trace_ = false;
  bool is_short_of_memory_ = false;
  std::uint64_t last_round_ = 0;
  std::uint64_t promised_ = 0;  // what collect() last returned
  std::uint64_t lost_changes_ = 0;
};

}  // namespace countwise::perf
