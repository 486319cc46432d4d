#pragma once

#include <span>
#include <string>
#include <thread>

#include "capture/spawn.h"
#include "io/descriptor.h"

namespace coretriage::capture {

/// Stands between the command and one of this process's output streams, and keeps a copy as a log.
/// In front of a terminal it is a terminal, so that the command buffers and colours its output as it would.
class OutputRelay {
 public:
  /// Throws `Error` if the copy cannot be created.
  OutputRelay(int destination, std::string copy_path);
  OutputRelay(const OutputRelay&) = delete;
  OutputRelay& operator=(const OutputRelay&) = delete;
  ~OutputRelay() { finish(); }

  /// What the command writes to.
  [[nodiscard]] int entrance() const { return channel_.writer.get(); }
  /// Call it once the command has its own descriptor for the entrance.
  void start();
  void match_window_size() const;
  /// Passes on what has been written so far, and does not wait for processes that keep the entrance open.
  void finish();

  [[nodiscard]] const std::string& copy_path() const { return copy_path_; }
  /// After `finish`: why the copy is incomplete, or nothing.
  [[nodiscard]] const std::string& copy_error() const { return copy_error_; }

 private:
  void relay();
  /// Returns the number of bytes that were waiting. Closes the channel when either side is done.
  std::size_t relay_once();
  void keep(std::span<char> bytes);

  int destination_;
  std::string copy_path_;
  std::string copy_error_;
  io::Descriptor copy_;
  Pipe channel_;
  io::Descriptor terminal_;  ///< The channel's reader if it is a terminal, for threads other than the relay's.
  Pipe stop_;
  std::thread thread_;
};

}  // namespace coretriage::capture
