#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/text.hpp"
#include "symbols/perf_map.hpp"

namespace countwise {
namespace {

// Anyone can write in /tmp, and process numbers come round again.
bool is_its_own_map(const Module& module) {
  struct stat status {};
  std::error_code absent;
  return stat(module.source.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_uid == geteuid() || status.st_uid == 0 || geteuid() == 0) &&
         std::filesystem::last_write_time(module.source, absent) >= module.not_before;
}

}  // namespace

// A line is "START SIZE NAME", in hexadecimal. It has no time, so an address that had two names gets neither.
std::vector<CodeLocation> locate_in_perf_map(const Module& module, std::span<const std::uint64_t> addresses) {
  std::vector<CodeLocation> locations(addresses.size());
  if (!is_its_own_map(module)) return locations;
  std::ifstream map(module.source);
  for (std::string line; std::getline(map, line);) {
    std::istringstream fields(line);
    std::uint64_t start = 0;
    std::uint64_t bytes = 0;
    std::string rest;
    if (!std::getline(fields >> std::hex >> start >> bytes, rest)) continue;
    const std::string_view text = trimmed(rest);
    const std::string name = text.starts_with("_Z") ? source_name(text, false) : std::string(text);
    for (auto address = std::ranges::lower_bound(addresses, start);
         address != addresses.end() && *address - start < bytes; ++address) {
      std::string& known = locations[static_cast<std::size_t>(address - addresses.begin())].function;
      known = known.empty() || known == name ? name : replaced_module;
    }
  }
  return locations;
}

}  // namespace countwise
