#pragma once

#include <atomic>
#include <vector>

#include "backend/perf/descriptor.hpp"
#include "backend/plain_counts.hpp"

namespace countwise::perf {

// The descriptors and pages of one perf_event group.
class OpenGroup {
 public:
  // A signal handler may interrupt one kind of read with another, so each has its own memory.
  enum Reply : std::size_t { plain_reply, usual_reply, nested_reply };

  // With the process's `descriptor_limit` it may outlast the call. Without, it is a trial.
  // `groups` are read together, and share what checking their descriptors may cost.
  explicit OpenGroup(Kernel& kernel, std::optional<std::uint64_t> descriptor_limit = {},
                     std::size_t groups = 1)
      : kernel_(kernel), descriptor_limit_(descriptor_limit), trusted_microseconds_(100 * groups) {}
  OpenGroup(const OpenGroup&) = delete;
  OpenGroup& operator=(const OpenGroup&) = delete;
  ~OpenGroup();

  // The first is the leader. Returns 0 or an errno.
  int add(const Opening& opening);
  int last_descriptor() const { return descriptors_.back().number(); }
  // Lets the calling thread read without a system call, if the kernel offers that for every member.
  void map_pages();

  // Return 0 or an errno.
  int enable(bool with_members = true) noexcept;
  int disable() noexcept;

  // Whether the descriptors that it reads are still its own.
  bool seems_intact() noexcept { return seems_intact(kernel_); }
  bool is_on_this_cpu() noexcept;
  void read(Tally& tally, Reply reply = usual_reply) noexcept;

  Shortcut shortcut() noexcept {
    return reads_members_ ? Shortcut() : Shortcut{.read = kernel_.plain_read(!pages_.empty()), .group = this};
  }
  // `System` is the kernel's class, or a base of it.
  template <typename System>
  static Shortcut::Read plain_read(bool in_user_space) noexcept {
    return in_user_space ? read_plainly_in_user_space<System> : read_plainly_by_system_call<System>;
  }

 private:
  using Page = perf_event_mmap_page;
  static constexpr std::size_t enabled_field = 1, running_field = 2, first_count_field = 3;

  // The kernel writes a page only from an interrupt of the thread itself, so ordering the compiler is enough.
  static void order_accesses() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

  template <typename System>
  [[gnu::noinline]] static bool read_plainly_by_system_call(void* group, const PlainCounts& plain,
                                                            long long* counts) noexcept;
  template <typename System>
  [[gnu::flatten]] static bool read_plainly_in_user_space(void* group, const PlainCounts& plain,
                                                          long long* counts) noexcept;
  template <typename System>
  bool seems_intact(System& kernel) noexcept;
  template <typename System>
  GroupState read_group(System& kernel, std::uint64_t* reply) noexcept;
  template <typename System>
  static bool read_page(System& kernel, const Page& page, std::uint64_t& total) noexcept;
  bool is_intact() noexcept;
  GroupState read_members(std::uint64_t* reply) noexcept;
  bool read_pages(std::uint64_t* reply) noexcept;
  void unmap_pages() noexcept;

  Kernel& kernel_;
  const std::optional<std::uint64_t> descriptor_limit_;
  std::vector<Descriptor> descriptors_;
  std::atomic<std::uint64_t> checked_at_ = 0;
  const std::uint64_t trusted_microseconds_;
  bool reads_members_ = false;
  std::vector<const Page*> pages_;
  int mapping_thread_ = 0;
  std::uint64_t mapping_process_ = 0;
  // One for each Reply, as the kernel writes it: the number of members, the two times, then the counts.
  std::vector<std::uint64_t> replies_;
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
  // A pinned group that was displaced answers with no bytes and no error.
  return received == reply_bytes_ ? GroupState::counting
         : received == 0          ? GroupState::lost
                                  : GroupState::unreadable;
}

// False if the event is not on a counter of the calling thread's CPU.
template <typename System>
inline bool OpenGroup::read_page(System& kernel, const Page& page, std::uint64_t& total) noexcept {
  std::uint32_t sequence = 0;
  do {
    sequence = page.lock;
    order_accesses();
    const std::uint32_t index = page.index;
    if (index == 0) return false;
    const unsigned unused_bits = (64U - page.pmc_width) % 64U;
    const auto raised = static_cast<std::int64_t>(kernel.read_counter(index - 1) << unused_bits);
    total = static_cast<std::uint64_t>(page.offset) + static_cast<std::uint64_t>(raised >> unused_bits);
    order_accesses();
  } while (page.lock != sequence);
  return true;
}

template <typename System>
bool OpenGroup::read_plainly_by_system_call(void* group, const PlainCounts& plain,
                                            long long* counts) noexcept {
  OpenGroup& self = *static_cast<OpenGroup*>(group);
  std::uint64_t* const reply = self.replies_.data();
  if (self.read_group(static_cast<System&>(self.kernel_), reply) != GroupState::counting) return false;
  const auto read_total = [reply](std::size_t member, std::uint64_t& total) {
    total = reply[first_count_field + member];
    return true;
  };
  return plain.has_not_waited(reply[enabled_field], reply[running_field]) && plain.read(read_total, counts);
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
  if (kernel.thread_id() != self.mapping_thread_ || !plain.read(read_total, counts))
    return read_plainly_by_system_call<System>(group, plain, counts);
  // In this order, an update between the two loads can only make the wait look longer.
  const std::uint64_t running = pages[0]->time_running;
  order_accesses();
  return plain.has_not_waited(pages[0]->time_enabled, running);
}

}  // namespace countwise::perf
