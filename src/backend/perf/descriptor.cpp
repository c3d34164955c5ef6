#include "backend/perf/descriptor.hpp"

#include <utility>

namespace countwise::perf {
namespace {

std::atomic<std::uint64_t> kept_descriptors = 0;

}  // namespace

std::uint64_t Descriptor::kept() noexcept {
  return kept_descriptors;
}

Descriptor::Descriptor(Kernel& kernel, const Opening& opening, int leader) noexcept : Descriptor(kernel) {
  open(opening, leader);
}

void Descriptor::open(const Opening& opening, int leader) noexcept {
  id_.reset();
  number_ = opening.cgroup >= 0
                ? kernel_.open_in_cgroup(opening.attributes, opening.cgroup, opening.cpu, leader)
                : kernel_.open(opening.attributes, opening.thread, opening.cpu, leader);
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : kernel_(other.kernel_),
      number_(other.number_.exchange(-EBADF)),
      id_(std::exchange(other.id_, std::nullopt)) {}

void Descriptor::keep(std::uint64_t ceiling) noexcept {
  if (static_cast<std::uint64_t>(number()) >= ceiling) return kernel_.close(number_.exchange(-EMFILE));
  id_ = kernel_.event_id(number());
  if (id_) ++kept_descriptors;
}

bool Descriptor::is_still_ours() noexcept {
  if (number() >= 0 && id_ && kernel_.event_id(number()) != id_) forget();
  return number() >= 0;
}

void Descriptor::close() noexcept {
  if (const int descriptor = is_still_ours() ? forget() : -EBADF; descriptor >= 0) kernel_.close(descriptor);
}

int Descriptor::forget() noexcept {
  const int descriptor = number_.exchange(-EBADF);
  if (descriptor >= 0 && id_) --kept_descriptors;
  return descriptor;
}

}  // namespace countwise::perf
