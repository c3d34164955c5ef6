#include "symbols/shared_lines.hpp"

#include <algorithm>

namespace countwise {
namespace {

constexpr std::size_t most_followed_lines = 16384;
constexpr std::size_t most_shared_lines = 32;
// Threads that write a line in different phases of a program do not contend for it.
constexpr std::uint64_t handover_nanoseconds = 20'000'000;

}  // namespace

void SharedLines::add(const DataSample& sample, std::uint64_t block, Accessor accessor) {
  const bool is_write = sample.access == Access::store;
  if (!is_write && !sample.is_contended) return;
  if (lines_.size() >= most_followed_lines) forget_quiet_lines();
  accessor.offset = static_cast<int>(sample.address % line_bytes_);
  const std::uint64_t address = sample.address - sample.address % line_bytes_;
  Line& line = lines_[{address, block, sample.process}];
  line.address = address;
  LineTally& tally = line.accessors[accessor];
  tally.contended += sample.is_contended ? 1 : 0;
  if (!is_write) return;
  ++tally.writes;
  if (line.last_thread != 0 && line.last_thread != sample.thread && line.last_offset != accessor.offset &&
      sample.time - line.last_time < handover_nanoseconds) {
    ++tally.handovers;
    ++line.handovers;
  }
  line.last_time = sample.time;
  line.last_thread = sample.thread;
  line.last_offset = accessor.offset;
}

// Keeps the half with the most handovers, and of equals the latest.
void SharedLines::forget_quiet_lines() {
  const auto rank_of = [](const Line& line) { return std::pair(line.handovers, line.last_time); };
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranks;
  ranks.reserve(lines_.size());
  for (const auto& [key, line] : lines_) ranks.push_back(rank_of(line));
  const auto middle = ranks.begin() + std::ssize(ranks) / 2;
  std::ranges::nth_element(ranks, middle);
  std::erase_if(lines_, [&](const auto& entry) { return rank_of(entry.second) <= *middle; });
}

std::vector<SharedLine> SharedLines::most_shared() const {
  std::vector<const Line*> shared;
  for (const auto& [key, line] : lines_) {
    if (line.handovers > 0) shared.push_back(&line);
  }
  std::ranges::stable_sort(shared, std::greater(), &Line::handovers);
  std::vector<SharedLine> most;
  for (const Line* const line : std::span(shared).first(std::min(shared.size(), most_shared_lines)))
    most.push_back({line->address, line->accessors});
  return most;
}

}  // namespace countwise
