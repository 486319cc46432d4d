#pragma once

#include <memory>
#include <string>

#include "io/blob.h"
#include "io/descriptor.h"

namespace coretriage::io {

/// Writes a .tar.zst in little memory. The same members give the same bytes. Every failure throws `Error`.
class ArchiveWriter {
 public:
  /// Does not close the descriptor.
  explicit ArchiveWriter(int fd);
  ~ArchiveWriter();

  void add(const std::string& name, const Blob& content);
  /// The holes of a sparse file are neither read nor stored.
  void add(const std::string& name, const Descriptor& file);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace coretriage::io
