// Gives each of a command's runs the same standard input.
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <thread>

#include "core/files.hpp"
#include "core/format.hpp"
#include "run/signals_linux.hpp"

namespace countwise {
namespace {

// Stands between a pipe or a socket and the runs. It takes from the source only what a run has read, since
// the rest may be for others, and keeps that in a file for the later runs.
class InputReplay {
 public:
  InputReplay() : source_(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {}
  InputReplay(const InputReplay&) = delete;
  ~InputReplay() { stop(); }

  void begin_run() {
    stop();
    if (failure_ != 0) {
      throw Error(Cause::system,
                  formatted("Cannot keep standard input for the next run: {}.", std::strerror(failure_)),
                  "Save the input in a file, and give that with <.");
    }
    // With room for one block, the pipe can be written just when the run has read all of the last.
    fcntl(feed_.emplace().ends[1], F_SETPIPE_SZ, static_cast<int>(block_.size()));
    dup2(feed_->ends[0], STDIN_FILENO);
    stop_.emplace();
    inheritance();
    feeder_ = std::thread([this] { feed(); });
  }

 private:
  void stop() {
    if (!feeder_.joinable()) return;
    stop_->send(0);
    feeder_.join();
  }

  // False if the run ends first.
  bool is_ready(int descriptor, short events) const {
    std::array<pollfd, 2> watched{{{descriptor, events, 0}, {stop_->ends[0], POLLIN, 0}}};
    while (poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) continue;
    return watched[1].revents == 0;
  }

  // Copies the source's next bytes to the block, and leaves them there.
  ssize_t peek() {
    if (!is_ready(source_, POLLIN)) return 0;
    const ssize_t size = tee(source_, copy_.ends[1], block_.size(), SPLICE_F_NONBLOCK);
    return size >= 0 ? (size == 0 ? 0 : read(copy_.ends[0], block_.data(), block_.size()))
                     : recv(source_, block_.data(), block_.size(), MSG_PEEK | MSG_DONTWAIT);
  }

  void keep(std::size_t size) {
    if (size == 0 || read(source_, block_.data(), size) <= 0 || failure_ != 0) return;
    if (!kept_) kept_.reset(std::tmpfile());
    if (kept_) fcntl(fileno(kept_.get()), F_SETFD, FD_CLOEXEC);
    errno = kept_ ? ENOSPC : errno;
    if (!kept_ || pwrite(fileno(kept_.get()), block_.data(), size, kept_bytes_) != static_cast<ssize_t>(size))
      failure_ = errno;
    kept_bytes_ += static_cast<off_t>(size);
  }

  void feed() {
    const off_t earlier_bytes = kept_bytes_;
    for (off_t given = 0;;) {
      const bool is_new = given >= earlier_bytes;
      const ssize_t size = is_new ? peek() : pread(fileno(kept_.get()), block_.data(), block_.size(), given);
      if (size <= 0 || write(feed_->ends[1], block_.data(), static_cast<std::size_t>(size)) != size) break;
      given += size;
      const bool goes_on = is_ready(feed_->ends[1], POLLOUT);
      int unread = 0;
      ioctl(feed_->ends[0], FIONREAD, &unread);
      if (is_new) keep(static_cast<std::size_t>(size - unread));
      if (!goes_on) break;
    }
    feed_->close_end(1);
  }

  int source_;
  std::array<char, 4096> block_{};
  Pipe copy_;
  std::optional<Pipe> feed_, stop_;
  std::unique_ptr<std::FILE, FileCloser> kept_;
  off_t kept_bytes_ = 0;
  int failure_ = 0;
  std::thread feeder_;
};

bool is_input_a_stream() {
  struct stat input {};
  return fstat(STDIN_FILENO, &input) == 0 && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode));
}

}  // namespace

RepeatedInput::RepeatedInput() : offset_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {}

void RepeatedInput::begin_run() const {
  if (offset_ >= 0) lseek(STDIN_FILENO, offset_, SEEK_SET);
  if (offset_ >= 0 || !is_input_a_stream()) return;
  // There is one standard input, however many loops repeat the command.
  static InputReplay replay;
  replay.begin_run();
}

}  // namespace countwise
