#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/basics.h"

namespace coretriage {

struct TensorElement {
  std::uint64_t position = 0;  ///< Counted in elements, in memory order.
  Number value;

  bool operator==(const TensorElement&) const = default;
};

/// The indices of a gather-like kernel, compared with the axis that they select from.
struct IndexCheck {
  std::uint32_t data_tensor = 0;  ///< The tensor that is indexed: its position in the crash's list.
  std::uint32_t axis = 0;
  std::uint64_t axis_size = 0;
  /// The dump does not say which axis is meant. `axis` is then the longest one: an index beyond it fits none.
  bool axis_assumed = false;
  std::uint64_t out_of_range = 0;       ///< Indices outside [-axis_size, axis_size).
  std::vector<TensorElement> elements;  ///< The first few of them.
  std::uint64_t negative = 0;           ///< Indices in [-axis_size, 0), which only some operators accept.

  bool operator==(const IndexCheck&) const = default;
};

/// A kernel argument in device memory. The statistics are absent when its bytes were not scanned.
struct Tensor {
  std::string role;  ///< input, output, workspace, tiling, ...
  std::uint32_t index = 0;
  std::string name;  ///< The operator's name for it, from the kernel .json.
  std::optional<std::uint32_t> arg_index;
  std::optional<Address> address;
  std::uint64_t bytes = 0;
  bool readable = true;
  std::string dtype;
  std::string dtype_source;  ///< header, kernel-json, option or guess.
  std::string format;        ///< The memory layout: ND, FRACTAL_NZ, ...
  std::optional<std::vector<std::uint64_t>> shape;
  std::optional<Number> min;  ///< Of the finite values.
  std::optional<Number> max;
  std::optional<std::uint64_t> nan;
  std::optional<std::uint64_t> inf;
  std::optional<std::uint64_t> first_nan;  ///< Its position, in elements.
  std::optional<std::uint64_t> first_inf;
  bool near_limit = false;  ///< A finite value is beyond 90 % of what the type can hold.
  std::optional<bool> all_zero;
  std::optional<IndexCheck> index_check;
  std::vector<std::string> words;  ///< Of tiling data: its first 32-bit words, in decimal.
  std::string note;                ///< Why there are no statistics, or what else a guessed type could be.
  std::string exported;            ///< The .npy file that it was written to.

  bool operator==(const Tensor&) const = default;
};

}  // namespace coretriage
