#include "profile/ring_linux.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

namespace countwise::perf {

int Ring::map(int descriptor, std::size_t bytes) noexcept {
  // Writable, so that Linux drops new records, and says so, rather than overwrite unread ones.
  void* const memory =
      mmap(nullptr, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) return errno;
  page_ = static_cast<perf_event_mmap_page*>(memory);
  bytes_ = bytes;
  return 0;
}

void Ring::unmap() noexcept {
  if (page_ != nullptr) munmap(page_, getpagesize() + bytes_);
  page_ = nullptr;
}

void Ring::drain(std::vector<std::byte>& records) {
  constexpr std::size_t largest_sample = 40;
  const std::uint64_t head = __atomic_load_n(&page_->data_head, __ATOMIC_ACQUIRE);
  const std::size_t waiting = std::min<std::uint64_t>(head - page_->data_tail, bytes_);
  const std::size_t first = page_->data_tail % bytes_;
  const std::size_t before_wrap = std::min(waiting, bytes_ - first);
  const std::byte* const data = reinterpret_cast<const std::byte*>(page_) + getpagesize();
  records.assign(data + first, data + first + before_wrap);
  records.insert(records.end(), data, data + (waiting - before_wrap));
  __atomic_store_n(&page_->data_tail, head, __ATOMIC_RELEASE);
  if (waiting > 0) was_full_ = waiting + largest_sample >= bytes_;
}

}  // namespace countwise::perf
