#pragma once

// How a tensor's shape, element width and size bear on one another.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "coretriage/model/tensor.h"
#include "io/blob.h"

namespace coretriage::npu {

/// Whether it is an operand, as opposed to a workspace or tiling data, which have no element type.
[[nodiscard]] bool holds_elements(const Tensor& tensor);
/// Nothing if the shape is not known, or absurd.
[[nodiscard]] std::optional<std::uint64_t> element_count(const Tensor& tensor);
/// The width that shape and size imply, if they imply one.
[[nodiscard]] std::optional<std::size_t> implied_width(const Tensor& tensor);
/// False only if shape and size speak against that width.
[[nodiscard]] bool width_fits(const Tensor& tensor, std::size_t width);
/// The bytes that the shape covers, without the padding after them. All of them where that cannot be told.
[[nodiscard]] io::Blob without_padding(const Tensor& tensor, const io::Blob& content);

/// Calls `visit(piece, offset)` over all of `content`, and keeps only one piece in memory. A piece holds whole
/// elements.
template <class Visit>
void for_each_piece(const io::Blob& content, Visit visit) {
  constexpr std::uint64_t kPieceBytes = 4 << 20;
  for (std::uint64_t offset = 0; offset < content.size(); offset += kPieceBytes) {
    const io::Bytes piece = io::clamp(content.bytes(), offset, kPieceBytes);
    visit(piece, offset);
    content.release(piece);
  }
}

}  // namespace coretriage::npu
