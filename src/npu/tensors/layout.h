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

}  // namespace coretriage::npu
