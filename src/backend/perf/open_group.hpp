#pragma once

#include <atomic>
#include <vector>

#include "backend/perf/descriptor.hpp"
#include "backend/plain_counts.hpp"

namespace countwise::perf {

// The descriptors and pages of one perf_event group.
class OpenGroup {
 public:
  // With a `ceiling` for its descriptors' numbers it may outlast the call. Without, it is a trial.
  // `groups` are read together, and share what checking their descriptors may cost.
  explicit OpenGroup(Kernel& kernel, std::optional<std::uint64_t> ceiling = {}, std::size_t groups = 1)
      : kernel_(kernel), ceiling_(ceiling), trusted_microseconds_(100 * groups) {}
  OpenGroup(const OpenGroup&) = delete;
  OpenGroup& operator=(const OpenGroup&) = delete;
  ~OpenGroup() { close(); }

  // The first is the leader. Returns 0 or an errno.
  int add(const Opening& opening);
  // The same, but it stays closed until open_again().
  void add_closed(const Opening& opening) { append(Descriptor(kernel_), opening); }
  // For a group of one software event, which Linux is to schedule and time with the hardware's events.
  int add_among_hardware(const Opening& software, const Opening& hardware);
  std::size_t size() const noexcept { return descriptors_.size(); }
  int descriptor(std::size_t member) const noexcept { return descriptors_[member].number(); }
  // Only if it outlasts the call.
  const Opening& opening(std::size_t member) const noexcept { return kept_[member].opening; }
  // A buffer for a member's records. Before map_pages().
  bool map_ring(std::size_t member, std::size_t bytes) noexcept;
  struct Ring {
    perf_event_mmap_page* page = nullptr;  // null if that was refused, and in the child of a fork
    std::size_t bytes = 0;
  };
  Ring ring(std::size_t member) const noexcept;
  // Lets the calling thread read without a system call, if the kernel offers that for every member.
  void map_pages();
  void close() noexcept;
  // Closes it, and opens it as before, for the calling thread. Returns 0 or an errno. Neither this nor the
  // second allocates.
  int open_again() noexcept;
  void map_pages_again() noexcept;

  // Return 0 or an errno.
  int enable(bool with_members = true) noexcept;
  int disable() noexcept;

  // Whether a pinned group of this process has been on the counters within the last few ticks.
  static bool may_have_displaced_others(Kernel& kernel) noexcept;

  // Whether the descriptors that it reads are still its own.
  bool seems_intact() noexcept { return seems_intact(kernel_); }
  // Before a baseline, so that a short interval does not count the check that would fall due in it.
  void check_early() noexcept;
  bool is_on_this_cpu() noexcept;
  // `reply` has room for Counters::words_per_group, and a word for each member.
  void read(Tally& tally, std::uint64_t* reply) noexcept;

  Shortcut shortcut() noexcept;
  // `System` is the kernel's class, or a base of it.
  template <typename System>
  static Shortcut shortcut_through(bool in_user_space) noexcept {
    return {.read = in_user_space ? read_plainly_in_user_space<System> : read_plainly_by_system_call<System>,
            .read_totals = read_totals<System>,
            .switch_to = switch_to<System>};
  }

 private:
  using Page = perf_event_mmap_page;
  // A reply, as the kernel writes it: the number of members, the two times, then the counts.
  static constexpr std::size_t members_field = 0, enabled_field = 1, running_field = 2, first_count_field = 3;
  static_assert(first_count_field == Counters::words_per_group);

  // The kernel writes a page only from an interrupt of the thread itself, so ordering the compiler is enough.
  static void order_accesses() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

  template <typename System>
  [[gnu::noinline]] static bool read_plainly_by_system_call(void* group, const PlainCounts& plain,
                                                            long long* counts) noexcept;
  template <typename System>
  [[gnu::flatten]] static bool read_plainly_in_user_space(void* group, const PlainCounts& plain,
                                                          long long* counts) noexcept;
  template <typename System>
  static bool switch_to(void* group, bool on) noexcept;
  template <typename System>
  static bool read_totals(void* group, std::uint64_t* reply, bool may_be_off) noexcept;
  template <typename System>
  bool seems_intact(System& kernel) noexcept;
  template <typename System>
  GroupState read_group(System& kernel, std::uint64_t* reply) noexcept;
  template <typename System>
  static bool read_page(System& kernel, const Page& page, std::uint64_t& total,
                        bool may_be_off = false) noexcept;
  void append(Descriptor descriptor, const Opening& opening);
  void note_use(std::uint64_t now) noexcept;
  bool is_intact() noexcept;
  GroupState read_members(std::uint64_t* reply) noexcept;
  bool read_pages(std::uint64_t* reply, bool may_be_off) noexcept;
  void unmap_pages() noexcept;
  void give_pages_back() noexcept;

