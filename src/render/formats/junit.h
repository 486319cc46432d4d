#pragma once

#include <string>

#include "coretriage/render.h"

namespace coretriage::rendering {

/// JUnit XML with a test case for each signature. A known one is skipped, and an unreadable input is an error.
[[nodiscard]] std::string as_junit(const Report& report, const RenderOptions& options);

}  // namespace coretriage::rendering
