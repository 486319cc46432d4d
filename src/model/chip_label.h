#pragma once

#include <string>

namespace coretriage {

/// How a report names `Crash::chip`. Empty if that is.
inline std::string chip_label(const std::string& chip) {
  if (chip == "legacy") return "Ascend 910 or 310";
  return chip.empty() ? "" : "Ascend " + chip;
}

}  // namespace coretriage
