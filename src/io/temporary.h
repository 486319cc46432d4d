#pragma once

// Files that must not outlive a run, even one that is interrupted.

#include <string>
#include <string_view>

#include "io/descriptor.h"

namespace coretriage::io {

/// A file in $TMPDIR that has no name, and so vanishes with its last descriptor or mapping.
[[nodiscard]] Descriptor unnamed_file();

/// A private directory in $TMPDIR, removed with all that it holds.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// An output file that appears whole on `commit`, or not at all. A device or a pipe is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  [[nodiscard]] int fd() const { return file_.get(); }
  void write(std::string_view data);
  void commit();

 private:
  std::string path_;
  std::string draft_;
  Descriptor file_;
};

/// Removes this process's temporary directories and uncommitted files. Safe in a signal handler.
void remove_temporaries();

}  // namespace coretriage::io
