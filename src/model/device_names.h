#pragma once

#include <string>
#include <string_view>

#include "model/text.h"

namespace coretriage {

/// How a report names `Crash::chip`. Empty if that is.
inline std::string chip_label(const std::string& chip) {
  if (chip == "legacy") return "Ascend 910 or 310";
  return chip.empty() ? "" : "Ascend " + chip;
}

/// "GatherV2_9f..." and "gather_v2_custom" both start with "gatherv2".
inline std::string operator_spelling(std::string_view kernel) {
  std::string name = to_lower(kernel);
  std::erase(name, '_');
  return name;
}

}  // namespace coretriage
