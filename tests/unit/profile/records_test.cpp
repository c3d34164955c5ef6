#include <cstring>
#include <random>

#include "backend/perf/records.hpp"
#include "symbols/recorder.hpp"
#include "unit/harness.hpp"

using namespace countwise;

namespace {

constexpr std::uint64_t command = 100;

// Writes records as Linux does, each as the only one in its buffer.
struct Rig {
  void send(perf::Stream& stream, std::uint32_t type, std::uint16_t misc,
            const std::vector<std::uint64_t>& words) {
    const perf_event_header header{type, misc, static_cast<std::uint16_t>(8 + 8 * words.size())};
    std::vector<std::byte> bytes(header.size);
    std::memcpy(bytes.data(), &header, sizeof header);
    std::memcpy(bytes.data() + sizeof header, words.data(), 8 * words.size());
    reader.read(stream, bytes);
  }
  void sample(std::uint64_t time, std::uint64_t process, std::uint64_t address,
              std::uint16_t mode = PERF_RECORD_MISC_USER) {
    send(samples, PERF_RECORD_SAMPLE, mode, {address, process, time});
  }
  // `path` has at most seven letters.
  void map(std::uint64_t time, std::uint64_t process, std::uint64_t start, std::uint64_t offset,
           std::string_view path) {
    std::uint64_t letters = 0;
    std::memcpy(&letters, path.data(), path.size());
    send(tracker, PERF_RECORD_MMAP2, 0, {process, start, 0x1000, offset, 0, 0, 0, 0, letters, process, time});
  }
  void task(std::uint32_t type, std::uint64_t time, std::uint64_t process, std::uint64_t parent) {
    send(tracker, type, 0, {process | parent << 32, 0, time, process, time});
  }
  void rename(std::uint64_t time, std::uint64_t process, std::uint16_t misc) {
    send(tracker, PERF_RECORD_COMM, misc, {process, 0, process, time});
  }
  Hits hits(const std::string& path, std::uint64_t offset) {
    return recording.events[0].hits[{recording.module(path), offset}];
  }

  Recorder recorder{{.events = {{}}, .threads = {command}, .starts_on_exec = true},
                    [](int, std::uint64_t) { return LoadedCode(); }};
  Recording& recording = recorder.recording();
  perf::RecordReader reader{recorder};
  perf::Stream tracker;
  perf::Stream samples{0, 1000};
};

}  // namespace

TEST(a_sample_waits_for_a_mapping_in_another_buffer) {
  Rig rig;
  rig.sample(20, command, 0x5010);
  rig.reader.end_round(0);
  rig.map(10, command, 0x5000, 0x2000, "/old");
  rig.map(30, command, 0x5000, 0, "/new");
  rig.sample(40, command, 0x5010);
  rig.reader.end_round(0);
  rig.reader.finish(0);
  ck_assert_uint_eq(rig.hits("/old", 0x2010).samples, 1);
  ck_assert_uint_eq(rig.hits("/new", 0x10).samples, 1);
}

TEST(a_fork_keeps_the_mappings_and_an_exec_drops_them) {
  Rig rig;
  rig.map(1, command, 0x5000, 0, "/a");
  rig.task(PERF_RECORD_FORK, 2, 101, command);
  rig.rename(3, 101, 0);
  rig.sample(4, 101, 0x5008);
  rig.rename(5, 101, PERF_RECORD_MISC_COMM_EXEC);
  rig.sample(6, 101, 0x5008);
  rig.sample(7, command, 0x5008);
  rig.reader.finish(0);
  ck_assert_uint_eq(rig.hits("/a", 8).samples, 2);
  ck_assert_uint_eq(rig.hits(unknown_module, 0).samples, 1);
}

TEST(a_process_lasts_as_long_as_its_last_thread) {
  Rig rig;
  rig.map(1, command, 0x5000, 0, "/a");
  rig.task(PERF_RECORD_FORK, 2, command, command);
  rig.task(PERF_RECORD_EXIT, 3, command, 1);
  rig.sample(4, command, 0x5008);
  rig.task(PERF_RECORD_EXIT, 5, command, 1);
  rig.reader.finish(0);
  ck_assert_uint_eq(rig.hits("/a", 8).samples, 1);
  ck_assert_uint_eq(rig.recorder.living_processes(), 0);
}

