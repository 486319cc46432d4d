#pragma once

// The compression libraries behind one interface.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "io/bytes.h"

namespace coretriage::io {

/// Decodes one compressed stream.
class Codec {
 public:
  enum class Status { going, finished, damaged, too_demanding };
  struct Step {
    std::size_t consumed = 0;
    std::size_t produced = 0;
    Status status = Status::going;
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  /// Both spans must be shorter than 4 GiB, since some libraries count in 32 bits.
  virtual Step decode(Bytes in, std::span<std::byte> out) = 0;
};

struct CompressionFormat {
  std::string_view name;
  std::unique_ptr<Codec> (*make_codec)();
};

// For data whose format is recorded elsewhere, as an ELF section's is.
[[nodiscard]] std::unique_ptr<Codec> make_zlib_codec();
[[nodiscard]] std::unique_ptr<Codec> make_zstd_codec();

/// The format of the stream that starts at `head`, or null.
[[nodiscard]] const CompressionFormat* find_compression(Bytes head);

}  // namespace coretriage::io
