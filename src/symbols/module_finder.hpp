#pragma once

#include <filesystem>

#include "symbols/recording.hpp"

namespace countwise {

// Finds the file behind a mapping. Its path may by now name another file, or may be a container's.
// Each system has its own module_finder_SYSTEM.cpp.
class ModuleFinder {
 public:
  // The recording must outlive it.
  explicit ModuleFinder(Recording& recording) : recording_(recording) {}

  // One that is not readable if the file that ran cannot be found.
  const Module* file_of(int process, const CodeMapping& mapping);
  // The code that a process makes while it runs. Its offsets are addresses. A map of names that is older than
  // `started` is that of an earlier process with the same number.
  const Module* made_by(int process, std::filesystem::file_time_type started);

 private:
#ifndef _WIN32
  // A name under which the file stays readable when its process has ended; "" if there is none.
  std::string hold(const std::string& path);

  std::map<std::tuple<std::string, std::string, std::uint64_t>, const Module*>
      found_;  // by path and identity
#endif
  Recording& recording_;
};

}  // namespace countwise
