#include "symbols/recording.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/format.hpp"
#include "core/paths.hpp"

namespace countwise {

std::string file_version(const std::string& path, std::uint64_t nanoseconds) {
  std::error_code absent;
  const auto bytes = std::filesystem::file_size(path_of(path), absent);
  if (absent) return {};
  const auto written = std::filesystem::last_write_time(path_of(path), absent);
  const auto age = std::chrono::nanoseconds(std::filesystem::file_time_type::clock::now() - written).count();
  // A date in the future comes from a file server's clock, and says nothing.
  if (absent || (age >= 0 && static_cast<std::uint64_t>(age) < nanoseconds)) return {};
  return formatted("{} {}", bytes, written.time_since_epoch().count());
}

bool Module::is_readable() const {
  return is_file() ? !version.empty() && version == file_version(file()) : path == "[vdso]";
}

Stacks::Id Stacks::add(const Stack& stack) {
  auto id = static_cast<Id>(stack.end);
  for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
    const auto [entry, is_new] = ids_.try_emplace({id, *frame}, first_link + links_.size());
    if (is_new) links_.push_back(&entry->first);
    id = entry->second;
  }
  return id;
}

Stacks::Stack Stacks::operator[](Id id) const {
  Stack stack;
  for (; id >= first_link; id = links_[id - first_link]->caller)
    stack.frames.push_back(links_[id - first_link]->address);
  stack.end = static_cast<StackEnd>(id);
  return stack;
}

void Recording::add_stack(ThreadRecording& thread, const Stacks::Stack& stack, const Hits& hits) {
  const auto [entry, is_new] = thread.stacks.try_emplace(stacks.add(stack));
  entry->second += hits;
  sampled_stacks_ += is_new ? 1 : 0;
  const auto size = [this] { return std::max<std::size_t>(stacks.size(), sampled_stacks_); };
  if (size() <= most_stacks) return;
  for (std::size_t kept = most_stacks / 4; kept > 0 && size() > most_stacks / 2; kept /= 4)
    fold_rare_stacks(kept);
  // What is left grows only with the code that ran.
  most_stacks = std::max(most_stacks, 2 * size());
}

// A rare stack keeps its innermost frame, so every function keeps its own samples.
void Recording::fold_rare_stacks(std::size_t kept_frames) {
  std::vector<ThreadRecording*> threads;
  for (EventRecording& event : events) {
    for (auto& [label, thread] : event.threads) threads.push_back(&thread);
  }
  std::vector<std::uint64_t> samples(stacks.size());
  for (const ThreadRecording* const thread : threads) {
    for (const auto& [id, hits] : thread->stacks) samples[id] += hits.samples;
  }
  for (Stacks::Id id = stacks.size() - 1; stacks.has_frames(id); --id)
    samples[stacks.caller_of(id)] += samples[id];
  std::vector<std::uint64_t> ranked = samples;
  const auto first_rare =
      ranked.begin() + static_cast<std::ptrdiff_t>(std::min(kept_frames, ranked.size() - 1));
  std::ranges::nth_element(ranked, first_rare, std::greater());

  const Address marker{module(rare_paths_module), 0};
  const Stacks all = std::exchange(stacks, {});
  sampled_stacks_ = 0;
  for (ThreadRecording* const thread : threads) {
    for (const auto& [id, hits] : std::exchange(thread->stacks, {})) {
      Stacks::Stack stack = all[id];
      std::size_t rare = 0;
      for (Stacks::Id outer = id; all.has_frames(outer) && samples[outer] <= *first_rare;
           outer = all.caller_of(outer))
        ++rare;
      if (rare > 1) {
        stack.frames.erase(stack.frames.begin() + 2,
                           stack.frames.begin() + static_cast<std::ptrdiff_t>(rare));
        stack.frames[1] = marker;
        if (stack.frames.size() > 2 && stack.frames[2] == marker)
          stack.frames.erase(stack.frames.begin() + 1);
      }
      thread->stacks[stacks.add(stack)] += hits;
    }
    sampled_stacks_ += thread->stacks.size();
  }
}

void AddressSpace::map(std::uint64_t start, std::uint64_t bytes, const Address& first) {
  const std::uint64_t end = start + bytes;
  if (end <= start) return;
  for (auto old = by_end_.upper_bound(start); old != by_end_.end() && old->second.start < end;) {
    Mapping& mapping = old->second;
    if (mapping.start < start) by_end_[start] = mapping;
    if (old->first <= end) {
      old = by_end_.erase(old);
    } else {
      mapping.first.offset += end - mapping.start;
      mapping.start = end;
    }
  }
  by_end_[end] = {start, first};
}

Address AddressSpace::find(std::uint64_t address) const {
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || found->second.start > address) return {};
  const Mapping& mapping = found->second;
  return {mapping.first.module, mapping.first.offset + (address - mapping.start)};
}

std::set<const Module*> AddressSpace::modules_in(std::uint64_t start, std::uint64_t bytes) const {
  std::set<const Module*> modules;
  for (auto each = by_end_.upper_bound(start); each != by_end_.end() && each->second.start < start + bytes;
       ++each)
    modules.insert(each->second.first.module);
  return modules;
}

}  // namespace countwise