  Kernel& kernel_;
  const std::optional<std::uint64_t> ceiling_;
  std::vector<Descriptor> descriptors_;
  std::atomic<std::uint64_t> checked_at_ = 0;
  const std::uint64_t trusted_microseconds_;
  bool reads_members_ = false;
  std::atomic<bool> has_failed_ = false;  // at a read, since the last that showed it counting
  struct Kept {
    Opening opening;
    Ring ring{};
  };
  std::vector<Kept> kept_;               // by member
  std::unique_ptr<const Opening> host_;  // of add_among_hardware()
  bool displaces_others_ = false;
  std::vector<const Page*> pages_;
  std::atomic<int> mapping_thread_ = 0;  // the one that may read the pages, or 0
  std::uint64_t mapping_process_ = 0;
  std::uint64_t members_ = 0;
  long reply_bytes_ = 0;
};

// Checking costs a system call. One that was made moments ago will do, which keeps the cost under 1% of
// the time.
template <typename System>
inline bool OpenGroup::seems_intact(System& kernel) noexcept {
  return kernel.rough_microseconds() - checked_at_.load(std::memory_order_relaxed) < trusted_microseconds_ ||
         is_intact();
}

template <typename System>
inline GroupState OpenGroup::read_group(System& kernel, std::uint64_t* reply) noexcept {
  if (!seems_intact(kernel)) return GroupState::unreadable;
  const long received =
      kernel.read(descriptors_.front().number(), reply, static_cast<std::size_t>(reply_bytes_));
  if (received == reply_bytes_ && reply[members_field] == members_) return GroupState::counting;
  // A pinned group that was displaced answers with no bytes and no error.
  if (received == 0) return GroupState::lost;
  is_intact();  // the number may have gone to one of the program's files since the last check
  return GroupState::unreadable;
}

// False if the event is not on a counter of the calling thread's CPU, unless it may be off. Its page then
// has its whole count.
template <typename System>
inline bool OpenGroup::read_page(System& kernel, const Page& page, std::uint64_t& total,
                                 bool may_be_off) noexcept {
  std::uint32_t sequence = 0;
  do {
    sequence = page.lock;
    order_accesses();
    const std::uint32_t index = page.index;
    if (index == 0 && !may_be_off) return false;
    const unsigned unused_bits = (64U - page.pmc_width) % 64U;
    const auto raised =
        static_cast<std::int64_t>(index == 0 ? 0 : kernel.read_counter(index - 1) << unused_bits);
    total = static_cast<std::uint64_t>(page.offset) + static_cast<std::uint64_t>(raised >> unused_bits);
    order_accesses();
  } while (page.lock != sequence);
  return true;
}

template <typename System>
bool OpenGroup::switch_to(void* group, bool on) noexcept {
  OpenGroup& self = *static_cast<OpenGroup*>(group);
  System& kernel = static_cast<System&>(self.kernel_);
  return self.seems_intact(kernel) &&
         kernel.ioctl(self.descriptor(0), on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
                      on ? PERF_IOC_FLAG_GROUP : 0) == 0;
}

template <typename System>
bool OpenGroup::read_totals(void* group, std::uint64_t* reply, bool may_be_off) noexcept {
  OpenGroup& self = *static_cast<OpenGroup*>(group);
  System& kernel = static_cast<System&>(self.kernel_);
  const bool trusts_pages = !self.pages_.empty() && !self.has_failed_.load(std::memory_order_relaxed);
  if (trusts_pages && self.read_pages(reply, may_be_off && self.seems_intact(kernel))) return true;
  if (self.read_group(kernel, reply) != GroupState::counting) return false;
  self.has_failed_.store(false, std::memory_order_relaxed);
  return true;
}

template <typename System>
bool OpenGroup::read_plainly_by_system_call(void* group, const PlainCounts& plain,
                                            long long* counts) noexcept {
  OpenGroup& self = *static_cast<OpenGroup*>(group);
  PlainCounts::Reply reply;
  const SharedWords::Version version = plain.baseline().version();
  if (self.read_group(static_cast<System&>(self.kernel_), reply.data()) != GroupState::counting) return false;
  const auto read_total = [&reply](std::size_t member, std::uint64_t& total) {
    total = reply[first_count_field + member];
    return true;
  };
  const auto read_wait = [&reply] { return reply[enabled_field] - reply[running_field]; };
  return plain.read(version, read_total, read_wait, counts);
}

template <typename System>
bool OpenGroup::read_plainly_in_user_space(void* group, const PlainCounts& plain,
                                           long long* counts) noexcept {
  OpenGroup& self = *static_cast<OpenGroup*>(group);
  System& kernel = static_cast<System&>(self.kernel_);
  const Page* const* const pages = self.pages_.data();
  const auto read_total = [&kernel, pages](std::size_t member, std::uint64_t& total) {
    return read_page(kernel, *pages[member], total);
  };
  // In this order, an update between the two loads can only make the wait look longer.
  const auto read_wait = [pages] {
    const std::uint64_t running = pages[0]->time_running;
    order_accesses();
    return pages[0]->time_enabled - running;
  };
  return (kernel.thread_id() == self.mapping_thread_.load(std::memory_order_relaxed) &&
          plain.read(plain.baseline().version(), read_total, read_wait, counts)) ||
         read_plainly_by_system_call<System>(group, plain, counts);
}

}  // namespace countwise::perf