TEST(many_processes_at_random_addresses_leave_one_entry) {
  Rig rig;
  for (std::uint64_t child = 1000; child < 3000; ++child) {
    rig.task(PERF_RECORD_FORK, 10 * child, child, command);
    rig.map(10 * child + 1, child, child << 12, 0, "/a");
    rig.sample(10 * child + 2, child, (child << 12) + 8);
    rig.task(PERF_RECORD_EXIT, 10 * child + 3, child, command);
    rig.reader.end_round(0);
    ck_assert_uint_le(rig.recorder.living_processes(), 2);
  }
  rig.reader.finish(0);
  ck_assert_uint_eq(rig.recording.events[0].hits.size(), 1);
  ck_assert_uint_eq(rig.hits("/a", 8).samples, 2000);
}

TEST(code_in_no_file_is_told_apart) {
  Rig rig;
  rig.map(1, command, 0x5000, 0x5000, "//anon");
  rig.sample(2, command, 0x5008);
  rig.sample(3, command, 0x5010);
  rig.sample(4, command, 0xffff0000, PERF_RECORD_MISC_KERNEL);
  rig.sample(5, command, 0x5008, PERF_RECORD_MISC_HYPERVISOR);
  rig.reader.finish(0);
  const Module* const made =
      rig.recording.module({.path = anonymous_module, .version = "100", .source = "/tmp/perf-100.map"});
  ck_assert_uint_eq((rig.recording.events[0].hits[{made, 0x5008}].samples), 1);
  ck_assert_uint_eq((rig.recording.events[0].hits[{made, 0x5010}].samples), 1);
  ck_assert_uint_eq(rig.hits(kernel_module, 0xffff0000).samples, 1);
  ck_assert_uint_eq(rig.hits(unknown_module, 0).samples, 1);
}

TEST(the_address_overrules_a_mistaken_mode) {
  Rig rig;
  rig.map(1, command, 0x5000, 0, "/a");
  rig.sample(2, command, 0x5008, PERF_RECORD_MISC_KERNEL);
  rig.sample(3, command, 0xc000000000001000);
  rig.reader.finish(0);
  ck_assert_uint_eq(rig.hits("/a", 8).samples, 1);
  ck_assert_uint_eq(rig.hits(kernel_module, 0xc000000000001000).samples, 1);
}

TEST(a_sample_at_a_frequency_weighs_its_own_period) {
  Rig rig;
  perf::Stream varying{0, 0, perf::basic_sample_type | PERF_SAMPLE_PERIOD};
  for (const std::uint64_t period : {1, 700})
    rig.send(varying, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, {8, command, 1, period});
  rig.reader.finish(0);
  ck_assert_double_eq(rig.hits(unknown_module, 0).weight, 701);
}

TEST(losses_and_throttling_are_counted) {
  Rig rig;
  rig.send(rig.samples, PERF_RECORD_LOST, 0, {1, 40, command, 1});
  rig.send(rig.samples, PERF_RECORD_LOST_SAMPLES, 0, {3, command, 2});
  for (const std::uint32_t type : {PERF_RECORD_THROTTLE, PERF_RECORD_UNTHROTTLE, PERF_RECORD_THROTTLE})
    rig.send(rig.samples, type, 0, {3, 1, 1, command, 3});
  ck_assert_uint_eq(rig.samples.lost, 40);
  ck_assert_uint_eq(rig.samples.lost_samples, 3);
  ck_assert_uint_eq(rig.samples.throttles, 2);
}

