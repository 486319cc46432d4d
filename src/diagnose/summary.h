#pragma once

#include <string>

#include "coretriage/model/crash.h"

namespace coretriage::diagnose {

/// What stopped, and where, in one line: "MTE_ERROR on aiv42 in kernel add_custom (Ascend 910B, device 0)".
[[nodiscard]] std::string summary_of(const Crash& crash);

}  // namespace coretriage::diagnose
