#pragma once

#include "coretriage/model/crash.h"
#include "triage/workspace.h"

namespace coretriage::pipeline {

/// Says whose code each frame runs, applies the source map, and finds the user's frame.
void annotate(Crash& crash, Workspace& workspace);

/// Sets `user_frame` and `excerpt` for the crash's focus.
void find_user_line(Crash& crash, Workspace& workspace);

/// The source around a frame of a crash whose evidence lies at `source`.
[[nodiscard]] std::optional<Excerpt> quote_source(const Frame& frame, const std::string& source, Workspace& workspace,
                                                  std::uint32_t radius = 2);

}  // namespace coretriage::pipeline
