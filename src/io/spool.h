#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include "io/blob.h"
#include "io/descriptor.h"

namespace coretriage::io {

/// Collects a stream of any length into one `Blob`, in little memory.
///
/// Filling the page cache is slower than unpacking, so as little as possible is written. Zeros become holes. Of a
/// long stretch that repeats itself, such as a buffer filled with one value, the start is stored and then mapped again
/// and again. The rest goes to an unnamed file on a second thread, while the caller produces the next chunk.
class Spool {
 public:
  /// Where the next bytes go. Never empty.
  [[nodiscard]] std::span<std::byte> room() { return std::span(*current_).subspan(filled_); }
  /// Takes `count` bytes that were put at the start of `room`.
  void advance(std::size_t count);
  void append(Bytes bytes);
  [[nodiscard]] Blob finish();

 private:
  static constexpr std::size_t kChunkBytes = 1 << 20;
  /// Long enough that the largest input needs fewer mappings than the kernel allows.
  static constexpr std::size_t kPatternBytes = 16 << 20;
  using Chunk = std::array<std::byte, kChunkBytes>;

  /// A range that was left out of the file, because it equals the one at `source`.
  struct Repeat {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t source = 0;
  };

  void store_chunk();
  void note_repeat();
  void wait_for_writer();

  std::unique_ptr<Chunk> current_ = std::make_unique_for_overwrite<Chunk>();
  std::unique_ptr<Chunk> previous_ = std::make_unique_for_overwrite<Chunk>();
  std::size_t filled_ = 0;
  std::uint64_t offset_ = 0;     ///< Of the current chunk.
  std::uint64_t run_start_ = 0;  ///< Every chunk from here on equals `previous_`, unless they are all zeros.
  std::vector<Repeat> repeats_;
  Descriptor file_;
  std::future<void> writer_;  ///< Last, so that it is waited for before the buffers and the file go.
};

}  // namespace coretriage::io
