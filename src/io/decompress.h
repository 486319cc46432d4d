#pragma once

// zstd, lz4, xz, gzip and bzip2, told apart by their magic numbers. Streams may follow one another, and may be cut.

#include <cstddef>
#include <cstdint>
#include <string>

#include "io/blob.h"

namespace coretriage::io {

struct Unpacked {
  Blob content;
  std::string warning;  ///< Set when the stream is cut or damaged: `content` is then only its beginning.
};

[[nodiscard]] bool is_compressed(Bytes head);

/// Up to `size` bytes from the start of the unpacked data, for telling inputs apart. Damage only shortens it.
[[nodiscard]] std::string decompress_head(Bytes packed, std::size_t size);

/// Unpacks a file of any size in little memory. Throws if it yields nothing, or more than the limit.
[[nodiscard]] Unpacked decompress(const Blob& packed);

/// Unpacks a small stream. Throws if it is cut, damaged or longer than `limit`.
[[nodiscard]] Blob decompress_in_memory(Bytes packed, std::size_t limit);

}  // namespace coretriage::io
