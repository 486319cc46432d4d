#pragma once

#include <optional>

#include "diagnose/rule.h"

namespace coretriage::diagnose {

/// Signs that a `DataCopy` which overran its buffer was given bytes where it counts elements.
[[nodiscard]] std::optional<Match> datacopy_count_in_bytes(const Crash& crash);

}  // namespace coretriage::diagnose
