#pragma once

#include <string>

#include "coretriage/render.h"

namespace coretriage::rendering {

/// One page that needs no other file and runs no script.
[[nodiscard]] std::string as_html(const Report& report, const RenderOptions& options);

}  // namespace coretriage::rendering
