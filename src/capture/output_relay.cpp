#include "capture/output_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>

#include "coretriage/error.h"
#include "model/run_output.h"

namespace coretriage::capture {
namespace {

/// The most that a pipe can hold. What comes after it at the end is a daemon's.
constexpr std::size_t kMaxFinalBytes = 1 << 20;

std::optional<Pipe> make_terminal_like(int terminal) {
  termios mode{};
  if (tcgetattr(terminal, &mode) != 0) return std::nullopt;
  Pipe ends{io::Descriptor(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  std::array<char, 64> name{};
  if (unlockpt(ends.reader.get()) != 0 || ptsname_r(ends.reader.get(), name.data(), name.size()) != 0) return {};
  ends.writer = io::Descriptor(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  mode.c_oflag &= ~OPOST;  // The real terminal turns "\n" into "\r\n", once.
  if (tcsetattr(ends.writer.get(), TCSANOW, &mode) != 0) return std::nullopt;
  return ends;
}

Pipe make_channel(int destination) {
  std::optional<Pipe> terminal = make_terminal_like(destination);
  return terminal ? std::move(*terminal) : make_pipe();
}

/// False if the destination takes no more. It may be non-blocking, since other processes share it.
bool pass_through(int destination, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(destination, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd room{destination, POLLOUT, 0};
      poll(&room, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

bool has_waiting_reader(int destination) {
  struct stat status {};
  return fstat(destination, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

}  // namespace

OutputRelay::OutputRelay(int destination, std::string copy_path)
    : destination_(destination),
      copy_path_(std::move(copy_path)),
      copy_(open(copy_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!copy_) io::throw_errno(copy_path_ + ": cannot write");
  io::write_all(copy_.get(), kRunOutputTitle);
  channel_ = make_channel(destination);
  fcntl(channel_.reader.get(), F_SETFL, O_NONBLOCK);
  if (isatty(entrance()) != 0) terminal_ = io::Descriptor(fcntl(channel_.reader.get(), F_DUPFD_CLOEXEC, 0));
  match_window_size();
}

void OutputRelay::start() {
  channel_.writer = {};
  stop_ = make_pipe();
  thread_ = std::thread(&OutputRelay::relay, this);
}

void OutputRelay::match_window_size() const {
  if (winsize size{}; ioctl(destination_, TIOCGWINSZ, &size) == 0) ioctl(terminal_.get(), TIOCSWINSZ, &size);
}

void OutputRelay::finish() {
  if (!thread_.joinable()) return;
  stop_.writer = {};
  thread_.join();
  if (!channel_.reader) return;
  // A process that was left behind must not die of SIGPIPE, nor keep whoever reads our output waiting.
  fcntl(channel_.reader.get(), F_SETFL, 0);
  spawn_cat(channel_.reader.get(), has_waiting_reader(destination_) ? -1 : destination_);
}

void OutputRelay::relay() {
  std::array<pollfd, 2> watched{{{channel_.reader.get(), POLLIN, 0}, {stop_.reader.get(), POLLIN, 0}}};
  while (channel_.reader && watched[1].revents == 0) {
    poll(watched.data(), watched.size(), -1);
    relay_once();
  }
  for (std::size_t total = 0, size = 1; channel_.reader && size > 0 && total <= kMaxFinalBytes; total += size) {
    size = relay_once();
  }
}

std::size_t OutputRelay::relay_once() {
  std::array<char, 65536> buffer;
  const ssize_t size = read(channel_.reader.get(), buffer.data(), buffer.size());
  if (size < 0 && errno == EAGAIN) return 0;
  const std::span bytes(buffer.data(), std::max<ssize_t>(size, 0));
  // Closing gives the command the SIGPIPE that it would have got from the destination.
  if (bytes.empty() || (!pass_through(destination_, bytes) && !terminal_)) channel_.reader = {};
  keep(bytes);
  return bytes.size();
}

void OutputRelay::keep(std::span<char> bytes) {
  if (!copy_error_.empty()) return;
  const auto is_binary = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\x1b'; };
  std::ranges::replace_if(bytes, is_binary, '?');
  try {
    io::write_all(copy_.get(), {bytes.data(), bytes.size()});
  } catch (const Error& error) {
    copy_error_ = error.what();
  }
}

}  // namespace coretriage::capture
