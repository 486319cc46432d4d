#pragma once

// What /proc says of live processes. Any of them may vanish at any time, so absence is never an error.

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coretriage::capture {

/// Reads to the end, since files in /proc report no size. Nothing if the file cannot be read.
[[nodiscard]] std::optional<std::string> read_pseudo_file(const std::string& path);

[[nodiscard]] std::string task_path(pid_t tid, std::string_view file);
/// Empty if it cannot be read.
[[nodiscard]] std::string read_task_file(pid_t tid, std::string_view file);

/// The `Key: value` lines of a task's `status` file.
class TaskStatus {
 public:
  explicit TaskStatus(pid_t tid) : text_(read_task_file(tid, "status")) {}
  explicit TaskStatus(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] std::string_view text(std::string_view key) const;
  /// The first number of the value, or 0.
  [[nodiscard]] int number(std::string_view key) const;
  /// Whether a mask such as `SigCgt` holds the signal.
  [[nodiscard]] bool has_signal(std::string_view key, int signal) const;
  /// False for a zombie too.
  [[nodiscard]] bool alive() const;

 private:
  std::string text_;
};

[[nodiscard]] std::vector<pid_t> threads_of(pid_t pid);
/// The threads that have not ended. The first thread of a process can end before the others.
[[nodiscard]] std::vector<pid_t> live_threads_of(pid_t pid);
/// The base name of the file that a task runs.
[[nodiscard]] std::string program_name(pid_t tid);

struct LiveProcess {
  pid_t pid = 0;
  bool has_children = false;
};

/// Every live process below the calling one, parents first.
[[nodiscard]] std::vector<LiveProcess> live_descendants();

}  // namespace coretriage::capture
