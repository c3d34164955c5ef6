#pragma once

#include <vector>

#include "backend/perf/kernel.hpp"

namespace countwise::perf {

// The buffer that Linux writes an event's records into.
class Ring {
 public:
  explicit Ring(Kernel& kernel) : kernel_(kernel) {}
  Ring(const Ring&) = delete;
  ~Ring() { unmap(); }

  // `bytes` is a power of two, and at least a page. Returns 0 or an errno.
  int map(int descriptor, std::size_t bytes) noexcept;
  void unmap() noexcept;
  bool is_mapped() const { return page_ != nullptr; }
  // Its first page, while it is mapped.
  perf_event_mmap_page& head() { return *page_; }

  // Moves all that is waiting into `records`, in place of what that held.
  void drain(std::vector<std::byte>& records);
  // Whether it had no room for a record of that size when it last held any.
  bool was_full(std::size_t record_bytes) const { return last_waiting_ + record_bytes >= bytes_; }

 private:
  Kernel& kernel_;
  perf_event_mmap_page* page_ = nullptr;
  std::size_t bytes_ = 0;
  std::size_t last_waiting_ = 0;
};

}  // namespace countwise::perf
