#include "backend/perf/descriptor.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace countwise::perf {

Descriptor::Descriptor(Kernel& kernel, const Opening& opening, int leader) noexcept
    : kernel_(kernel),
      number_(opening.cgroup >= 0
                  ? kernel.open_in_cgroup(opening.attributes, opening.cgroup, opening.cpu, leader)
                  : kernel.open(opening.attributes, opening.thread, opening.cpu, leader)) {}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : kernel_(other.kernel_), number_(std::exchange(other.number_, -EBADF)), id_(other.id_) {}

Descriptor::~Descriptor() {
  if (is_still_ours()) kernel_.close(number_);
}

void Descriptor::keep(std::uint64_t limit, bool is_read) noexcept {
  constexpr std::uint64_t usual_limit = 1024;
  const std::uint64_t scale = std::min(limit, usual_limit);
  // Linux gives out the lowest free number, so those from here on stay free for the program.
  const std::uint64_t ceiling = limit - scale / 16;
  if (static_cast<std::uint64_t>(number_) >= ceiling) {
    kernel_.close(std::exchange(number_, -EMFILE));
    return;
  }
  if (is_read) move_up(static_cast<int>(scale / 4), ceiling);
  id_ = kernel_.event_id(number_);
}

void Descriptor::move_up(int lowest, std::uint64_t ceiling) noexcept {
  if (number_ >= lowest) return;
  // Not always the same number, or one of our own later events could pass for a closed one.
  static std::atomic<unsigned> moves = 0;
  const int moved =
      kernel_.duplicate(number_, lowest + static_cast<int>(moves++ % static_cast<unsigned>(lowest)));
  if (moved < 0) return;
  kernel_.close(static_cast<std::uint64_t>(moved) < ceiling ? std::exchange(number_, moved) : moved);
}

bool Descriptor::is_still_ours() noexcept {
  if (number_ >= 0 && id_ && kernel_.event_id(number_) != id_) number_ = -EBADF;
  return number_ >= 0;
}

}  // namespace countwise::perf
