#pragma once

#include <string>

#include "coretriage/render.h"

namespace coretriage::rendering {

/// SARIF 2.1.0 with a result for each signature, at the line of the user.
[[nodiscard]] std::string as_sarif(const Report& report, const RenderOptions& options);

}  // namespace coretriage::rendering
