#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <vector>

namespace countwise::perf {

// The buffer that Linux writes an event's records into.
class Ring {
 public:
  Ring() = default;
  Ring(const Ring&) = delete;
  ~Ring() { unmap(); }

  // `bytes` is a power of two, and at least a page. Returns 0 or an errno.
  int map(int descriptor, std::size_t bytes) noexcept;
  void unmap() noexcept;

  // Moves all that is waiting into `records`, in place of what that held.
  void drain(std::vector<std::byte>& records);
  // Whether it had no room for another record when it last held any.
  bool was_full() const { return was_full_; }

 private:
  perf_event_mmap_page* page_ = nullptr;
  std::size_t bytes_ = 0;
  bool was_full_ = false;
};

}  // namespace countwise::perf
