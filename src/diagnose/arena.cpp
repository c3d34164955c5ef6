#include "diagnose/arena.hpp"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <bit>
#include <cstring>

namespace countwise {

std::size_t page_bytes() {
#ifdef __linux__
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
#else
  return 4096;
#endif
}

Arena::Arena(std::size_t bytes, [[maybe_unused]] Pages pages) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  bytes = std::max(bytes / stream_unit, std::size_t{1}) * stream_unit;
  // A whole huge page spreads even a small arena evenly over a cache's sets.
  const std::size_t advised = (bytes + huge_page - 1) / huge_page * huge_page;
  std::size_t space = advised + huge_page;
  storage_ = std::make_unique_for_overwrite<char[]>(space);
  void* aligned = storage_.get();
  char* const begin = static_cast<char*>(std::align(huge_page, advised, aligned, space));
#ifdef __linux__
  madvise(begin, advised, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  // Not zeros, whose stores some cores leave out.
  std::memset(begin, 1, bytes);
  cursor = {.at = begin, .begin = begin, .end = begin + bytes};
}

std::size_t Arena::link(std::size_t stride, std::size_t line_bytes) {
  const std::size_t links = std::bit_floor(bytes() / stride);
  const auto place = [&](std::size_t link) {
    return cursor.begin + link * stride + link * line_bytes % stride;
  };
  // A congruential generator with this multiplier and an odd increment visits every number once.
  for (std::size_t link = 0; link < links; ++link) {
    char* const next = place((link * toss_multiplier + 1) & (links - 1));
    std::memcpy(place(link), static_cast<const void*>(&next), sizeof next);
  }
  cursor.at = cursor.begin;
  return links;
}

}  // namespace countwise
