#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/basics.h"

namespace coretriage {

struct Tensor {
  std::string role;  ///< input, output, workspace, tiling, ...
  std::uint32_t index = 0;
  std::optional<std::uint32_t> arg_index;
  std::optional<Address> address;
  std::uint64_t bytes = 0;
  bool readable = true;
  std::string dtype;
  std::string dtype_source;  ///< header, kernel-json, option or guess.
  std::optional<std::vector<std::uint64_t>> shape;
  std::optional<Number> min;  ///< Of the finite values.
  std::optional<Number> max;
  std::optional<std::uint64_t> nan;
  std::optional<std::uint64_t> inf;
  std::optional<bool> all_zero;

  bool operator==(const Tensor&) const = default;
};

}  // namespace coretriage
