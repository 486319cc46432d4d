#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/blob.h"
#include "io/descriptor.h"
#include "io/links.h"

namespace coretriage::io {

enum class FileType { missing, regular, directory, other };

struct FileStatus {
  FileType type = FileType::missing;
  std::uint64_t size = 0;
  std::string identity;  ///< Changes when the file is replaced or written to.
};

/// What was read from the machine's own file system.
struct Recording {
  std::set<std::string> files;  ///< Absolute paths without links.
  Links links;                  ///< Those that were followed.
};

/// A copy of another machine's files, to be read as if they were this one's. No path leads out of it.
struct FileTree {
  std::string root;               ///< The folder that stands for "/". It holds no links.
  std::string working_directory;  ///< Where a relative path starts.
  Links links;
  std::string prefix;  ///< Is taken off the front of a path. Empty, or ends in a slash.
};

/// The one door to the files that an analysis reads. It opens regular files only, since a path from a core may name
/// a device or a FIFO, and it can record what was read and replay it from another root, which is what a bundle is.
class Files {
 public:
  Files() = default;
  explicit Files(FileTree tree) : tree_(std::make_shared<const FileTree>(std::move(tree))) {}

  [[nodiscard]] FileStatus status(const std::string& path) const;
  [[nodiscard]] bool is_file(const std::string& path) const { return status(path).type == FileType::regular; }
  /// Throws an `Error` with the cause, but not the path.
  [[nodiscard]] Descriptor open(const std::string& path);
  [[nodiscard]] Blob map(const std::string& path) { return Blob::map(open(path).get()); }
  /// Nothing if the file is absent or unreadable.
  [[nodiscard]] std::optional<Blob> try_map(const std::string& path);
  /// The names in a directory, sorted. Throws if it cannot be read.
  [[nodiscard]] std::vector<std::string> list(const std::string& directory) const;
  /// `path` as a process whose root is `sysroot` would see it: absolute links stay inside.
  [[nodiscard]] std::string within(const std::string& sysroot, const std::string& path) const;
  /// The absolute path without links. Empty if it leads nowhere. A mounted path stays as it is.
  [[nodiscard]] std::string canonical(const std::string& path) const;
  /// Shows a folder or a file at `path`, so that an unpacked archive's members are named "archive/member" in every run.
  void mount(const std::string& path, const std::string& real) { mounts_[path] = real; }
  /// The path to hand to the operating system.
  [[nodiscard]] std::string real_path(const std::string& path) const;

  void start_recording() { recording_ = std::make_shared<Recording>(); }
  /// Requires `start_recording`. What is mounted is not recorded.
  [[nodiscard]] const Recording& recording() const { return *recording_; }

 private:
  [[nodiscard]] std::optional<std::string> mounted(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> read_link(const std::string& absolute_path) const;

  std::shared_ptr<const FileTree> tree_;
  std::map<std::string, std::string> mounts_;
  std::shared_ptr<Recording> recording_;
};

}  // namespace coretriage::io
