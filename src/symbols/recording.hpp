#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <unordered_map>

#include "backend/sampling.hpp"
#include "dataset/samples.hpp"

// Where the samples fell, by address. Its size depends on the distinct addresses, and not on the samples.
namespace countwise {

inline constexpr std::uint64_t first_kernel_address = std::uint64_t{1} << 63;

// One version of a program or a library.
struct Module {
  std::string path;
  std::string version;  // file_version() when it was loaded
  // Where to read it, if not at `path`. For code in no file, the map of its names that its maker may write.
  std::string source{};
  std::filesystem::file_time_type not_before = std::filesystem::file_time_type::min();  // of that map

  const std::string& file() const { return source.empty() ? path : source; }
  bool is_file() const { return !path.starts_with('['); }
  // Whether it can be opened, and is still the code that ran.
  bool is_readable() const;
  bool operator<(const Module& other) const {
    return std::tie(path, version, source) < std::tie(other.path, other.version, other.source);
  }
};

// Changes when the file does. "" if there is none, or if it was written in the last `nanoseconds`.
std::string file_version(const std::string& path, std::uint64_t nanoseconds = 0);

// The same in every process, wherever the module was loaded.
struct Address {
  const Module* module = nullptr;  // one of Recording::modules
  std::uint64_t offset = 0;        // in the file on Linux, and in the image on Windows

  bool operator==(const Address&) const = default;
};

struct AddressHash {
  std::size_t operator()(const Address& address) const noexcept {
    return std::hash<const Module*>()(address.module) * 31 + address.offset;
  }
};

// How far a stack was followed.
enum class StackEnd : std::uint8_t {
  root,
  cut,
  unsure  // nothing led further, so only the names of its outermost frames can tell
};

// Each distinct stack once, and what stacks have in common once.
class Stacks {
 public:
  using Id = std::uint32_t;
  struct Stack {
    std::vector<Address> frames;  // the innermost first. A caller's is inside its call
    StackEnd end = StackEnd::root;
  };

  Id add(const Stack& stack);
  Stack operator[](Id id) const;
  // Ids are below this. Each is greater than that of the stack without its innermost frame.
  Id size() const { return first_link + static_cast<Id>(links_.size()); }
  bool has_frames(Id id) const { return id >= first_link; }
  Id caller_of(Id id) const { return links_[id - first_link]->caller; }
  template <typename Action>
  void for_each_address(Action action) const {
    for (const auto& [link, id] : ids_) action(link.address);
  }

 private:
  // The first ids stand for the values of StackEnd.
  static constexpr Id first_link = 3;
  struct Link {
    Id caller;
    Address address;

    bool operator==(const Link&) const = default;
  };
  struct LinkHash {
    std::size_t operator()(const Link& link) const noexcept {
      return AddressHash()(link.address) * 1'000'003 + link.caller;
    }
  };

  std::unordered_map<Link, Id, LinkHash> ids_;
  std::vector<const Link*> links_;
};

using HitsByAddress = std::unordered_map<Address, Hits, AddressHash>;

// Its place among the threads that began, and its name. Samples of no known thread have the number -1.
using ThreadLabel = std::pair<int, std::string>;

struct ThreadRecording {
  HitsByAddress hits;
  std::unordered_map<Stacks::Id, Hits> stacks;
};

struct EventRecording {
  HitsByAddress hits;
  std::map<ThreadLabel, ThreadRecording> threads;  // empty where whole cores were sampled
  SampleLosses losses;
};

struct Recording {
  explicit Recording(std::size_t event_count) : events(event_count) {}
  Recording(Recording&&) = default;

  const Module* module(std::string path, std::string version = {}) {
    return module(Module{std::move(path), std::move(version)});
  }
  const Module* module(Module found) { return &*modules.insert(std::move(found)).first; }

  // Keeps the stacks within `most_stacks`, by folding the rare ones into the common paths that they begin
  // with.
  void add_stack(ThreadRecording& thread, const Stacks::Stack& stack, const Hits& hits);

  std::size_t most_stacks = 100'000;  // counting each frame that stacks have in common once
  std::set<Module> modules;
  std::vector<std::shared_ptr<void>> held_files;  // that are open, so that a module's source stays readable
  Stacks stacks;
  std::vector<EventRecording> events;
  std::vector<std::string> notes;  // whole sentences

 private:
  void fold_rare_stacks(std::size_t kept_frames);

  std::size_t sampled_stacks_ = 0;  // over all threads and events
};

// The code that one process has loaded.
class AddressSpace {
 public:
  // Takes the place of whatever was there. `first` is what lies at `start`.
  void map(std::uint64_t start, std::uint64_t bytes, const Address& first);
  // Its module is null if nothing is there.
  Address find(std::uint64_t address) const;
  // Each module that has a part in that range.
  std::set<const Module*> modules_in(std::uint64_t start, std::uint64_t bytes) const;

 private:
  struct Mapping {
    std::uint64_t start;
    Address first;
  };
  std::map<std::uint64_t, Mapping> by_end_;
};

}  // namespace countwise