TEST(a_mapping_splits_the_one_beneath_it) {
  Recording recording(0);
  const Module* const lower = recording.module("/lower");
  const Module* const upper = recording.module("/upper");
  AddressSpace space;
  space.map(0x1000, 0x3000, {lower, 0x100});
  space.map(0x2000, 0x1000, {upper, 0});
  ck_assert(space.find(0xfff).module == nullptr);
  ck_assert((space.find(0x1fff) == Address{lower, 0x10ff}));
  ck_assert((space.find(0x2000) == Address{upper, 0}));
  ck_assert((space.find(0x3000) == Address{lower, 0x2100}));
  ck_assert(space.find(0x4000).module == nullptr);
  space.map(0, 0x8000, {upper, 0});
  ck_assert((space.find(0x3000) == Address{upper, 0x3000}));
}

TEST(a_sample_is_decoded_by_its_type) {
  struct Sink : SampleSink {
    void sampled(const Sample& sample) override { last = sample; }
    void mapped(int, const CodeMapping&) override {}
    void executed(int) override {}
    void started(int, int, int, int) override {}
    void named(int, const std::string&) override {}
    void ended(int, int) override {}
    Sample last;
  } sink;
  perf::RecordReader reader(sink);
  perf::Stream stream{
      0, 5, PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
  std::vector<std::uint64_t> words{0,    7 | std::uint64_t{9} << 32,
                                   6,    PERF_CONTEXT_KERNEL,
                                   0x10, PERF_CONTEXT_USER,
                                   0x20, PERF_CONTEXT_USER,
                                   0x30, PERF_SAMPLE_REGS_ABI_NONE,
                                   16,   0xaa,
                                   0xbb, 8};
  const perf_event_header header{PERF_RECORD_SAMPLE, 0, static_cast<std::uint16_t>(8 * words.size())};
  std::memcpy(words.data(), &header, sizeof header);
  reader.read(stream, std::as_bytes(std::span(words)));
  reader.finish(0);
  ck_assert(sink.last.process == 7 && sink.last.thread == 9 && sink.last.period == 5);
  ck_assert((sink.last.kernel_chain == std::vector<std::uint64_t>{0x10}));
  ck_assert((sink.last.user_chain == std::vector<std::uint64_t>{0x20, 0, 0x30}));
  ck_assert(sink.last.registers.empty() && sink.last.stack.size() == 8);
}

TEST(a_stack_is_kept_once_however_often_it_is_seen) {
  Recording recording(0);
  const Module* const module = recording.module("/a");
  const Stacks::Stack stack{.frames = {{module, 3}, {module, 2}, {module, 1}}};
  const Stacks::Id id = recording.stacks.add(stack);
  ck_assert_uint_eq(recording.stacks.add(stack), id);
  ck_assert(recording.stacks[id].frames == stack.frames);
  ck_assert(recording.stacks[recording.stacks.add({stack.frames, StackEnd::cut})].end == StackEnd::cut);
}

TEST(ever_new_stacks_are_folded_and_every_function_keeps_its_own_samples) {
  Recording recording(1);
  recording.most_stacks = 2000;
  const Module* const module = recording.module("/a");
  ThreadRecording& thread = recording.events[0].threads[{0, "main"}];
  const Stacks::Stack common{.frames = {{module, 7}, {module, 8}, {module, 1}}};
  std::mt19937 random(1);
  std::map<std::uint64_t, std::uint64_t> by_leaf, kept_by_leaf;
  for (int sample = 0; sample < 6000; ++sample) {
    Stacks::Stack stack;
    for (int depth = 0; depth < 20; ++depth) stack.frames.push_back({module, 2 + random() % 4});
    stack.frames.push_back({module, 1});
    if (sample % 3 == 0) stack = common;
    ++by_leaf[stack.frames.front().offset];
    recording.add_stack(thread, stack, {1, 1});
    ck_assert_uint_le(recording.stacks.size(), 2000);
  }
  for (const auto& [id, hits] : thread.stacks) {
    const Stacks::Stack stack = recording.stacks[id];
    kept_by_leaf[stack.frames.front().offset] += hits.samples;
    ck_assert_uint_eq(stack.frames.back().offset, 1);
  }
  ck_assert(kept_by_leaf == by_leaf);
  ck_assert_uint_eq(thread.stacks[recording.stacks.add(common)].samples, 2000);
}
