#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/basics.h"
#include "coretriage/model/detail.h"

namespace coretriage {

/// One set bit of an AI core's error registers.
struct ErrorBit {
  std::string name;
  std::optional<std::uint32_t> index;  ///< Its number in logs. The 950 family has its own numbering.
  std::string unit;                    ///< MTE, VEC, ...
  std::string meaning;
  std::string cause;      ///< Cause class: out-of-bounds, bad-global-address, ...
  bool deciding = false;  ///< The bit that gave the core its stop reason.

  bool operator==(const ErrorBit&) const = default;
};

/// What is known of one AI core besides its stack.
struct CoreFacts {
  std::vector<ErrorBit> error_bits;
  std::vector<RegisterField> error_info;  ///< Only the fields that hold for the bits that are set.

  bool operator==(const CoreFacts&) const = default;
};

/// What is known of a kernel launch.
struct NpuFacts {
  std::optional<Address> load_address;

  bool operator==(const NpuFacts&) const = default;
};

}  // namespace coretriage
