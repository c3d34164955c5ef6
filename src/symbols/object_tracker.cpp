#include "symbols/object_tracker.hpp"

#include <algorithm>
#include <utility>

#include "core/format.hpp"

namespace countwise {
namespace {

constexpr std::size_t most_numbered_threads = 2048;
// The allocator's blocks are numbered from 1 up, and the others from here.
constexpr std::uint64_t first_own_number = std::uint64_t{1} << 63;

// Takes out those that are due, in order of time.
template <typename Record>
std::vector<Record> due_among(std::vector<Record>& waiting, std::vector<Record> more, std::uint64_t horizon) {
  if (waiting.empty()) waiting.swap(more);
  std::ranges::move(more, std::back_inserter(waiting));
  const auto is_earlier = [](const Record& one, const Record& other) { return one.time < other.time; };
  if (!std::is_sorted(waiting.begin(), waiting.end(), is_earlier))
    std::stable_sort(waiting.begin(), waiting.end(), is_earlier);
  const auto later = std::ranges::upper_bound(waiting, horizon, {}, &Record::time);
  std::vector<Record> rest(std::make_move_iterator(later), std::make_move_iterator(waiting.end()));
  waiting.erase(later, waiting.end());
  return std::exchange(waiting, std::move(rest));
}

bool is_dynamic_linker(const Module& module) {
  const std::string_view name = file_name_of(module);
  return name.starts_with("ld-") || name.starts_with("ld64.");
}

bool is_c_library(const Module& module) {
  return module.path.find("/libc.so") != std::string::npos ||
         module.path.find("/libc-2.") != std::string::npos;
}

}  // namespace

AccessTally& AccessTally::operator+=(const AccessTally& other) {
  hits += other.hits;
  events += other.events;
  latency += other.latency;
  timed += other.timed;
  contended += other.contended;
  for (std::size_t level = 0; level < level_count; ++level) levels.at(level) += other.levels.at(level);
  return *this;
}

ObjectTracker::ObjectTracker(TrackerOptions options)
    : options_(std::move(options)), lines_(options_.line_bytes), own_numbers_(first_own_number) {
  // A new Block has the first origin.
  origin_of({.name = no_object_name});
  no_address_ = origin_of({.name = no_address_name});
}

Id ObjectTracker::origin_of(const DataOrigin& origin) {
  const auto [entry, is_new] = origins_.try_emplace(
      {origin.storage, origin.callee, origin.place.module, origin.place.offset, origin.name},
      static_cast<Id>(recording_.origins.size()));
  if (is_new) recording_.origins.push_back(origin);
  return entry->second;
}

Id ObjectTracker::origin_of(const Process& process, const BlockChange& change) {
  if (change.storage == Storage::stack) {
    const int number = thread_called(change.thread).number;
    return origin_of(
        {.storage = Storage::stack,
         .name = number < 0 ? "stacks of later threads" : formatted("stack of thread {}", number)});
  }
  std::optional<Id> callee;
  for (const std::uint64_t address : change.returns) {
    // The call is just before where it returns to.
    const Address call = process.code.find(address - 1);
    if (call.module != nullptr)
      callee = origin_of({.storage = change.storage, .place = call, .callee = callee});
  }
  const bool is_named = change.storage == Storage::pool;
  return callee ? *callee
                : origin_of({.storage = change.storage, .name = is_named ? change.name : "[unknown caller]"});
}

Id ObjectTracker::origin_in(Process& process, const Block& holder, std::uint64_t address,
                            const Module& accessor) {
  if (address == 0) return no_address_;
  if (const Block* const named = block_at(process.named, address)) return named->origin;
  const DataOrigin& whole = recording_.origins[holder.origin];
  if (whole.storage != Storage::variable || is_runtime_library(*whole.place.module)) return holder.origin;
  // Relocations touch the variables of every library, whether or not the program uses them.
  if (is_dynamic_linker(accessor)) return holder.origin;
  const Variables::Variable* const variable =
      variables_.at(whole.place.module).variable_at(address - holder.bias);
  if (variable == nullptr) return holder.origin;
  const auto [entry, is_new] = origins_of_variables_.try_emplace(variable);
  if (is_new) {
    entry->second = origin_of({.storage = Storage::variable,
                               .name = variable->name,
                               .place = whole.place,
                               .peak_bytes = variable->bytes});
  }
  return entry->second;
}

ObjectTracker::Thread& ObjectTracker::thread_called(int thread) {
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (!is_new) return entry->second;
  std::vector<std::string>& names = recording_.thread_names;
  entry->second.number = names.size() < most_numbered_threads ? static_cast<int>(names.size()) : -1;
  if (entry->second.number >= 0) names.emplace_back("thread");
  return entry->second;
}

void ObjectTracker::count(const Block& block, std::int64_t bytes) {
  if (block.is_inherited) return;
  for (std::optional<Id> id = block.origin; id; id = recording_.origins[*id].callee) {
    DataOrigin& origin = recording_.origins[*id];
    origin.live_bytes += static_cast<std::uint64_t>(bytes);
    origin.peak_bytes = std::max(origin.peak_bytes, origin.live_bytes);
    origin.blocks += bytes > 0 ? 1 : 0;
    if (bytes > 0) origin.latest_block = ++blocks_begun_;
  }
}

// Only a mapping or a named block can lose a part of itself.
void ObjectTracker::remove(Blocks& blocks, std::uint64_t start, std::uint64_t end) {
  for (auto each = blocks.upper_bound(start); each != blocks.end() && each->second.start < end;) {
    Block& block = each->second;
    const Storage storage = recording_.origins[block.origin].storage;
    const bool divides = storage == Storage::mapping || storage == Storage::pool;
    const std::uint64_t first = divides ? std::max(block.start, start) : block.start;
    const std::uint64_t last = divides ? std::min(block.end, end) : block.end;
    count(block, -static_cast<std::int64_t>(last - first));
    if (block.start < first) (blocks[first] = block).end = first;
    block.start = last;
    each = last == block.end ? blocks.erase(each) : std::next(each);
  }
}

void ObjectTracker::clear(Process& process) {
  remove(process.blocks, 0, UINT64_MAX);
  remove(process.named, 0, UINT64_MAX);
  process = {.rest = {.number = ++own_numbers_}};
}

ObjectTracker::Block* ObjectTracker::block_at(Blocks& blocks, std::uint64_t address) {
  const auto found = blocks.upper_bound(address);
  return found != blocks.end() && found->second.start <= address ? &found->second : nullptr;
}

ObjectTracker::Block& ObjectTracker::holder_of(Process& process, std::uint64_t address) {
  if (Block* const block = block_at(process.blocks, address)) return *block;
  if (Block* const image = block_at(process.images, address)) return *image;
  return address >= process.main_stack.start && address < process.main_stack.end ? process.main_stack
                                                                                 : process.rest;
}

void ObjectTracker::apply(const BlockChange& change) {
  using Kind = BlockChange::Kind;
  const auto found = processes_.find(change.process);
  if (found == processes_.end()) return;
  Process& process = found->second;
  const bool is_in_pages = change.storage == Storage::mapping;
  const std::uint64_t unit = is_in_pages ? options_.page_bytes : 1;
  std::uint64_t start = change.address, end = start + (change.bytes + unit - 1) / unit * unit;
  // A stack may be a part of a block, which goes on after the thread has ended.
  const Block* const around = change.storage == Storage::stack ? block_at(process.blocks, start) : nullptr;
  const bool is_in_a_block = around != nullptr && recording_.origins[around->origin].storage == Storage::heap;
  Blocks& blocks = change.storage == Storage::pool || is_in_a_block ? process.named : process.blocks;
  const Block* const known = block_at(blocks, start);
  if (change.kind == Kind::freed && known != nullptr && known->start == start) end = known->end;
  if (end <= start || start % unit != 0) return;
  if (change.kind == Kind::expected) {
    const auto next = blocks.upper_bound(start);
    if (next != blocks.end() && next->second.start < end) return;
  }
  const bool is_ending = change.kind == Kind::freed || change.kind == Kind::unmapped;
  if (is_ending && change.number != 0 && known != nullptr && known->start == start)
    process.resized[change.number] = *known;
  if (change.kind != Kind::begun || known == nullptr || known->number != change.number) {
    remove(blocks, start, end);
    remove(process.named, start, end);
    if (is_ending || (change.storage == Storage::pool && change.name.empty())) return;
    if (change.storage == Storage::stack) thread_called(change.thread).stack = start;
    count(blocks[end] = {start, end, origin_of(process, change), change.number},
          static_cast<std::int64_t>(end - start));
  }
  if (change.kind != Kind::begun) return;
  if (const auto old = process.resized.extract(change.number))
    keep_touched_pages(old.mapped(), *block_at(blocks, start));
}

// A block that grows in place, or whose pages are moved, has been touched as far as it was before.
void ObjectTracker::keep_touched_pages(const Block& old, Block& block) const {
  const std::uint64_t page_bytes = options_.page_bytes, chunk_pages = Pages::mapped_type().size();
  if (old.start % page_bytes != block.start % page_bytes) return;
  for (const auto& [chunk, pages] : old.touched) {
    for (std::uint64_t at = 0; at < chunk_pages; ++at) {
      const std::uint64_t page = chunk * chunk_pages + at - old.start / page_bytes + block.start / page_bytes;
      if (pages.test(at) && page * page_bytes < block.end)
        block.touched[page / chunk_pages].set(page % chunk_pages);
    }
  }
}

void ObjectTracker::map_code(int number, Process& process, const CodeMapping& mapping) {
  const bool is_file = mapping.path.starts_with('/') && !mapping.path.starts_with("//");
  const Module* const module =
      is_file ? finder_.file_of(number, mapping)
              : recording_.code.module(mapping.path == "[vdso]" ? mapping.path : anonymous_module);
  process.code.map(mapping.start, mapping.bytes, {module, is_file ? mapping.offset : 0});
  const std::optional<Variables::Image> image =
      variables_.try_emplace(module, *module, options_.symbols).first->second.image_of(mapping);
  if (!image) return;
  const std::uint64_t end = image->start + image->bytes;
  const Id origin =
      origin_of({.storage = Storage::variable,
                 .name = formatted("[{}data of {}]", is_runtime_library(*module) ? "" : "other ",
                                   file_name_of(*module)),
                 .place = {module, 0}});
  const Block* const known = block_at(process.images, image->start);
  if (known != nullptr && known->origin == origin && known->end == end) return;
  remove(process.images, image->start, end);
  // No one size goes with what has no symbol.
  process.images[end] = {.start = image->start,
                         .end = end,
                         .origin = origin,
                         .number = ++own_numbers_,
                         .is_inherited = true,
                         .bias = image->bias};
}

void ObjectTracker::map_data(Process& process, const ProcessChange& change) {
  const CodeMapping& mapping = change.mapping;
  const std::uint64_t end = mapping.start + mapping.bytes;
  if (mapping.path == "[stack]") {
    Block& stack = process.main_stack;
    stack.start = mapping.start;
    stack.end = end;
    stack.origin = origin_of(process, {.storage = Storage::stack, .thread = change.process});
    std::uint64_t& peak = recording_.origins[stack.origin].peak_bytes;
    peak = std::max(peak, mapping.bytes);
    return;
  }
  // Nothing tells of an unmapping, but what is mapped anew is untouched.
  const std::uint64_t chunk_bytes = options_.page_bytes * Pages::mapped_type().size();
  Pages& touched = process.rest.touched;
  touched.erase(touched.lower_bound(mapping.start / chunk_bytes), touched.upper_bound(end / chunk_bytes));
}

void ObjectTracker::start_thread(const ProcessChange& change) {
  const int parent = thread_called(change.parent_thread).number;
  threads_.erase(change.thread);
  if (const int own = thread_called(change.thread).number; own >= 0 && parent >= 0)
    recording_.thread_names[own] = recording_.thread_names[parent];
  if (change.process == change.parent) {
    ++processes_[change.process].threads;
    return;
  }
  const Process& original = processes_[change.parent];
  Process& child = processes_[change.process];
  clear(child);
  child = original;
  child.threads = 1;
  for (Blocks* const blocks : {&child.blocks, &child.named}) {
    for (auto& [end, block] : *blocks) block.is_inherited = true;
  }
}

void ObjectTracker::end_thread(const ProcessChange& change) {
  const auto process = processes_.find(change.process);
  if (process == processes_.end()) return;
  if (const std::uint64_t stack = thread_called(change.thread).stack; stack != 0) {
    for (Blocks* const blocks : {&process->second.blocks, &process->second.named}) {
      const Block* const block = block_at(*blocks, stack);
      if (block != nullptr && recording_.origins[block->origin].storage == Storage::stack)
        remove(*blocks, stack, stack + 1);
    }
  }
  threads_.erase(change.thread);
  if (--process->second.threads > 0) return;
  clear(process->second);
  processes_.erase(process);
}

void ObjectTracker::apply(const ProcessChange& change, std::uint64_t now) {
  using Kind = ProcessChange::Kind;
  if (change.kind == Kind::started) return start_thread(change);
  if (change.kind == Kind::ended) return end_thread(change);
  Process& process = processes_[change.process];
  if (change.kind == Kind::data_mapped) return map_data(process, change);
  if (change.kind == Kind::code_mapped) {
    CodeMapping mapping = change.mapping;
    mapping.age = now - std::min(now, change.time);
    return map_code(change.process, process, mapping);
  }
  if (change.kind == Kind::executed) {
    clear(process);
    ++recording_.programs;
  }
  if (const int number = thread_called(change.thread).number; number >= 0)
    recording_.thread_names[number] = change.mapping.path;
}

// A page that memset or memcpy touches first is given to the line that called it.
Address ObjectTracker::code_of(const Process& process, const DataSample& sample) {
  const Address own = process.code.find(sample.instruction);
  if (own.module == nullptr) {
    const bool is_in_kernel = sample.instruction >= first_kernel_address;
    return {recording_.code.module(is_in_kernel ? kernel_module : unknown_module),
            is_in_kernel ? sample.instruction : 0};
  }
  if (own.module->path == anonymous_module) return {own.module, 0};
  if (sample.access != Access::fault || !is_c_library(*own.module)) return own;
  const Address call = process.code.find(sample.caller - 1);
  return call.module != nullptr && call.module->is_file() && !is_c_library(*call.module) ? call : own;
}

void ObjectTracker::add_use(const DataSample& sample, const Accessor& accessor) {
  const auto node = options_.numa_nodes.find(sample.cpu);
  if (node == options_.numa_nodes.end()) return;
  NodeTally& tally = recording_.nodes[{accessor.origin, node->second}];
  ++tally.uses;
  if (accessor.thread != recording_.origins[accessor.origin].thread) ++tally.uses_by_others;
}

// A page faults again when it is first written, copied after a fork, or watched by NUMA balancing.
void ObjectTracker::add_fault(const DataSample& sample, Block& holder, const Accessor& accessor) {
  const std::uint64_t page_bytes = std::max<std::uint64_t>(sample.page_bytes, options_.page_bytes);
  const std::uint64_t start = sample.address - sample.address % page_bytes,
                      page = start / options_.page_bytes;
  auto& chunk = holder.touched[page / Pages::mapped_type().size()];
  if (chunk.test(page % chunk.size())) return add_use(sample, accessor);
  chunk.set(page % chunk.size());
  DataOrigin& origin = recording_.origins[accessor.origin];
  if (origin.thread == DataOrigin::no_thread) origin.thread = accessor.thread;
  // A huge page may hold much else.
  const std::uint64_t bytes =
      origin.peak_bytes == 0 ? page_bytes
                             : std::clamp<std::uint64_t>(origin.peak_bytes, options_.page_bytes, page_bytes);
  AccessTally& tally = recording_.accesses[accessor];
  tally.hits += {1, static_cast<double>(sample.period * bytes)};
  tally.events += static_cast<double>(sample.period);
  if (!options_.numa_nodes.empty())
    new_pages_[sample.process].push_back({sample.address, bytes, holder.number, accessor.origin});
}

void ObjectTracker::apply(const DataSample& sample) {
  constexpr std::uint64_t longest_instruction = 16;
  const auto found = processes_.find(sample.process);
  const bool is_fetch =
      sample.access == Access::fault && sample.address - sample.instruction < longest_instruction;
  if (found == processes_.end() || is_fetch) return;
  Process& process = found->second;
  const Address code = code_of(process, sample);
  if (code.module->path == options_.own_library) return;
  Block& holder = holder_of(process, sample.address);
  const DataOrigin& whole = recording_.origins[holder.origin];
  if (whole.storage == Storage::variable && whole.place.module->path == options_.own_library) return;
  Thread& thread = thread_called(sample.thread);
  const Accessor accessor{origin_in(process, holder, sample.address, *code.module), thread.number, code,
                          sample.event, sample.access};
  if (sample.access == Access::fault) return add_fault(sample, holder, accessor);
  if (sample.access == Access::pointer) {
    if (std::exchange(thread.last_time, sample.time) != sample.time) thread.held.clear();
    if (thread.held.insert(accessor.origin).second) add_use(sample, accessor);
    return;
  }
  const auto weight = static_cast<double>(sample.period);
  AccessTally& tally = recording_.accesses[accessor];
  tally.hits += {1, weight};
  tally.events += weight;
  tally.latency += weight * sample.latency;
  tally.timed += sample.latency > 0 ? weight : 0;
  tally.contended += sample.is_contended ? weight : 0;
  tally.levels.at(static_cast<std::size_t>(sample.level)) += weight;
  add_use(sample, accessor);
  if (sample.address != 0) lines_.add(sample, holder.number, accessor);
}

// Soon after their faults, since nothing can be asked of a block that has been freed.
void ObjectTracker::find_nodes_of_new_pages() {
  for (auto& [id, pages] : std::exchange(new_pages_, {})) {
    const auto process = processes_.find(id);
    if (process == processes_.end()) continue;
    std::erase_if(pages, [&](const NewPage& page) {
      return holder_of(process->second, page.address).number != page.block;
    });
    std::vector<std::uint64_t> addresses;
    addresses.reserve(pages.size());
    for (const NewPage& page : pages) addresses.push_back(page.address - page.address % options_.page_bytes);
    const std::vector<int> nodes = options_.nodes_of(id, addresses);
    for (std::size_t index = 0; index < pages.size(); ++index) {
      if (nodes[index] >= 0)
        recording_.nodes[{pages[index].origin, nodes[index]}].placed_bytes +=
            static_cast<double>(pages[index].bytes);
    }
  }
}

void ObjectTracker::add(DataRecords records, std::vector<BlockChange> blocks, std::uint64_t horizon,
                        std::uint64_t now) {
  const std::vector<DataSample> samples = due_among(waiting_.samples, std::move(records.samples), horizon);
  const std::vector<ProcessChange> changes = due_among(waiting_.changes, std::move(records.changes), horizon);
  blocks = due_among(waiting_blocks_, std::move(blocks), horizon);
  auto change = changes.begin();
  auto block = blocks.begin();
  const auto apply_until = [&](std::uint64_t time) {
    while (true) {
      const bool has_block = block != blocks.end() && block->time <= time;
      if (change != changes.end() && change->time <= (has_block ? block->time : time)) {
        apply(*change++, now);
      } else if (has_block) {
        apply(*block++);
      } else {
        return;
      }
    }
  };
  for (const DataSample& sample : samples) {
    apply_until(sample.time);
    apply(sample);
  }
  apply_until(horizon);
  find_nodes_of_new_pages();
}

DataRecording ObjectTracker::finish() && {
  recording_.shared_lines = lines_.most_shared();
  return std::move(recording_);
}

std::size_t ObjectTracker::live_blocks() const {
  std::size_t blocks = 0;
  for (const auto& [id, process] : processes_) blocks += process.blocks.size() + process.named.size();
  return blocks;
}

}  // namespace countwise
