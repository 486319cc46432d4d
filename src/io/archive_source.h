#pragma once

#include <archive.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "io/blob.h"
#include "io/decompress.h"

namespace coretriage::io {

/// Feeds libarchive from a `Blob`, in little memory. It unpacks through `Decompressor`, since libarchive's own filters
/// have no limit, drop what a cut stream still holds, and may start other programs.
class ArchiveSource {
 public:
  explicit ArchiveSource(Blob file);

  /// This must outlive `reader`. Returns libarchive's status.
  int open(archive* reader);
  /// Throws what could not be thrown through libarchive.
  void rethrow() const;
  /// Reads on to the checksum at the end of a compressed stream. Returns what is wrong with the stream, if anything.
  [[nodiscard]] std::string finish();

 private:
  Bytes next_block();
  static la_ssize_t on_read(archive* reader, void* self, const void** block);
  static la_int64_t on_seek(archive* reader, void* self, la_int64_t offset, int whence);

  Blob file_;
  std::uint64_t position_ = 0;
  Bytes last_block_;
  std::optional<Decompressor> stream_;
  std::vector<std::byte> buffer_;
  std::exception_ptr failure_;
};

}  // namespace coretriage::io
