#pragma once

// Folds recursion before anything is symbolized, so that an overflowed stack costs no more than its distinct frames.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace coretriage::host {

struct KeptFrame {
  std::size_t index = 0;
  std::uint64_t repeat = 0;  ///< How often its cycle repeats. 0 outside a folded cycle.
};

struct FoldedStack {
  std::vector<KeptFrame> kept;
  std::size_t omitted = 0;  ///< Frames left out of the middle of a stack that is still too long.
};

/// Equal keys mean equal frames. The result has `limit` frames at most, and always those of both ends.
[[nodiscard]] FoldedStack fold_recursion(std::span<const std::uint64_t> keys, std::size_t limit);

}  // namespace coretriage::host
