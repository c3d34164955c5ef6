#include "backend/perf/open_group.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/fork_safe.hpp"
#include "core/process.hpp"

namespace countwise::perf {

namespace {

// In Kernel::rough_microseconds.
std::atomic<std::uint64_t> last_pinned_use = 0;

}  // namespace

bool OpenGroup::may_have_displaced_others(Kernel& kernel) noexcept {
  constexpr std::uint64_t few_ticks = 25'000;
  return kernel.rough_microseconds() - last_pinned_use.load(std::memory_order_relaxed) < few_ticks;
}

// Seldom, since all threads share it.
void OpenGroup::note_use(std::uint64_t now) noexcept {
  constexpr std::uint64_t millisecond = 1000;
  checked_at_.store(now, std::memory_order_relaxed);
  if (displaces_others_ && now - last_pinned_use.load(std::memory_order_relaxed) > millisecond)
    last_pinned_use.store(now, std::memory_order_relaxed);
}

int OpenGroup::add(const Opening& opening) {
  Descriptor descriptor(kernel_, opening, descriptors_.empty() ? -1 : descriptors_.front().number());
  if (descriptor.error() == 0 && ceiling_) descriptor.keep(*ceiling_);
  if (descriptor.error() != 0) return descriptor.error();
  append(std::move(descriptor), opening);
  return 0;
}

// It joins a hardware event's group, and stays among those events when that leader is closed. The other way
// round, Linux before 6.2 would move the group, and sleep for an RCU grace period.
int OpenGroup::add_among_hardware(const Opening& software, const Opening& hardware) {
  host_ = std::make_unique<const Opening>(hardware);
  add_closed(software);
  const DeferredFork until_closed;  // or a child would keep the leader open
  return open_again();
}

void OpenGroup::append(Descriptor descriptor, const Opening& opening) {
  if (descriptors_.empty()) {
    reads_members_ = (opening.attributes.read_format & PERF_FORMAT_GROUP) == 0;
    displaces_others_ = opening.attributes.pinned != 0 && opening.attributes.type != software_type;
  }
  if (ceiling_) kept_.push_back({opening});
  descriptors_.push_back(std::move(descriptor));
  members_ = descriptors_.size();
  reply_bytes_ = static_cast<long>((first_count_field + members_) * sizeof(std::uint64_t));
  note_use(kernel_.rough_microseconds());
  mapping_process_ = process_generation();
}

int OpenGroup::open_again() noexcept {
  close();
  mapping_process_ = process_generation();
  Descriptor host(kernel_);
  if (host_) host.open(*host_, -1);
  if (host_ && host.error() != 0) return host.error();
  for (std::size_t member = 0; member < size(); ++member) {
    descriptors_[member].open(opening(member), member > 0 ? descriptor(0) : host_ ? host.number() : -1);
    if (descriptors_[member].error() == 0) descriptors_[member].keep(ceiling_.value_or(0));
    if (descriptors_[member].error() != 0) return descriptors_[member].error();
  }
  return 0;
}

bool OpenGroup::map_ring(std::size_t member, std::size_t bytes) noexcept {
  Ring& ring = kept_[member].ring;
  ring = {.bytes = bytes};
  return kernel_.map_ring(descriptor(member), bytes, ring.page) == 0;
}

// A fork does not pass the pages on, and the child may have put something else at their addresses.
OpenGroup::Ring OpenGroup::ring(std::size_t member) const noexcept {
  return member < kept_.size() && mapping_process_ == process_generation() ? kept_[member].ring : Ring();
}

void OpenGroup::map_pages() {
  pages_.resize(size());
  map_pages_again();
  if (mapping_thread_ == 0) pages_.clear();
}

void OpenGroup::map_pages_again() noexcept {
  if (pages_.empty()) return;
  std::ranges::fill(pages_, nullptr);
  for (std::size_t member = 0; member < size(); ++member) {
    const Page* const own = ring(member).page;
    const Page* const page = pages_[member] = own != nullptr ? own : kernel_.map_page(descriptor(member));
    if (page == nullptr || page->cap_user_rdpmc == 0) return give_pages_back();
  }
  mapping_thread_ = kernel_.thread_id();
}

void OpenGroup::give_pages_back() noexcept {
  for (std::size_t member = 0; member < pages_.size(); ++member) {
    if (pages_[member] != nullptr && ring(member).page == nullptr) kernel_.unmap_page(pages_[member]);
  }
}

void OpenGroup::unmap_pages() noexcept {
  if (mapping_thread_.exchange(0) != 0 && mapping_process_ == process_generation()) give_pages_back();
}

void OpenGroup::close() noexcept {
  unmap_pages();
  // The leader last: closing it first would set each member counting by itself.
  for (std::size_t member = size(); member-- > 0;) {
    const auto [page, bytes] = ring(member);
    if (member < kept_.size()) kept_[member].ring = {};
    if (page != nullptr) kernel_.unmap_ring(page, bytes);
    descriptors_[member].close();
  }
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
  const bool are_ours = std::all_of(descriptors_.begin(), end, std::mem_fn(&Descriptor::is_still_ours));
  note_use(kernel_.rough_microseconds() - (are_ours ? 0 : trusted_microseconds_));
  return are_ours;
}

void OpenGroup::check_early() noexcept {
  if (kernel_.rough_microseconds() - checked_at_.load(std::memory_order_relaxed) > trusted_microseconds_ / 2)
    is_intact();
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
bool OpenGroup::read_pages(std::uint64_t* reply, bool may_be_off) noexcept {
  if (pages_.empty() || kernel_.thread_id() != mapping_thread_) return false;
  std::uint64_t* total = &reply[first_count_field];
  for (const Page* const page : pages_) {
    if (!read_page(kernel_, *page, *total++, may_be_off)) return false;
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

void OpenGroup::read(Tally& tally, std::uint64_t* reply) noexcept {
  tally.state = read_pages(reply, false) ? GroupState::counting
                : reads_members_         ? read_members(reply)
                                         : read_group(kernel_, reply);
  if (tally.state != GroupState::counting) std::fill_n(reply, first_count_field + size(), 0);
  if (tally.state != GroupState::counting) has_failed_ = true;
  tally.flaws = nullptr;
  tally.enabled = reply[enabled_field];
  tally.running = reply[running_field];
  tally.counts = &reply[first_count_field];
}

Shortcut OpenGroup::shortcut() noexcept {
  Shortcut shortcut = reads_members_ ? Shortcut() : kernel_.shortcut(!pages_.empty());
  shortcut.group = this;
  return shortcut;
}

Shortcut Kernel::shortcut(bool in_user_space) const noexcept {
  return OpenGroup::shortcut_through<Kernel>(in_user_space);
}

}  // namespace countwise::perf
