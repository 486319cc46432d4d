#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coretriage/model/basics.h"
#include "coretriage/model/frame.h"

namespace coretriage {

/// One mssanitizer record, with its repeats folded into `count`.
struct SanitizerRecord {
  std::string kind;
  std::string severity;
  std::uint64_t count = 0;
  std::string space;
  std::optional<Address> address;
  std::optional<std::uint64_t> bytes;
  std::vector<Frame> frames;

  bool operator==(const SanitizerRecord&) const = default;
};

/// What a sanitizer run says besides its records.
struct SanitizerFacts {
  std::vector<std::string> incomplete;  ///< Each reason why the check did not cover the whole run.

  bool operator==(const SanitizerFacts&) const = default;
};

}  // namespace coretriage
