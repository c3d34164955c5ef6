#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backend/perf/data_sampler.hpp"

namespace countwise::perf {
namespace {

class LinuxMemorySystem final : public MemorySystem {
 public:
  std::span<std::byte> map_trace(int descriptor, std::size_t offset, std::size_t bytes) override {
    void* const memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
    return memory == MAP_FAILED ? std::span<std::byte>() : std::span(static_cast<std::byte*>(memory), bytes);
  }

  void unmap_trace(std::span<std::byte> trace) override { munmap(trace.data(), trace.size()); }

  Timer timer() override {
    Timer timer;
#if defined(__aarch64__)
    asm volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0"
                 : "=r"(timer.ticks), "=r"(timer.ticks_a_second));
#endif
    return timer;
  }

  // With no nodes to move them to, move_pages only asks.
  std::vector<int> nodes_of(int process, const std::vector<std::uint64_t>& pages) override {
    std::vector<int> nodes(pages.size(), -1);
    if (syscall(SYS_move_pages, process, pages.size(), pages.data(), nullptr, nodes.data(), 0) != 0)
      nodes.assign(pages.size(), -1);
    return nodes;
  }
};

}  // namespace

MemorySystem& linux_memory_system() {
  static LinuxMemorySystem system;
  return system;
}

}  // namespace countwise::perf
