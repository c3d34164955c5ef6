#pragma once

#include "symbols/data_recording.hpp"

namespace countwise {

// Finds the cache lines that threads write in turn, in bounded memory.
class SharedLines {
 public:
  explicit SharedLines(std::size_t line_bytes) : line_bytes_(line_bytes) {}

  // In order of time. `block` tells apart what has had that address.
  void add(const DataSample& sample, std::uint64_t block, Accessor accessor);
  std::vector<SharedLine> most_shared() const;

 private:
  struct Line : SharedLine {
    std::uint64_t handovers = 0;
    std::uint64_t last_time = 0;
    int last_thread = 0;
    int last_offset = 0;
  };

  void forget_quiet_lines();

  std::size_t line_bytes_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, int>, Line> lines_;  // by address, block and process
};

}  // namespace countwise
