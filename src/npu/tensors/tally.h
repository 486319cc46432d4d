#pragma once

// The inner loop of the statistics: one pass with integer vector instructions, for every element type.

#include <cstdint>
#include <limits>

#include "io/bytes.h"
#include "npu/tensors/dtype.h"

namespace coretriage::npu {

/// What a run of elements holds. A key is an element's bits, changed so that keys are ordered as the values are.
struct Tally {
  std::int64_t lowest_key = std::numeric_limits<std::int64_t>::max();  ///< Of the finite values.
  std::int64_t highest_key = std::numeric_limits<std::int64_t>::min();
  std::uint64_t not_finite = 0;
  std::uint64_t nan = 0;

  void add(const Tally& other);
};

/// `baseline` is what every processor of the architecture has: SSE2 or NEON. `best` is AVX2 where there is that.
enum class VectorSet { baseline, best };

/// Requires a type that is not opaque. An incomplete last element is ignored.
[[nodiscard]] Tally tally(const Dtype& dtype, io::Bytes bytes, VectorSet vectors = VectorSet::best);
[[nodiscard]] Number value_of_key(const Dtype& dtype, std::int64_t key);

}  // namespace coretriage::npu
