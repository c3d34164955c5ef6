#include "store/node_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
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

#ifdef _WIN32
int open_node_file(const std::string& path) {
  return open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_BINARY | O_NOINHERIT, 0666);
}

// There only one process at a time can count, and a file that is open cannot be removed.
bool is_running(int /*process*/) {
  return false;
}

bool is_open_on(int /*descriptor*/, const std::string& /*path*/) {
  return true;
}
#else
int open_node_file(const std::string& path) {
  return above_standard_streams(open(path.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
}

bool is_running(int process) {
  return process > 0 && (kill(process, 0) == 0 || errno == EPERM);
}

// The program may have emptied the folder, or closed the descriptor and opened a file of its own under that
// number. The kernel answers this without the file system.
bool is_open_on(int descriptor, const std::string& path) {
  std::error_code unknown;
  return std::filesystem::read_symlink(formatted("/proc/self/fd/{}", descriptor), unknown).filename() ==
         path_of(path).filename();
}
#endif

// The process numbers of the ranks that have only their mark.
std::vector<int> unfinished_ranks_in(const std::string& path, std::string_view text) {
  std::map<std::string, std::optional<int>> by_id;
  for (const std::string_view part : split(text, part_separator)) {
    try {
      const JsonDocument heading(std::string(part.substr(0, part.find('\n'))),
                                 format_written_by(path, "countwise"));
      const auto [rank, is_mark] =
          by_id.try_emplace(heading.root()["id"].get<std::string>(), heading.root()["pid"].get_or(0));
      if (!is_mark) rank->second.reset();
    } catch (const Error&) {
      // A part that is torn tells nothing.
    }
  }
  std::vector<int> processes;
  for (const auto& [id, process] : by_id) {
    if (process) processes.push_back(*process);
  }
  return processes;
}

// Through the descriptor that has the lock, which closing any other would give up.
std::string text_behind(int descriptor) {
  std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0)), ' ');
  lseek(descriptor, 0, SEEK_SET);
  const auto size = read(descriptor, text.data(), text.size());
  text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
  return text;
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
  return formatted("{}.{}.{}", host, stored_kind_of(process), dataset_extension);
}

bool has_unfinished_rank(const std::string& path) {
  std::string text;
  InputFile file(path);
  for (std::string_view block; !(block = file.read()).empty();) text += block;
  return !unfinished_ranks_in(path, text).empty();
}

NodeFile::NodeFile(std::string path, const Process& begun) : path_(std::move(path)), begun_(begun) {
  const Rank rank = begun.rank.value_or(Rank());
  launch_ = formatted("{:016x}", hash_of(formatted("{} {} {}", rank.job, rank.size, begun.spread)));
  const bool has_made_folder = open_file();
  if (descriptor_ < 0) {
    throw Error(Cause::system, formatted("Cannot write {}: {}.", path_, std::strerror(errno)),
                "Name a folder that you may write in.");
  }
  if (!has_made_folder && is_of_another_launch()) empty_if_abandoned();
}

// Returns whether the folder was missing. After a failure, errno has its cause.
bool NodeFile::open_file() {
  descriptor_ = open_node_file(path_);
  if (descriptor_ >= 0 || errno != ENOENT) return false;
  const std::filesystem::path folder = path_of(path_).parent_path();
  std::error_code failure;
#ifndef _WIN32
  // The library's function would look at the folder first.
  if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST)
#endif
    std::filesystem::create_directories(folder, failure);
  descriptor_ = open_node_file(path_);
  if (descriptor_ < 0 && failure) errno = failure.value();
  return true;
}

// Not while another launch is running, nor once this one has begun beside it. Readers tell launches apart.
void NodeFile::empty_if_abandoned() {
  set_node_lock(descriptor_, true);
  const std::string text = is_of_another_launch() ? text_behind(descriptor_) : launch_;
  [[maybe_unused]] const bool is_emptied =
      text.find(launch_) == std::string::npos &&
      std::ranges::none_of(unfinished_ranks_in(path_, text), is_running) && ftruncate(descriptor_, 0) == 0;
  set_node_lock(descriptor_, false);
}

NodeFile::~NodeFile() {
  if (descriptor_ >= 0 && is_open_on(descriptor_, path_)) close();
}

// Its beginning is the same for all parts of a launch.
std::string NodeFile::heading(std::size_t bytes) const {
  const Rank rank = begun_.rank.value_or(Rank());
  return part_separator +
         json_line({{"launch", launch_},
                    {"job", rank.job},
                    {"part", stored_kind_of(begun_)},
                    {"rank", rank.number},
                    {"id", begun_.id},
                    {"pid", getpid()},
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
  if (std::exchange(is_unchecked_, true) && !is_open_on(descriptor_, path_)) descriptor_ = -1;
  const std::string part = heading(text.size()).append(text);
  const SignalFreeWrites no_signals;
  for ([[maybe_unused]] bool is_last_try = false;; is_last_try = true) {
    if (descriptor_ < 0) open_file();
    if (descriptor_ < 0) return errno;
    const auto written = write(descriptor_, part.data(), part.size());
#ifdef ESTALE
    // Another host has removed it.
    if (written < 0 && errno == ESTALE && !is_last_try) {
      close();
      continue;
    }
#endif
    return written == std::ssize(part) ? 0 : written < 0 ? errno : ENOSPC;
  }
}

int NodeFile::close() {
  is_unchecked_ = false;
  return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0 ? 0 : errno;
}

}  // namespace countwise
