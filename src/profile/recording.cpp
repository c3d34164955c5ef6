#include "profile/recording.hpp"

#include <chrono>

#include "core/format.hpp"
#include "core/paths.hpp"

namespace countwise {

std::string file_version(const std::string& path, std::uint64_t nanoseconds) {
  std::error_code absent;
  const auto bytes = std::filesystem::file_size(path_of(path), absent);
  if (absent) return {};
  const auto written = std::filesystem::last_write_time(path_of(path), absent);
  const auto age = std::chrono::nanoseconds(std::filesystem::file_time_type::clock::now() - written).count();
  // A date in the future comes from a file server's clock, and says nothing.
  if (absent || (age >= 0 && static_cast<std::uint64_t>(age) < nanoseconds)) return {};
  return formatted("{} {}", bytes, written.time_since_epoch().count());
}

void AddressSpace::map(std::uint64_t start, std::uint64_t bytes, const Address& first) {
  const std::uint64_t end = start + bytes;
  if (end <= start) return;
  for (auto old = by_end_.upper_bound(start); old != by_end_.end() && old->second.start < end;) {
    Mapping& mapping = old->second;
    if (mapping.start < start) by_end_[start] = mapping;
    if (old->first <= end) {
      old = by_end_.erase(old);
    } else {
      mapping.first.offset += end - mapping.start;
      mapping.start = end;
    }
  }
  by_end_[end] = {start, first};
}

Address AddressSpace::find(std::uint64_t address) const {
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.start > address) return {};
  const Mapping& mapping = found->second;
  return {mapping.first.module, mapping.first.offset + (address - mapping.start)};
}

}  // namespace countwise
