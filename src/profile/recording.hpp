#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "profile/profile.hpp"

// Where the samples fell, by address. Its size depends on the distinct addresses, and not on the samples.
namespace countwise {

// The modules that are no file.
inline constexpr const char* kernel_module = "[kernel]";
inline constexpr const char* anonymous_module = "[anonymous]";
inline constexpr const char* unknown_module = "[unknown]";
inline constexpr const char* outside_module = "[outside the program]";

inline constexpr std::uint64_t first_kernel_address = std::uint64_t{1} << 63;

// One version of a program or a library.
struct Module {
  std::string path;
  std::string version;  // file_version() when it was loaded

  bool is_file() const { return !path.starts_with('['); }
  bool operator<(const Module& other) const {
    return path != other.path ? path < other.path : version < other.version;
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

struct EventRecording {
  std::unordered_map<Address, Hits, AddressHash> hits;
  SampleLosses losses;
};

struct Recording {
  explicit Recording(std::size_t event_count) : events(event_count) {}
  Recording(Recording&&) = default;

  const Module* module(std::string path, std::string version = {}) {
    return &*modules.insert({std::move(path), std::move(version)}).first;
  }
  void add(std::size_t event, const Address& address, std::uint64_t period) {
    events[event].hits[address] += {1, static_cast<double>(period)};
  }

  std::set<Module> modules;
  std::vector<EventRecording> events;
  std::vector<std::string> notes;  // whole sentences
};

// The code that one process has loaded.
class AddressSpace {
 public:
  // Takes the place of whatever was there. `first` is what lies at `start`.
  void map(std::uint64_t start, std::uint64_t bytes, const Address& first);
  // Its module is null if nothing is there.
  Address find(std::uint64_t address) const;

 private:
  struct Mapping {
    std::uint64_t start;
    Address first;
  };
  std::map<std::uint64_t, Mapping> by_end_;
};

}  // namespace countwise
