#include "store/node_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/paths.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "store/format_2.hpp"
#include "store/result_file.hpp"
#include "store/this_process.hpp"

namespace countwise {
namespace {

int open_node_file(const std::string& path) {
#ifdef _WIN32
  return open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_BINARY | O_NOINHERIT, 0666);
#else
  return above_standard_streams(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
#endif
}

// Without locks, a rank that is held up in the middle of emptying the file may remove another's mark.
void set_node_lock([[maybe_unused]] int descriptor, [[maybe_unused]] bool is_held) {
#ifndef _WIN32
  struct flock lock {};
  lock.l_type = is_held ? F_WRLCK : F_UNLCK;
  while (fcntl(descriptor, F_SETLKW, &lock) != 0 && errno == EINTR) continue;
#endif
}

}  // namespace

std::string node_file_name(const Process& process) {
  std::string host = process.host.empty() ? "node" : process.host;
  std::ranges::replace_if(
      host, [](char each) { return each == '/' || each == '\\' || each <= ' '; }, '_');
  return formatted("{}.{}.{}", host, saved_name(kind_names, process.kind), dataset_extension);
}

NodeFile::NodeFile(std::string path, const Process& begun)
    : path_(std::move(path)), begun_(begun), descriptor_(open_node_file(path_)) {
  const Rank rank = begun.rank.value_or(Rank());
  launch_ = formatted("{:016x}", hash_of(formatted("{} {} {}", rank.job, rank.size, begun.spread)));
  if (descriptor_ < 0 && errno == ENOENT) {
    const std::filesystem::path folder = path_of(path_).parent_path();
    std::error_code failure;
#ifndef _WIN32
    // The library's function would look at the folder first.
    if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST)
#endif
      std::filesystem::create_directories(folder, failure);
    descriptor_ = open_node_file(path_);
    if (descriptor_ >= 0) return;
    if (failure) errno = failure.value();
  }
  if (descriptor_ < 0) {
    throw Error(Cause::system, formatted("Cannot write {}: {}.", path_, std::strerror(errno)),
                "Name a folder that you may write in.");
  }
  if (!is_of_another_launch()) return;
  set_node_lock(descriptor_, true);
  // If that fails, readers still tell the launches apart.
  [[maybe_unused]] const bool is_emptied = is_of_another_launch() && ftruncate(descriptor_, 0) == 0;
  set_node_lock(descriptor_, false);
}

NodeFile::~NodeFile() {
  close();
}

// Its beginning is the same for all parts of a launch.
std::string NodeFile::heading(std::size_t bytes) const {
  const Rank rank = begun_.rank.value_or(Rank());
  return part_separator +
         json_line({{"launch", launch_},
                    {"part", saved_name(kind_names, begun_.kind)},
                    {"rank", rank.number},
                    {"id", begun_.id},
                    {"started", begun_.started},
                    {"written", seconds_since_1970()},
                    {"bytes", bytes}}) +
         '\n';
}

bool NodeFile::is_of_another_launch() const {
  const std::string own = heading(0);
  std::string found(own.find(launch_) + launch_.size(), ' ');
#ifdef _WIN32
  lseek(descriptor_, 0, SEEK_SET);
  const auto size = read(descriptor_, found.data(), found.size());
#else
  const auto size = pread(descriptor_, found.data(), found.size(), 0);
#endif
  return size > 0 && !own.starts_with(found);
}

int NodeFile::append(std::string_view text) {
  if (descriptor_ < 0) descriptor_ = open_node_file(path_);
  if (descriptor_ < 0) return errno;
  const std::string part = heading(text.size()).append(text);
  const SignalFreeWrites no_signals;
  const auto written = write(descriptor_, part.data(), part.size());
  return written == std::ssize(part) ? 0 : written < 0 ? errno : ENOSPC;
}

int NodeFile::close() {
  return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
}

}  // namespace countwise
