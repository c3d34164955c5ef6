#pragma once

#include <atomic>

#include "backend/perf/attributes.hpp"
#include "backend/perf/kernel.hpp"

namespace countwise::perf {

// One open event. A program may close descriptors that it does not know, and then get the same numbers for
// its own files. So one that outlasts the call that opened it has to show that it is still the same event.
class Descriptor {
 public:
  // One that is closed.
  explicit Descriptor(Kernel& kernel) noexcept : kernel_(kernel), number_(-EBADF) {}
  // Check error() afterwards.
  Descriptor(Kernel& kernel, const Opening& opening, int leader) noexcept;
  Descriptor(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  int error() const noexcept { return std::max(0, -number()); }
  // Negative once it is closed, or known to be lost.
  int number() const noexcept { return number_.load(std::memory_order_relaxed); }

  // In place of one that is closed.
  void open(const Opening& opening, int leader) noexcept;
  // Makes it outlast the call, unless its number is `ceiling` or more. Check error() afterwards.
  void keep(std::uint64_t ceiling) noexcept;
  // Asks the kernel.
  bool is_still_ours() noexcept;
  void close() noexcept;

  // How many the process has kept and not yet closed.
  static std::uint64_t kept() noexcept;

 private:
  int forget() noexcept;

  Kernel& kernel_;
  std::atomic<int> number_;
  std::optional<std::uint64_t> id_;
};

}  // namespace countwise::perf
