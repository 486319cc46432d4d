#pragma once

// zstd, lz4, xz, gzip and bzip2, told apart by their magic numbers. Streams may follow one another, and may be cut.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/blob.h"
#include "io/codecs.h"

namespace coretriage::io {

inline constexpr std::uint64_t kMaxUnpackedBytes = std::uint64_t{256} << 30;

/// Throws if `bytes` is over the limit above, or over `ulimit -v`: what cannot be mapped is not worth unpacking.
void check_unpacked_size(std::uint64_t bytes);

struct Unpacked {
  Blob content;
  std::string warning;  ///< Set when the stream is cut or damaged: `content` is then only its beginning.
};

[[nodiscard]] bool is_compressed(Bytes head);

/// Up to `size` bytes from the start of the unpacked data, for telling inputs apart. Damage only shortens it.
[[nodiscard]] std::string decompress_head(Bytes packed, std::size_t size);

/// Unpacks a file of any size in little memory. Throws if damage leaves nothing, or past the limit.
[[nodiscard]] Unpacked decompress(const Blob& packed);

/// Unpacks a small stream. Throws if it is cut, damaged or longer than `limit`.
[[nodiscard]] Blob decompress_in_memory(Bytes packed, std::size_t limit);

/// The unpacked data, piece by piece.
class Decompressor {
 public:
  /// The bytes must outlive this.
  explicit Decompressor(Bytes packed) : packed_(packed) {}

  /// Fills `out`, or as much of it as there is before the end or the damage. Returns the number of bytes.
  std::size_t read(std::span<std::byte> out);
  /// The part of the input that has been used up since the last call, for `Blob::release`.
  Bytes take_consumed();
  [[nodiscard]] std::uint64_t produced() const { return produced_; }
  /// Why the data ended early. Empty if it has not.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  bool start_next_stream();
  void stop(std::string_view what_happened);

  Bytes packed_;
  std::size_t consumed_ = 0;
  std::size_t taken_ = 0;
  std::uint64_t produced_ = 0;
  std::string_view format_ = "compressed";
  std::unique_ptr<Codec> codec_;
  std::string problem_;
};

}  // namespace coretriage::io
