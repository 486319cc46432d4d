#include "io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "coretriage/error.h"

namespace coretriage::io {
namespace fs = std::filesystem;

Files::Files(std::string root, std::string working_directory)
    : root_(std::move(root)), working_directory_(std::move(working_directory)) {}

std::string Files::real_path(const std::string& path) const {
  // Backwards, so that an archive inside an archive comes before the outer one.
  for (auto mount = mounts_.rbegin(); mount != mounts_.rend(); ++mount) {
    if (path.starts_with(mount->first)) return mount->second + path.substr(mount->first.size());
    if (path + '/' == mount->first) return mount->second;
  }
  if (root_.empty()) return path;
  // Normalising an absolute path drops every ".." that would climb out of the root.
  return root_ + (fs::path("/") / working_directory_ / path).lexically_normal().string();
}

FileStatus Files::status(const std::string& path) const {
  struct stat found {};
  if (stat(real_path(path).c_str(), &found) != 0) return {};
  FileType type = FileType::other;
  if (S_ISREG(found.st_mode)) type = FileType::regular;
  if (S_ISDIR(found.st_mode)) type = FileType::directory;
  return {type, static_cast<std::uint64_t>(found.st_size),
          fmt::format("{}:{}:{}:{}.{}", found.st_dev, found.st_ino, found.st_size, found.st_ctim.tv_sec,
                      found.st_ctim.tv_nsec)};
}

Descriptor Files::open(const std::string& path) {
  const std::string real = real_path(path);
  struct stat found {};
  if (stat(real.c_str(), &found) != 0) throw_errno("");
  if (!S_ISREG(found.st_mode)) throw Error("not a regular file");
  Descriptor file(::open(real.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) throw_errno("");
  if (recording_) recorded_.insert(path);
  return file;
}

std::optional<Blob> Files::try_map(const std::string& path) {
  if (!is_file(path)) return std::nullopt;
  try {
    return map(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::string> Files::list(const std::string& directory) const {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(real_path(directory), error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) throw Error(error.message());
  std::ranges::sort(names);
  return names;
}

std::string Files::within(const std::string& sysroot, const std::string& path) const {
  constexpr int kMaxLinks = 40;
  const fs::path wanted(path);
  std::deque<fs::path> pending(wanted.begin(), wanted.end());
  fs::path resolved = "/";
  for (int links = 0; !pending.empty(); pending.pop_front()) {
    const fs::path next = (resolved / pending.front()).lexically_normal();
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(real_path(sysroot + next.string()), not_a_link);
    if (not_a_link) {
      resolved = next;
    } else if (++links > kMaxLinks) {
      return {};
    } else {
      pending.insert(pending.begin() + 1, target.begin(), target.end());
    }
  }
  return (sysroot.ends_with('/') ? sysroot.substr(0, sysroot.size() - 1) : sysroot) + resolved.string();
}

}  // namespace coretriage::io
