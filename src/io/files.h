#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/blob.h"
#include "io/descriptor.h"

namespace coretriage::io {

enum class FileType { missing, regular, directory, other };

struct FileStatus {
  FileType type = FileType::missing;
  std::uint64_t size = 0;
  std::string identity;  ///< Changes when the file is replaced or written to.
};

/// The one door to the files that an analysis reads. It opens regular files only, since a path from a core may name
/// a device or a FIFO, and it can record what was read and replay it from another root, which is what a bundle is.
class Files {
 public:
  Files() = default;
  /// Every path leads below `root`; a relative one starts at `working_directory` there.
  Files(std::string root, std::string working_directory);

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
  /// Shows `folder` at `path`, so that an unpacked archive's members are named "archive/member" in every run.
  void mount(const std::string& path, const std::string& folder) { mounts_[path + '/'] = folder + '/'; }
  /// The path to hand to the operating system.
  [[nodiscard]] std::string real_path(const std::string& path) const;

  void start_recording() { recording_ = true; }
  /// The paths opened since recording started.
  [[nodiscard]] const std::set<std::string>& recorded() const { return recorded_; }

 private:
  std::string root_;
  std::string working_directory_;
  std::map<std::string, std::string> mounts_;
  bool recording_ = false;
  std::set<std::string> recorded_;
};

}  // namespace coretriage::io
