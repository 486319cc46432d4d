#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/bytes.h"

namespace coretriage::io {

/// Read-only bytes that keep their owner alive: a mapped file, a buffer, or a part of either. Cheap to copy.
class Blob {
 public:
  Blob() = default;
  /// Maps the whole of a regular file. The descriptor may be closed afterwards.
  [[nodiscard]] static Blob map(int fd);
  [[nodiscard]] static Blob own(std::vector<std::byte> bytes);
  [[nodiscard]] static Blob copy(Bytes bytes) { return own({bytes.begin(), bytes.end()}); }

  [[nodiscard]] Bytes bytes() const { return bytes_; }
  [[nodiscard]] std::string_view text() const { return as_text(bytes_); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  /// The part of the range that exists.
  [[nodiscard]] Blob slice(std::uint64_t offset, std::uint64_t size) const;
  /// Gives back the resident pages of a part that has been read, so that streaming takes little memory.
  /// The bytes stay readable.
  void release(Bytes part) const;
  /// Calls `visit(piece, offset)` from start to end, with only one piece resident. Pieces are a power of two long.
  void for_each_piece(const auto& visit) const {
    constexpr std::uint64_t kPieceBytes = 4 << 20;
    for (std::uint64_t offset = 0; offset < size(); offset += kPieceBytes) {
      const Bytes piece = clamp(bytes_, offset, kPieceBytes);
      visit(piece, offset);
      release(piece);
    }
  }

 private:
  std::shared_ptr<const void> owner_;
  Bytes bytes_;
  bool mapped_ = false;
};

}  // namespace coretriage::io
