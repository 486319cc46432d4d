#include "capture/proc.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "io/descriptor.h"
#include "model/text.h"

namespace coretriage::capture {
namespace {

std::vector<pid_t> numbered_entries(const std::string& directory) {
  std::vector<pid_t> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(directory, gone), end; entry != end; entry.increment(gone)) {
    if (const auto number = parse_number(entry->path().filename().native())) {
      numbers.push_back(static_cast<pid_t>(*number));
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

/// In a pid namespace that has not mounted its own /proc, the numbers there belong to other processes.
bool proc_uses_our_pids() {
  static const bool kOurs = [] {
    std::error_code absent;
    return std::filesystem::read_symlink("/proc/self", absent) == std::to_string(getpid());
  }();
  return kOurs;
}

}  // namespace

std::optional<std::string> read_pseudo_file(const std::string& path) {
  const io::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 16384> buffer;
  ssize_t size = 0;
  while ((size = read(file.get(), buffer.data(), buffer.size())) > 0) text.append(buffer.data(), size);
  if (size < 0) return std::nullopt;
  return text;
}

std::string task_path(pid_t tid, std::string_view file) {
  return proc_uses_our_pids() ? fmt::format("/proc/{}/{}", tid, file) : std::string();
}

std::string read_task_file(pid_t tid, std::string_view file) {
  return read_pseudo_file(task_path(tid, file)).value_or("");
}

std::string_view TaskStatus::text(std::string_view key) const {
  for (const std::string_view line : split(text_, '\n')) {
    if (line.starts_with(key) && line.substr(key.size()).starts_with(':')) return trim(line.substr(key.size() + 1));
  }
  return {};
}

int TaskStatus::number(std::string_view key) const {
  const std::string_view value = text(key);
  return static_cast<int>(parse_number(value.substr(0, value.find('\t'))).value_or(0));
}

bool TaskStatus::has_signal(std::string_view key, int signal) const {
  return (parse_hex(text(key)).value_or(0) >> (signal - 1) & 1) != 0;
}

bool TaskStatus::alive() const {
  const std::string_view state = text("State");
  return !state.empty() && !starts_with_any(state, {"Z", "X"});
}

std::vector<pid_t> threads_of(pid_t pid) { return numbered_entries(task_path(pid, "task")); }

std::vector<pid_t> live_threads_of(pid_t pid) {
  std::vector<pid_t> threads = threads_of(pid);
  if (!TaskStatus(pid).alive()) std::erase(threads, pid);
  return threads;
}

std::string program_name(pid_t tid) {
  std::error_code hidden;
  const std::filesystem::path executable = std::filesystem::read_symlink(task_path(tid, "exe"), hidden);
  return hidden ? std::string(TaskStatus(tid).text("Name")) : executable.filename().string();
}

std::vector<LiveProcess> live_descendants() {
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t pid : numbered_entries("/proc")) {
    const TaskStatus status(pid);
    if (status.alive() || status.number("Threads") > 1) children[status.number("PPid")].push_back(pid);
  }
  std::vector<LiveProcess> tree{{.pid = getpid()}};
  for (std::size_t next = 0; next < tree.size(); ++next) {
    const auto below = children.extract(tree[next].pid);
    if (below.empty()) continue;
    tree[next].has_children = true;
    for (const pid_t child : below.mapped()) tree.push_back({.pid = child});
  }
  tree.erase(tree.begin());
  return tree;
}

}  // namespace coretriage::capture
