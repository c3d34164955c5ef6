#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "collect/allocation_log.hpp"
#include "collect/allocation_messages.h"
#include "collect/preload.hpp"
#include "core/error.hpp"
#include "core/format.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "run/process.hpp"
#include "symbols/defined_symbols.hpp"

namespace countwise {
namespace {

// After these, a writer is taken to have been killed: one that has claimed a slot, and one in the allocator.
constexpr std::uint64_t longest_write = 1'000'000'000, longest_call = 10'000'000'000;

// Such as jemalloc, tcmalloc or mimalloc. Any word may be the program, as after env or taskset.
bool has_other_allocator(const std::vector<std::string>& command) {
  constexpr std::size_t most_words = 16;
  std::string libraries = text_setting("LD_PRELOAD");
  for (const std::string& word : std::span(command).first(std::min(command.size(), most_words))) {
    if (word.starts_with("LD_PRELOAD=")) libraries += word;
    libraries += joined(needed_libraries(file_of_program(word)), " ");
  }
  return libraries.find("malloc") != std::string::npos;
}

}  // namespace

// Memory with no name leaves nothing behind. But /proc hides it if countwise has been given a capability.
AllocationLog::AllocationLog() : path_("/dev/shm/countwise-XXXXXX"), has_name_(prctl(PR_GET_DUMPABLE) != 1) {
  descriptor_ =
      has_name_ ? mkostemp(path_.data(), O_CLOEXEC) : memfd_create("countwise-allocations", MFD_CLOEXEC);
  if (!has_name_) path_ = formatted("/proc/{}/fd/{}", getpid(), descriptor_);
  void* const memory = descriptor_ < 0 || ftruncate(descriptor_, sizeof *log_) != 0
                           ? MAP_FAILED
                           : mmap(nullptr, sizeof *log_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED) {
    throw Error(Cause::system, formatted("Cannot share memory with the command: {}.", std::strerror(errno)),
                "Check the limits that \"ulimit -a\" shows.");
  }
  log_ = static_cast<allocation_log*>(memory);
}

AllocationLog::~AllocationLog() {
  __atomic_store_n(&log_->is_closed, 1, __ATOMIC_RELAXED);
  munmap(log_, sizeof *log_);
  close(descriptor_);
  if (has_name_) unlink(path_.c_str());
}

std::string AllocationLog::preload_writer(const std::vector<std::string>& command) const {
  set_environment(ALLOCATION_LOG_VARIABLE, path_);
  return preload_into_commands(has_other_allocator(command) ? "libcountwise-data-new.so"
                                                            : "libcountwise-data.so");
}

void AllocationLog::take(const allocation_message& message, std::vector<BlockChange>& changes) {
  using Kind = BlockChange::Kind;
  if (message.kind == message_entered) {
    entered_[message.thread] = message.time;
    return;
  }
  entered_.erase(message.thread);
  const Storage storage = message.kind == message_allocated ? Storage::heap
                          : message.kind == message_mapped  ? Storage::mapping
                          : message.kind == message_stack   ? Storage::stack
                                                            : Storage::pool;
  if (message.old_address != 0) {
    changes.push_back({.kind = storage == Storage::heap ? Kind::freed : Kind::unmapped,
                       .storage = storage,
                       .time = message.since,
                       .process = message.process,
                       .address = message.old_address,
                       .bytes = message.old_bytes,
                       .number = message.bytes == 0 ? 0 : message.turn});
  }
  if (message.bytes == 0) return;
  BlockChange change{Kind::expected, storage,         message.since, message.process,
                     message.thread, message.address, message.bytes, message.turn};
  if (storage == Storage::pool) {
    change.name.assign(message.name, strnlen(message.name, sizeof message.name));
  } else {
    change.returns.assign(message.frames,
                          message.frames + std::min<std::size_t>(message.depth, allocation_frames));
  }
  if (message.since != message.time) changes.push_back(change);
  change.kind = Kind::begun;
  change.time = message.time;
  changes.push_back(std::move(change));
}

std::uint64_t AllocationLog::read(std::vector<BlockChange>& changes, std::uint64_t now) {
  const std::uint64_t written = __atomic_load_n(&log_->written, __ATOMIC_ACQUIRE);
  // The program can scribble on this memory, as on any other.
  const std::uint64_t end = log_->read + std::min<std::uint64_t>(written - log_->read, allocation_log_slots);
  for (std::uint64_t number = log_->read; number != end; ++number) {
    const allocation_message& slot = log_->slots[number % allocation_log_slots];
    if (__atomic_load_n(&slot.turn, __ATOMIC_ACQUIRE) == number + 1) {
      take(slot, changes);
    } else if (const std::uint64_t since = *(stalled_since_ = stalled_since_.value_or(now));
               now != UINT64_MAX && now - since < longest_write) {
      return 0;
    } else {
      ++skipped_;
    }
    stalled_since_.reset();
    __atomic_store_n(&log_->read, number + 1, __ATOMIC_RELEASE);
  }
  std::erase_if(entered_, [&](const auto& call) { return now - std::min(now, call.second) > longest_call; });
  std::uint64_t earliest = UINT64_MAX;
  for (const auto& [thread, time] : entered_) earliest = std::min(earliest, time - 1);
  return earliest;
}

void AllocationLog::finish(std::vector<BlockChange>& changes) {
  __atomic_store_n(&log_->is_closed, 1, __ATOMIC_RELAXED);
  const std::uint64_t skipped = skipped_;
  read(changes, UINT64_MAX);
  // No sample came after a message that was still being written.
  skipped_ = skipped;
}

std::uint64_t AllocationLog::lost() const {
  return skipped_ + __atomic_load_n(&log_->lost, __ATOMIC_RELAXED);
}

std::uint64_t AllocationLog::writers() const {
  return __atomic_load_n(&log_->programs, __ATOMIC_RELAXED);
}

}  // namespace countwise
