#pragma once

#include <linux/perf_event.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "backend/sampling.hpp"

namespace countwise::perf {

// The fields of a record, in the order of linux/perf_event.h. Past the end they are 0.
class Cursor {
 public:
  explicit Cursor(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> take(std::uint64_t bytes) {
    const std::span<const std::byte> taken = rest_.first(std::min<std::uint64_t>(bytes, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  template <typename Number>
  Number read() {
    Number number = 0;
    if (const auto bytes = take(sizeof number); bytes.size() == sizeof number)
      std::memcpy(&number, bytes.data(), sizeof number);
    return number;
  }

  std::string text() const {
    const std::string_view all(reinterpret_cast<const char*>(rest_.data()), rest_.size());
    return std::string(all.substr(0, all.find('\0')));
  }

  bool is_at_end() const { return rest_.empty(); }

 private:
  std::span<const std::byte> rest_;
};

// The rest of a PERF_RECORD_MMAP2, after its process.
inline CodeMapping read_mapping(const perf_event_header& header, Cursor cursor) {
  // PERF_RECORD_MISC_MMAP_BUILD_ID, which headers before Linux 5.12 lack.
  constexpr std::uint16_t has_build_id = 1 << 14;
  cursor.take(sizeof(int));  // the thread
  CodeMapping mapping{.start = cursor.read<std::uint64_t>(),
                      .bytes = cursor.read<std::uint64_t>(),
                      .offset = cursor.read<std::uint64_t>()};
  Cursor identity(cursor.take(24));
  if ((header.misc & has_build_id) != 0) {
    const auto length = identity.read<std::uint8_t>();
    identity.take(3);
    const std::span<const std::byte> bytes = identity.take(length);
    mapping.build_id.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  } else {
    identity.take(8);  // the device, which overlays and Btrfs give otherwise to stat
    mapping.inode = identity.read<std::uint64_t>();
  }
  cursor.take(8);  // the protection and the flags
  mapping.path = cursor.text();
  return mapping;
}

}  // namespace countwise::perf
