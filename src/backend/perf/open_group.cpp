#include "backend/perf/open_group.hpp"

#include <algorithm>
#include <functional>

#include "core/process.hpp"

namespace countwise::perf {

OpenGroup::~OpenGroup() {
  unmap_pages();
  // The leader last: closing it first would set each member counting by itself.
  while (!descriptors_.empty()) descriptors_.pop_back();
}

int OpenGroup::add(const Opening& opening) {
  const bool is_leader = descriptors_.empty();
  if (is_leader) reads_members_ = (opening.attributes.read_format & PERF_FORMAT_GROUP) == 0;
  Descriptor descriptor(kernel_, opening, is_leader ? -1 : descriptors_.front().number());
  if (descriptor.error() == 0 && descriptor_limit_)
    descriptor.keep(*descriptor_limit_, is_leader || reads_members_);
  if (descriptor.error() != 0) return descriptor.error();
  descriptors_.push_back(std::move(descriptor));
  const std::size_t fields = first_count_field + descriptors_.size();
  replies_.resize(fields * (nested_reply + 1));
  reply_bytes_ = static_cast<long>(fields * sizeof(std::uint64_t));
  checked_at_ = kernel_.rough_microseconds();
  return 0;
}

void OpenGroup::map_pages() {
  mapping_thread_ = kernel_.thread_id();
  mapping_process_ = process_generation();
  pages_.reserve(descriptors_.size());
  for (const Descriptor& descriptor : descriptors_) {
    const perf_event_mmap_page* const page = kernel_.map_page(descriptor.number());
    if (page != nullptr) pages_.push_back(page);
    if (page == nullptr || page->cap_user_rdpmc == 0) return unmap_pages();
  }
}

void OpenGroup::unmap_pages() noexcept {
  // A fork does not pass the pages on, and the child may have put something else at their addresses.
  if (mapping_process_ == process_generation()) {
    for (const perf_event_mmap_page* const page : pages_) kernel_.unmap_page(page);
  }
  pages_.clear();
}

// The members too, since prctl may have switched them off.
int OpenGroup::enable(bool with_members) noexcept {
  if (!seems_intact(kernel_)) return EBADF;
  return -kernel_.ioctl(descriptors_.front().number(), PERF_EVENT_IOC_ENABLE,
                        with_members ? PERF_IOC_FLAG_GROUP : 0);
}

int OpenGroup::disable() noexcept {
  const int failure = seems_intact(kernel_)
                          ? -kernel_.ioctl(descriptors_.front().number(), PERF_EVENT_IOC_DISABLE, 0)
                          : EBADF;
  // With its descriptor gone, only the pages keep the group on the counters.
  if (failure == EBADF) unmap_pages();
  return failure;
}

bool OpenGroup::is_intact() noexcept {
  const auto end = reads_members_ ? descriptors_.end() : descriptors_.begin() + 1;
  if (!std::all_of(descriptors_.begin(), end, std::mem_fn(&Descriptor::is_still_ours))) return false;
  checked_at_.store(kernel_.rough_microseconds(), std::memory_order_relaxed);
  return true;
}

bool OpenGroup::is_on_this_cpu() noexcept {
  return !pages_.empty() && kernel_.thread_id() == mapping_thread_ && pages_.front()->index != 0;
}

GroupState OpenGroup::read_members(std::uint64_t* reply) noexcept {
  if (!seems_intact(kernel_)) return GroupState::unreadable;
  for (std::size_t member = 0; member < descriptors_.size(); ++member) {
    struct {
      std::uint64_t count, enabled, running;
    } own{};
    const long received = kernel_.read(descriptors_[member].number(), &own, sizeof own);
    if (received != sizeof own) return received == 0 ? GroupState::lost : GroupState::unreadable;
    reply[first_count_field + member] = own.count;
    if (member > 0) continue;
    reply[enabled_field] = own.enabled;
    reply[running_field] = own.running;
  }
  return GroupState::counting;
}

// The times are those of the group's last scheduling: only their difference is current.
bool OpenGroup::read_pages(std::uint64_t* reply) noexcept {
  if (pages_.empty() || kernel_.thread_id() != mapping_thread_) return false;
  std::uint64_t* total = &reply[first_count_field];
  for (const Page* const page : pages_) {
    if (!read_page(kernel_, *page, *total++)) return false;
  }
  const Page& leader = *pages_.front();
  std::uint32_t sequence = 0;
  do {
    sequence = leader.lock;
    order_accesses();
    reply[enabled_field] = leader.time_enabled;
    reply[running_field] = leader.time_running;
    order_accesses();
  } while (leader.lock != sequence);
  return true;
}

void OpenGroup::read(Tally& tally, Reply which) noexcept {
  std::uint64_t* const reply = &replies_[which * (first_count_field + descriptors_.size())];
  tally.state = read_pages(reply) ? GroupState::counting
                : reads_members_  ? read_members(reply)
                                  : read_group(kernel_, reply);
  tally.enabled = reply[enabled_field];
  tally.running = reply[running_field];
  tally.counts = &reply[first_count_field];
}

Shortcut::Read Kernel::plain_read(bool in_user_space) const noexcept {
  return OpenGroup::plain_read<Kernel>(in_user_space);
}

}  // namespace countwise::perf
