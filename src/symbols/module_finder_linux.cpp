#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/format.hpp"
#include "symbols/elf_symbols.hpp"
#include "symbols/module_finder.hpp"

namespace countwise {
namespace {

// Descriptors are needed for the counters too.
constexpr std::size_t most_held_files = 256;

// Nothing if the process has ended.
std::optional<bool> shares_mounts(int process) {
  std::error_code absent;
  const auto theirs = std::filesystem::read_symlink(formatted("/proc/{}/ns/mnt", process), absent);
  if (absent) return std::nullopt;
  return theirs == std::filesystem::read_symlink("/proc/self/ns/mnt", absent);
}

// By its build ID, or else by its inode. An overlay may show stat another inode than the one that is mapped,
// so there `is_same_path`, that the process means the same file by that name, has to do.
bool is_file_of(const CodeMapping& mapping, const std::string& path, bool is_same_path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (!mapping.build_id.empty()) return may_have_build_id(path, mapping.build_id);
  if (mapping.inode == 0 || mapping.inode == status.st_ino) return true;
  struct statfs system {};
  return is_same_path && statfs(path.c_str(), &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

// The number by which a process knows itself, which in a container may differ.
std::string own_number_of(int process) {
  const std::string status = read_system_file(formatted("/proc/{}/status", process)).value_or("");
  const std::size_t line = status.find("NSpid:");
  if (line == std::string::npos) return std::to_string(process);
  const std::string numbers = status.substr(line, status.find('\n', line) - line);
  return numbers.substr(numbers.rfind('\t') + 1);
}

}  // namespace

std::string ModuleFinder::hold(const std::string& path) {
  if (recording_.held_files.size() == most_held_files) return {};
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return {};
  recording_.held_files.emplace_back(nullptr, [descriptor](void*) { close(descriptor); });
  return formatted("/proc/self/fd/{}", descriptor);
}

const Module* ModuleFinder::file_of(int process, const CodeMapping& mapping) {
  if (mapping.path == "[vdso]") return recording_.module(mapping.path);
  constexpr std::string_view deleted = " (deleted)";
  const bool is_deleted = mapping.path.ends_with(deleted);
  const std::string path = mapping.path.substr(0, mapping.path.size() - (is_deleted ? deleted.size() : 0));
  // With no build ID, a file that was written after it was mapped is no longer the one that ran.
  const std::uint64_t age = mapping.build_id.empty() ? mapping.age : 0;
  const Module*& known = found_[{path, mapping.build_id, mapping.inode}];
  if (known != nullptr && !known->version.empty() && known->version == file_version(known->file(), age))
    return known;
  if (is_file_of(mapping, path, !is_deleted && shares_mounts(process).value_or(false)))
    return known = recording_.module(path, file_version(path, age));
  if (mapping.build_id.empty() && mapping.inode == 0) return recording_.module(path);
  for (const std::string& theirs :
       {formatted("/proc/{}/root{}", process, path), formatted("/proc/{}/exe", process)}) {
    if (!is_file_of(mapping, theirs, !is_deleted && !theirs.ends_with("/exe"))) continue;
    const std::string source = hold(theirs);
    if (!source.empty()) return known = recording_.module({path, file_version(source, age), source});
  }
  return recording_.module(path);
}

const Module* ModuleFinder::made_by(int process, std::filesystem::file_time_type started) {
  Module module{.path = anonymous_module,
                .version = std::to_string(process),
                .source = formatted("/tmp/perf-{}.map", own_number_of(process)),
                .not_before = started};
  if (!shares_mounts(process).value_or(true))
    module.source = hold(formatted("/proc/{}/root{}", process, module.source));
  return recording_.module(std::move(module));
}

}  // namespace countwise
