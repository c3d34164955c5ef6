#include "backend/perf/ring.hpp"

#include <algorithm>

namespace countwise::perf {

int Ring::map(int descriptor, std::size_t bytes) noexcept {
  bytes_ = bytes;
  return -kernel_.map_ring(descriptor, bytes, page_);
}

void Ring::unmap() noexcept {
  if (page_ != nullptr) kernel_.unmap_ring(page_, bytes_);
  page_ = nullptr;
}

void Ring::drain(std::vector<std::byte>& records) {
  const std::uint64_t head = __atomic_load_n(&page_->data_head, __ATOMIC_ACQUIRE);
  const std::size_t waiting = std::min<std::uint64_t>(head - page_->data_tail, bytes_);
  const std::size_t first = page_->data_tail % bytes_;
  const std::size_t before_wrap = std::min(waiting, bytes_ - first);
  const std::byte* const data = reinterpret_cast<const std::byte*>(page_) + kernel_.page_bytes();
  records.assign(data + first, data + first + before_wrap);
  records.insert(records.end(), data, data + (waiting - before_wrap));
  __atomic_store_n(&page_->data_tail, head, __ATOMIC_RELEASE);
  if (waiting > 0) last_waiting_ = waiting;
}

}  // namespace countwise::perf
