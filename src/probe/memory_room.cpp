#include "probe/memory_room.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "core/text.hpp"
#include "machine/topology.hpp"

namespace countwise {
namespace {

constexpr std::uint64_t unlimited_bytes = UINT64_MAX;

// The number after the label that begins a line. Nothing for "max" or "unlimited".
std::optional<std::uint64_t> number_after(const std::string& path, std::string_view label = "") {
  const std::string text = read_system_file(path).value_or("");
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(label)) continue;
    line = trimmed(line.substr(label.size()));
    return parse_unsigned(line.substr(0, line.find(' ')));
  }
  return std::nullopt;
}

// At least a byte, since 0 means that nothing is known.
std::uint64_t left_under(std::optional<std::uint64_t> limit, std::uint64_t used) {
  return limit ? std::max(*limit, used + 1) - used : unlimited_bytes;
}

// Cached files count as used, but give way.
std::uint64_t room_in_cgroup(const std::string& folder, bool is_version_2) {
  const auto file = [&](const char* name) { return number_after(folder + "/memory." + name); };
  const auto part = [&](const std::string& label) {
    return number_after(folder + "/memory.stat", (is_version_2 ? "" : "total_") + label).value_or(0);
  };
  const std::uint64_t charged = file(is_version_2 ? "current" : "usage_in_bytes").value_or(0);
  const std::uint64_t used = charged - std::min(charged, part("inactive_file ") + part("active_file "));
  return std::min(left_under(file(is_version_2 ? "max" : "limit_in_bytes"), used),
                  left_under(file("high"), used));
}

// A line is "NUMBER:CONTROLLERS:PATH". Slurm sets the limit on the job, some levels above the process.
std::uint64_t room_in_cgroups(const std::string& root) {
  std::uint64_t room = unlimited_bytes;
  const std::string text = read_system_file(root + "/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && fields[1] != "memory")) continue;
    const std::string top = root + (fields[1].empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    std::string folder = top;
    for (const std::string_view name : split(line.substr(fields[0].size() + fields[1].size() + 2), '/'))
      room = std::min(room, room_in_cgroup(folder.append("/").append(name), fields[1].empty()));
  }
  return room;
}

}  // namespace

std::uint64_t memory_room(const Machine& machine, const std::string& root) {
  const auto under_ulimit = [&](std::string_view limit, std::string_view used_kb) {
    return left_under(number_after(root + "/proc/self/limits", limit),
                      1024 * number_after(root + "/proc/self/status", used_kb).value_or(0));
  };
  const std::uint64_t installed = memory_bytes_of(machine);
  const std::uint64_t room =
      std::min({installed == 0 ? unlimited_bytes : installed, room_in_cgroups(root),
                under_ulimit("Max address space", "VmSize:"), under_ulimit("Max data size", "VmData:")});
  return room == unlimited_bytes ? 0 : room;
}

}  // namespace countwise
