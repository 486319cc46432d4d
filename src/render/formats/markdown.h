#pragma once

#include <string>

#include "coretriage/render.h"

namespace coretriage::rendering {

/// GitHub-flavoured Markdown, for the summary of a CI job.
[[nodiscard]] std::string as_markdown(const Report& report, const RenderOptions& options);

}  // namespace coretriage::rendering
