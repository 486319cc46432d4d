#pragma once

#include <vector>

#include "coretriage/model/report.h"

namespace coretriage::gate {

/// One group for each signature, the most frequent first. The order of `crashes` does not matter.
[[nodiscard]] std::vector<Group> group_crashes(const std::vector<Crash>& crashes);

}  // namespace coretriage::gate
