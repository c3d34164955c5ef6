#pragma once

#include "backend/perf/attributes.hpp"
#include "backend/perf/kernel.hpp"

namespace countwise::perf {

// One open event. A program may close descriptors that it does not know, and then get the same numbers for
// its own files. So one that outlasts the call that opened it has to show that it is still the same event.
class Descriptor {
 public:
  // Check error() afterwards.
  Descriptor(Kernel& kernel, const Opening& opening, int leader) noexcept;
  Descriptor(Descriptor&& other) noexcept;
  ~Descriptor();

  int error() const noexcept { return number_ < 0 ? -number_ : 0; }
  // Negative once it is known to be lost.
  int number() const noexcept { return number_; }

  // Makes it outlast the call, unless that would take one of the last descriptors under the process's
  // `limit`. If it `is_read`, it moves to a number that the program is unlikely to reach. Check error()
  // afterwards.
  void keep(std::uint64_t limit, bool is_read) noexcept;
  // Asks the kernel.
  bool is_still_ours() noexcept;

 private:
  void move_up(int lowest, std::uint64_t ceiling) noexcept;

  Kernel& kernel_;
  int number_;
  std::optional<std::uint64_t> id_;
};

}  // namespace countwise::perf
