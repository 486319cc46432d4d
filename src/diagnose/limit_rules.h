#pragma once

#include <span>

#include "diagnose/rule.h"

namespace coretriage::diagnose {

/// What the evidence lacks, and how to get it.
[[nodiscard]] std::span<const Rule> limit_rules();

}  // namespace coretriage::diagnose
