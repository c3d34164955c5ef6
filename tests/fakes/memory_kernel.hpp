#pragma once

#include <deque>

#include "backend/perf/data_sampler.hpp"
#include "fakes/fake_kernel.hpp"

namespace countwise::test {

// Machines with the sysfs of AMD's IBS, and of Arm's SPE.
Machine machine_with_ibs(bool has_software_filter);
Machine machine_with_spe();

// The fake kernel with buffers, and with the rules of the drivers that sample memory. A test says what
// happened, and it writes the records that the open events asked for.
class MemoryKernel final : public FakeKernel, public perf::MemorySystem {
 public:
  struct Happening {
    std::uint64_t address = 0;
    std::uint64_t source = 0;  // union perf_mem_data_src
    std::uint32_t latency = 0;
    int thread = first_thread;
    int cpu = 0;
    bool is_in_kernel = false;
  };
  static constexpr std::uint64_t instruction = 0x401000, period = 1000, ticks_a_second = 25'000'000;

  using FakeKernel::FakeKernel;

  int open(const perf_event_attr& attributes, int thread, int cpu, int leader) noexcept override;
  void close(int descriptor) noexcept override;
  int map_ring(int descriptor, std::size_t bytes, perf_event_mmap_page*& page) noexcept override;
  std::span<std::byte> map_trace(int descriptor, std::size_t offset, std::size_t bytes) override;
  void unmap_trace(std::span<std::byte> /*trace*/) override {}
  Timer timer() override {
    return {timer_start + nanoseconds() / (1'000'000'000 / ticks_a_second), ticks_a_second};
  }
  std::vector<int> nodes_of(int /*process*/, const std::vector<std::uint64_t>& pages) override {
    return std::vector<int>(pages.size(), -ENOENT);
  }

  // As before Linux 5.11: it has no sizes of pages, no struct of weights and no count of lost records.
  void pose_as_old() { is_old_ = true; }
  // Of the sampling event with that config on that CPU. Null if none is open.
  const perf_event_attr* attributes_of(std::uint64_t config, int cpu = 0) const;
  void sample(std::uint64_t config, const Happening& happening);
  void switch_in(int thread, int cpu);
  void trace(const std::vector<std::uint8_t>& packets, std::uint64_t flags = 0);

 private:
  static constexpr std::uint64_t timer_start = 0x123456789;
  struct Buffer {
    perf_event_attr attributes;
    int cpu;
    std::vector<std::uint64_t> ring{};
    std::vector<std::byte> trace{};

    perf_event_mmap_page& page() { return *reinterpret_cast<perf_event_mmap_page*>(ring.data()); }
  };

  int refusal_of(const perf_event_attr& attributes, int leader) const;
  Buffer& buffer_where(int cpu, const std::function<bool(const perf_event_attr&)>& is_wanted);
  void write(Buffer& buffer, std::uint32_t type, std::uint16_t misc, const std::vector<std::uint64_t>& words);

  std::map<int, Buffer> buffers_;  // by descriptor
  bool is_old_ = false;
};

}  // namespace countwise::test
