#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collect/ledger.h"

// The command's side of the ledger.
namespace countwise {

// Ticks, by ledger_activity.
using Ticks = std::array<double, activity_count>;

// What one thread did in a span. Where the program left the span open, it ends with the program.
struct Account {
  const ledger_thread* thread = nullptr;
  double calls = 0;
  double elapsed = 0;
  Ticks ticks{};
  // These cover only the calls around which the counters were read.
  Ticks unread{};
  double read_computing = 0;
  std::vector<double> words{};  // as in ledger_thread
};

// One program's part. The program may have written anywhere in it, so every offset is checked.
class LedgerView {
 public:
  LedgerView(const ledger_head& head, const char* memory) : head_(&head), memory_(memory) {}

  const ledger_program& program() const { return *reinterpret_cast<const ledger_program*>(memory_); }
  bool has(ledger_flag flag) const { return (program().flags & flag) != 0; }
  // The team by position, then the others.
  std::vector<const ledger_thread*> threads() const;

  // Empty if they are not inside the ledger.
  template <typename Record>
  std::span<const Record> records(std::uint32_t offset, std::size_t count = 1) const {
    if (offset == 0 || offset % alignof(Record) != 0 ||
        offset + count * sizeof(Record) > ledger_program_bytes)
      return {};
    return {reinterpret_cast<const Record*>(memory_ + offset), count};
  }
  template <typename Record>
  std::vector<const Record*> entries(std::span<const std::uint32_t, ledger_buckets> buckets,
                                     ledger_kind kind) const {
    std::vector<const Record*> found;
    for (const std::uint32_t offset : offsets_in(buckets, kind)) {
      for (const Record& record : records<Record>(offset)) found.push_back(&record);
    }
    return found;
  }
  std::string name_at(std::uint32_t offset) const;

  // Null if the thread has none. Path 0 is the time that is profiled.
  const ledger_span* span_of(const ledger_thread& thread, std::uint32_t path) const;
  // `now` counts only if the program has not ended.
  Account account_of(const ledger_thread& thread, std::uint32_t path, std::int64_t now) const;

 private:
  std::vector<std::uint32_t> offsets_in(std::span<const std::uint32_t, ledger_buckets> buckets,
                                        ledger_kind kind) const;

  const ledger_head* head_;
  const char* memory_;
};

class LedgerFile {
 public:
  // Offers it to the commands that start from now on. Throws if the system has no room for it.
  LedgerFile();
  LedgerFile(const LedgerFile&) = delete;
  ~LedgerFile();

  ledger_head& head() const { return *reinterpret_cast<ledger_head*>(memory_); }
  std::int64_t now() const { return ledger_ticks(head().uses_timer); }
  // Over all the time since it was made.
  double ticks_per_second() const;
  // Those that have loaded the library, the one that matters most first.
  std::vector<LedgerView> programs() const;

 private:
  struct Moment {
    std::int64_t ticks;
    std::chrono::steady_clock::time_point time;
  };
  Moment moment() const;

  int file_ = -1;
  char* memory_ = nullptr;
  Moment made_{};
};

}  // namespace countwise
