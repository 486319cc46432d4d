#pragma once

#include <string>
#include <vector>

#include "coretriage/model/crash.h"

namespace coretriage {

/// The names of AI cores in ascending order, with each run of neighbours as one: {"aic2", "aiv42-47"}.
[[nodiscard]] std::vector<std::string> core_ranges(const std::vector<const Unit*>& cores);

}  // namespace coretriage
