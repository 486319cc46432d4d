#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "elf/image.h"
#include "io/codecs.h"

namespace coretriage::elf {

/// A compressed section that is inflated only as far as it is read. The rest reads as zeros and takes no memory.
class InflatingSection {
 public:
  [[nodiscard]] static bool is_compressed(const Section& section);

  /// Throws `Error` for an unknown method or an impossible size.
  explicit InflatingSection(const Section& section);

  /// Makes the first `end` bytes real.
  void reach(std::size_t end);
  [[nodiscard]] std::size_t reached() const { return reached_; }
  [[nodiscard]] std::span<std::byte> bytes() const { return {memory_.get(), size_}; }
  /// The stream ended before a part that was asked for.
  [[nodiscard]] bool damaged() const { return damaged_; }

 private:
  std::unique_ptr<io::Codec> codec_;
  io::Bytes unread_;
  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
  std::size_t reached_ = 0;
  bool damaged_ = false;
};

}  // namespace coretriage::elf
