#pragma once

#include "symbols/object_tracker.hpp"

struct allocation_log;
struct allocation_message;

namespace countwise {

// The reader's end of the memory that libcountwise-data.so writes to.
class AllocationLog {
 public:
  AllocationLog();
  AllocationLog(const AllocationLog&) = delete;
  ~AllocationLog();

  // Has the commands that start from now on write to it. Returns the path of the library that does so.
  std::string preload_writer(const std::vector<std::string>& command) const;
  // Adds what has come. Returns the time that a call began which has yet to tell of its block, or else
  // UINT64_MAX. `now` is on the same clock.
  std::uint64_t read(std::vector<BlockChange>& changes, std::uint64_t now);
  // Adds the rest. Writers that are left stop writing.
  void finish(std::vector<BlockChange>& changes);
  std::uint64_t lost() const;
  // How many programs have loaded that library.
  std::uint64_t writers() const;

 private:
  void take(const allocation_message& message, std::vector<BlockChange>& changes);

  int descriptor_ = -1;
  std::string path_;
  bool has_name_ = false;
  allocation_log* log_ = nullptr;
  std::map<int, std::uint64_t> entered_;  // by thread
  std::optional<std::uint64_t> stalled_since_;
  std::uint64_t skipped_ = 0;
};

}  // namespace countwise
