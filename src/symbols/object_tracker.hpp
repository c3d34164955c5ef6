#pragma once

#include <bitset>

#include "symbols/module_finder.hpp"
#include "symbols/shared_lines.hpp"
#include "symbols/variables.hpp"

namespace countwise {

// What a program's allocator did.
struct BlockChange {
  enum class Kind : std::uint8_t {
    freed,
    unmapped,
    expected,  // a call has begun that will return it, though another block may have the address until then
    begun,
  };

  Kind kind = Kind::begun;
  Storage storage = Storage::heap;
  std::uint64_t time = 0;
  int process = 0;
  int thread = 0;  // of a stack
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint64_t number = 0;  // the same when the old block ends, and the new is expected and begins
  std::vector<std::uint64_t> returns{};  // the return addresses, the innermost first
  std::string name{};                    // of a block from a pool
};

struct TrackerOptions {
  std::size_t page_bytes = 4096;
  std::size_t line_bytes = 64;
  // By CPU. Empty if there is only one.
  std::map<int, int> numa_nodes{};
  // The NUMA node that each of a process's pages is on now, or a negative number.
  std::function<std::vector<int>(int process, const std::vector<std::uint64_t>& pages)> nodes_of{};
  std::string own_library{};  // whose accesses are not the program's
  SymbolOptions symbols{};
};

// Follows processes and their blocks, and gives each sample to the object that had its address at its time.
class ObjectTracker {
 public:
  explicit ObjectTracker(TrackerOptions options);

  // Keeps what is later than `horizon` for the next call. `now` is on the same clock.
  void add(DataRecords records, std::vector<BlockChange> blocks, std::uint64_t horizon, std::uint64_t now);
  DataRecording finish() &&;
  std::size_t live_blocks() const;

 private:
  using Pages = std::map<std::uint64_t, std::bitset<512>>;
  struct Block {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    Id origin = 0;
    std::uint64_t number = 0;
    bool is_inherited = false;  // by a fork, so that its size is counted already
    Pages touched{};
    std::uint64_t bias = 0;  // of a module's image
  };
  using Blocks = std::map<std::uint64_t, Block>;  // by their ends
  struct Process {
    AddressSpace code{};
    Blocks blocks{}, named{}, images{};
    Block main_stack{}, rest{};
    std::map<std::uint64_t, Block> resized{};  // by the number of the block that each is to become
    int threads = 1;
  };
  struct Thread {
    int number = 0;
    std::uint64_t stack = 0;
    std::uint64_t last_time = 0;
    std::set<Id> held{};  // the origins that its registers pointed into at that time
  };
  struct NewPage {
    std::uint64_t address, bytes, block;
    Id origin;
  };

  Id origin_of(const DataOrigin& origin);
  Id origin_of(const Process& process, const BlockChange& change);
  Id origin_in(Process& process, const Block& holder, std::uint64_t address, const Module& accessor);
  Thread& thread_called(int thread);
  void count(const Block& block, std::int64_t bytes);
  void remove(Blocks& blocks, std::uint64_t start, std::uint64_t end);
  void clear(Process& process);
  void apply(const BlockChange& change);
  void keep_touched_pages(const Block& old, Block& block) const;
  void apply(const ProcessChange& change, std::uint64_t now);
  void map_code(int number, Process& process, const CodeMapping& mapping);
  void map_data(Process& process, const ProcessChange& change);
  void start_thread(const ProcessChange& change);
  void end_thread(const ProcessChange& change);
  static Block* block_at(Blocks& blocks, std::uint64_t address);
  static Block& holder_of(Process& process, std::uint64_t address);
  Address code_of(const Process& process, const DataSample& sample);
  void apply(const DataSample& sample);
  void add_fault(const DataSample& sample, Block& holder, const Accessor& accessor);
  void add_use(const DataSample& sample, const Accessor& accessor);
  void find_nodes_of_new_pages();

  TrackerOptions options_;
  DataRecording recording_;
  ModuleFinder finder_{recording_.code};
  SharedLines lines_;
  DataRecords waiting_;
  std::vector<BlockChange> waiting_blocks_;
  std::map<std::tuple<Storage, std::optional<Id>, const Module*, std::uint64_t, std::string>, Id> origins_;
  std::map<const Module*, Variables> variables_;
  std::unordered_map<const Variables::Variable*, Id> origins_of_variables_;
  std::unordered_map<int, Process> processes_;
  std::unordered_map<int, Thread> threads_;
  std::map<int, std::vector<NewPage>> new_pages_;  // by process
  Id no_address_ = 0;
  std::uint64_t own_numbers_ = 0, blocks_begun_ = 0;
};

}  // namespace countwise
