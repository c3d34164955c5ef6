#pragma once

#include <memory>

#include "diagnose/kernels.hpp"

namespace countwise {

// Memory for a kernel. The thread that makes it touches it first, so it is on that thread's NUMA node.
class Arena {
 public:
  enum class Pages { huge, small };

  // Rounded down to whole stream units, and at least one.
  explicit Arena(std::size_t bytes, Pages pages = Pages::huge);

  std::size_t bytes() const { return static_cast<std::size_t>(cursor.end - cursor.begin); }
  // Links one line in every `stride` bytes into a ring, in an order that no prefetcher follows. Returns their
  // number: the largest power of two that fits.
  std::size_t link(std::size_t stride, std::size_t line_bytes);

  Cursor cursor;

 private:
  std::unique_ptr<char[]> storage_;
};

// Of the system's ordinary pages.
std::size_t page_bytes();

}  // namespace countwise
